/* even_share, work_queue and grid_barrier. */
#include <inttypes.h>

#include "kernels/sharing.h"
#include "worker/probes/probes.h"
#include "worker/probes/series.h"

enum { BLOCKS_PER_SM = 4, TILES_PER_SM = 29 };

/* By default the tiles do not divide among the blocks, and the last is ragged. */
static const struct series *make_words(struct trial *trial) {
  const uint64_t usual =
      (uint64_t)trial->device->sms * TILES_PER_SM * SHARING_TILE + 1 + trial->seed % 255;
  return series_of_words(trial, trial_elements(trial, usual));
}

static uint64_t tiles_sum(const struct series *words, uint64_t first, uint64_t end) {
  return series_sum(words, first * SHARING_TILE, end * SHARING_TILE);
}

static uint64_t share_sum(const struct series *words, uint64_t shares, uint64_t share) {
  const uint64_t tiles = sharing_tiles(words->array.count);
  return tiles_sum(words, share_start(tiles, shares, share), share_start(tiles, shares, share + 1));
}

static struct launch grid(const char *kernel, uint64_t blocks) {
  return (struct launch){kernel, blocks, .threads = SHARING_THREADS};
}

void probe_even_share(struct trial *trial) {
  const struct series *words = make_words(trial);
  const uint64_t blocks = (uint64_t)trial->device->sms * BLOCKS_PER_SM;
  const CUdeviceptr sums = trial_output(trial, 2 * blocks * sizeof(uint64_t));
  struct sharing_args args = {words->array.data, words->array.count, .sums = sums};
  trial_launch(trial, grid("share_ranges", blocks), &args);
  args.sums += blocks * sizeof(uint64_t);
  trial_launch(trial, grid("share_strided", blocks), &args);

  uint64_t *strided = trial_host(trial, blocks * sizeof *strided);
  for (uint64_t tile = 0; tile < sharing_tiles(args.count); tile++) {
    strided[tile % blocks] += tiles_sum(words, tile, tile + 1);
  }
  const uint64_t *got = trial_fetch(trial, sums, 2 * blocks * sizeof *got);
  for (uint64_t block = 0; block < blocks; block++) {
    trial_expect(trial, DECIMAL, share_sum(words, blocks, block), got[block],
                 "range of block %" PRIu64, block);
    trial_expect(trial, DECIMAL, strided[block], got[blocks + block], "stride of block %" PRIu64,
                 block);
  }
}

void probe_work_queue(struct trial *trial) {
  const struct series *words = make_words(trial);
  const uint64_t tiles = sharing_tiles(words->array.count);
  const uint64_t blocks = (uint64_t)trial->device->sms * BLOCKS_PER_SM;
  struct sharing_args args = {.words = words->array.data, .count = words->array.count};
  args.sums = trial_output(trial, (tiles + 1) * sizeof(uint64_t));
  args.counter = args.sums + tiles * sizeof(uint64_t);
  args.takings = trial_zeroed(trial, tiles * sizeof(uint32_t));
  trial_launch(trial, grid("queue_reset", 1), &args);
  trial_launch(trial, grid("queue_drain", blocks), &args);

  const uint64_t *sums = trial_fetch(trial, args.sums, (tiles + 1) * sizeof *sums);
  const uint32_t *takings = trial_fetch(trial, args.takings, tiles * sizeof *takings);
  for (uint64_t tile = 0; tile < tiles; tile++) {
    trial_expect(trial, DECIMAL, 1, takings[tile], "takings of tile %" PRIu64, tile);
    trial_expect(trial, DECIMAL, tiles_sum(words, tile, tile + 1), sums[tile], "tile %" PRIu64,
                 tile);
  }
  /* Each block draws one ticket too many, and leaves. */
  trial_expect(trial, DECIMAL, tiles + blocks, (uint32_t)sums[tiles], "tickets drawn");
}

void probe_grid_barrier(struct trial *trial) {
  const struct series *words = make_words(trial);
  int resident = 0;
  TRIAL_CALL(trial, cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident,
             trial_kernel(trial, "grid_barrier"), SHARING_THREADS, SCRATCH_BYTES);
  const uint32_t blocks = trial->device->sms * (uint32_t)resident;
  const uint64_t shares = (uint64_t)BARRIER_ROUNDS * blocks;
  struct sharing_args args = {.words = words->array.data, .count = words->array.count};
  args.sums = trial_output(trial, shares * sizeof(uint64_t));
  args.counter = trial_zeroed(trial, sizeof(uint32_t));
  struct launch launch = grid("grid_barrier", blocks);
  launch.cooperative = true;
  trial_launch(trial, launch, &args);

  const uint64_t *got = trial_fetch(trial, args.sums, shares * sizeof *got);
  uint64_t *expected = trial_host(trial, shares * sizeof *expected);
  for (uint32_t round = 0; round < BARRIER_ROUNDS; round++) {
    uint64_t *now = expected + (size_t)round * blocks;
    for (uint32_t block = 0; block < blocks; block++) {
      const uint64_t share = (uint64_t)round * blocks + block;
      const uint64_t inherited = round ? (now - blocks)[barrier_partner(block, blocks, round)] : 0;
      now[block] = fold(inherited, share_sum(words, shares, share));
      trial_expect(trial, HEXADECIMAL, now[block], got[share], "round %u, block %u", round, block);
    }
  }
}
