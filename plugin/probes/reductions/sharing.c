/* even_share, work_queue and grid_barrier. */
#include <inttypes.h>

#include "kernels/reductions/sharing.h"
#include "probes/memory/seeded_array.h"
#include "probes/probes.h"

enum { BLOCKS_PER_SM = 4, TILES_PER_SM = 29 };

struct sharing {
  const struct seeded_array *words;
  uint64_t tiles;
  uint64_t blocks;
  struct buffer *sums;
  struct buffer *counts; /* work_queue: the takings of each tile; grid_barrier: the arrivals */
};

/* By default the tiles do not divide among the blocks, and the last is ragged. */
static struct sharing *plan_words(struct run *run, unsigned blocks_per_sm) {
  struct sharing *sharing = RUN_STATE(run, struct sharing);
  const uint64_t sms = run->device->sms;
  const uint64_t count = run_elements(run, sms * TILES_PER_SM * SHARING_TILE + 1 + run->seed % 255);
  sharing->words = seeded_words(run, count);
  sharing->tiles = sharing_tiles(count);
  sharing->blocks = sms * blocks_per_sm;
  return sharing;
}

static struct sharing_args fill_words(struct run *run, const struct sharing *sharing) {
  seeded_fill(run, sharing->words, "fill_words");
  const struct fill_args *array = &sharing->words->array;
  return (struct sharing_args){array->data, array->count, .sums = sharing->sums->device};
}

static uint64_t tiles_sum(const struct seeded_array *words, uint64_t first, uint64_t end) {
  return seeded_sum(words, first * SHARING_TILE, end * SHARING_TILE);
}

static uint64_t share_sum(const struct seeded_array *words, uint64_t shares, uint64_t share) {
  const uint64_t tiles = sharing_tiles(words->array.count);
  return tiles_sum(words, share_start(tiles, shares, share), share_start(tiles, shares, share + 1));
}

static struct launch grid(const char *kernel, uint64_t blocks) {
  return (struct launch){kernel, blocks, .threads = SHARING_THREADS};
}

static void plan_even_share(struct run *run) {
  struct sharing *sharing = plan_words(run, BLOCKS_PER_SM);
  sharing->sums = run_output(run, 2 * sharing->blocks * sizeof(uint64_t));
}

static void enqueue_even_share(struct run *run) {
  const struct sharing *sharing = run->state;
  struct sharing_args args = fill_words(run, sharing);
  run_launch(run, grid("share_ranges", sharing->blocks), &args);
  args.sums += sharing->blocks * sizeof(uint64_t);
  run_launch(run, grid("share_strided", sharing->blocks), &args);
}

static void check_even_share(struct run *run) {
  const struct sharing *sharing = run->state;
  const uint64_t blocks = sharing->blocks;
  const uint64_t *got = sharing->sums->host;
  for (uint64_t block = 0; block < blocks; block++) {
    uint64_t strided = 0;
    for (uint64_t tile = block; tile < sharing->tiles; tile += blocks) {
      strided += tiles_sum(sharing->words, tile, tile + 1);
    }
    run_expect(run, DECIMAL, share_sum(sharing->words, blocks, block), got[block],
               "range of block %" PRIu64, block);
    run_expect(run, DECIMAL, strided, got[blocks + block], "stride of block %" PRIu64, block);
  }
}

DEFINE_PROBE(even_share, {"even_share", "share_ranges", plan_even_share, enqueue_even_share,
                          .check = check_even_share});

/* The queue's counter follows the tiles' sums. */
static void plan_work_queue(struct run *run) {
  struct sharing *sharing = plan_words(run, BLOCKS_PER_SM);
  sharing->sums = run_output(run, (sharing->tiles + 1) * sizeof(uint64_t));
  sharing->counts = run_zeroed(run, sharing->tiles * sizeof(uint32_t));
}

static void enqueue_work_queue(struct run *run) {
  const struct sharing *sharing = run->state;
  struct sharing_args args = fill_words(run, sharing);
  args.counter = args.sums + sharing->tiles * sizeof(uint64_t);
  args.takings = sharing->counts->device;
  run_launch(run, grid("queue_reset", 1), &args);
  run_launch(run, grid("queue_drain", sharing->blocks), &args);
}

static void check_work_queue(struct run *run) {
  const struct sharing *sharing = run->state;
  const uint64_t *sums = sharing->sums->host;
  const uint32_t *takings = sharing->counts->host;
  for (uint64_t tile = 0; tile < sharing->tiles; tile++) {
    run_expect(run, DECIMAL, 1, takings[tile], "takings of tile %" PRIu64, tile);
    run_expect(run, DECIMAL, tiles_sum(sharing->words, tile, tile + 1), sums[tile], "tile %" PRIu64,
               tile);
  }
  /* Each block draws one ticket too many, and leaves. */
  run_expect(run, DECIMAL, sharing->tiles + sharing->blocks, (uint32_t)sums[sharing->tiles],
             "tickets drawn");
}

DEFINE_PROBE(work_queue, {"work_queue", "queue_drain", plan_work_queue, enqueue_work_queue,
                          .check = check_work_queue});

static void plan_grid_barrier(struct run *run) {
  int resident = 0;
  CUfunction kernel = run_kernel(run, "grid_barrier");
  (void)RUN_CALL(run, cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, kernel,
                 SHARING_THREADS, SCRATCH_BYTES);
  struct sharing *sharing = plan_words(run, (unsigned)resident);
  sharing->sums = run_output(run, BARRIER_ROUNDS * sharing->blocks * sizeof(uint64_t));
  sharing->counts = run_zeroed(run, sizeof(uint32_t));
}

static void enqueue_grid_barrier(struct run *run) {
  const struct sharing *sharing = run->state;
  struct sharing_args args = fill_words(run, sharing);
  args.counter = sharing->counts->device;
  struct launch launch = grid("grid_barrier", sharing->blocks);
  launch.cooperative = true;
  run_launch(run, launch, &args);
}

static void check_grid_barrier(struct run *run) {
  const struct sharing *sharing = run->state;
  const uint32_t blocks = (uint32_t)sharing->blocks;
  const uint64_t shares = (uint64_t)BARRIER_ROUNDS * blocks;
  const uint64_t *got = sharing->sums->host;
  uint64_t *expected = run_allocate(run, shares * sizeof *expected);
  for (uint32_t round = 0; round < BARRIER_ROUNDS; round++) {
    uint64_t *now = expected + (size_t)round * blocks;
    for (uint32_t block = 0; block < blocks; block++) {
      const uint64_t share = (uint64_t)round * blocks + block;
      const uint64_t inherited = round ? (now - blocks)[barrier_partner(block, blocks, round)] : 0;
      now[block] = fold(inherited, share_sum(sharing->words, shares, share));
      run_expect(run, HEXADECIMAL, now[block], got[share], "round %u, block %u", round, block);
    }
  }
}

DEFINE_PROBE(grid_barrier, {"grid_barrier", "grid_barrier", plan_grid_barrier, enqueue_grid_barrier,
                            check_grid_barrier, .cooperative = true});
