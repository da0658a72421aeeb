/* monoid. The host makes a few tiles and knows each one's answer; the device repeats them to any
 * length. Their number is odd, so a tile read from a power of two away is a different tile. */
#include <string.h>

#include "kernels/memory.h"
#include "worker/probes/monoid_data.h"
#include "worker/probes/probes.h"

enum {
  PALETTE = 5,
  TILES_PER_SM = 2,
  TILES_MAX = 400, /* 25 MiB at most, which the spare memory holds */
  CASES = 6,
  CASE_STRIDE = 503, /* shares no factor with the number of cases, and changes all three choices */
};

/* An array of `whole` tiles that starts with the palette, and then the palette's extra tile. */
static CUdeviceptr upload(struct trial *trial, const uint8_t *palette, uint64_t tile_bytes,
                          uint64_t whole) {
  const CUdeviceptr array = trial_array(trial, (whole + 1) * tile_bytes);
  trial_upload(trial, array, palette, at_most(whole, PALETTE) * tile_bytes);
  trial_upload(trial, array + whole * tile_bytes, palette + PALETTE * tile_bytes, tile_bytes);
  return array;
}

/* Repeats the palette over the whole tiles, doubling what is there. */
static void spread(struct trial *trial, CUdeviceptr array, uint64_t tile_bytes, uint64_t whole) {
  uint64_t done = PALETTE;
  while (tile_bytes > 0 && done < whole) {
    const uint64_t more = at_most(whole - done, done);
    const struct copy_args args = {array, array + done * tile_bytes, more * tile_bytes / 4};
    const uint64_t blocks = blocks_for(args.count, COPY_TILE);
    trial_launch(trial, (struct launch){"copy_words", blocks, .threads = COPY_THREADS}, &args);
    done += more;
  }
}

static void launch_monoid(struct trial *trial, const struct monoid_case *chosen, const char *step,
                          uint64_t blocks, const struct monoid_args *args) {
  char kernel[CASE_SIZE];
  snprintf(kernel, sizeof kernel, "monoid_%s_%s", chosen->monoid->name, step);
  trial_launch(trial, (struct launch){kernel, blocks, .threads = MONOID_THREADS}, args);
}

/* `got` is a report for each tile, then one whose value is the total. */
static void judge(struct trial *trial, const struct monoid_case *chosen,
                  const struct monoid_tile answers[PALETTE + 1], uint64_t whole, uint64_t tiles,
                  const struct monoid_tile *got) {
  const struct monoid *monoid = chosen->monoid;
  uint64_t total = monoid_identity(monoid);
  for (uint64_t tile = 0; tile < tiles; tile++) {
    const struct monoid_tile answer = answers[tile < whole ? tile % PALETTE : PALETTE];
    trial_expect(trial, HEXADECIMAL, answer.value, got[tile].value, "%s", chosen->name);
    trial_expect(trial, HEXADECIMAL, answer.witness, got[tile].witness, "%s witness", chosen->name);
    total = monoid_apply(monoid, total, answer.value);
  }
  trial_expect(trial, HEXADECIMAL, total, got[tiles].value & monoid_mask(monoid->result),
               "%s total", chosen->name);
}

static void run_case(struct trial *trial, const struct monoid_case *chosen, uint64_t seed) {
  const uint64_t entries = monoid_tile_entries(chosen);
  const uint64_t usual_tiles = at_most((uint64_t)trial->device->sms * TILES_PER_SM, TILES_MAX);
  const uint64_t count = trial_elements(trial, usual_tiles * entries + seed % entries);
  const uint64_t whole = count / entries;
  const uint64_t tiles = count ? blocks_for(count, entries) : 1;

  const uint64_t value_bytes = entries * chosen->monoid->input.bytes;
  const uint64_t mark_bytes = entries * chosen->layout->mark_bytes;
  uint8_t *values = trial_host(trial, (PALETTE + 1) * value_bytes);
  uint8_t *marks = trial_host(trial, (PALETTE + 1) * mark_bytes);
  struct monoid_tile answers[PALETTE + 1] = {0};
  for (unsigned i = 0; i <= PALETTE; i++) {
    if (i < whole || i == PALETTE) {
      answers[i] = monoid_make_tile(chosen, seed, i, i < PALETTE ? entries : count % entries,
                                    values + i * value_bytes, marks + i * mark_bytes);
    }
  }
  struct monoid_args args = {.count = count, .combine = chosen->combine, .tile_count = tiles};
  args.values = upload(trial, values, value_bytes, whole);
  args.marks = upload(trial, marks, mark_bytes, whole);

  /* Poison, but for the totals that blocks add to. */
  const unsigned laps = trial->laps;
  const uint64_t lap_bytes = (tiles + 1) * sizeof(struct monoid_tile);
  struct monoid_tile *start = memset(trial_host(trial, laps * lap_bytes), 0xff, laps * lap_bytes);
  for (unsigned lap = 0; lap < laps && chosen->combine != COMBINE_PARTIALS; lap++) {
    start[lap * (tiles + 1) + tiles].value = monoid_identity(chosen->monoid);
  }
  const CUdeviceptr reports = trial_bare_output(trial, laps * lap_bytes);
  trial_upload(trial, reports, start, laps * lap_bytes);
  spread(trial, args.values, value_bytes, whole);
  spread(trial, args.marks, mark_bytes, whole);
  for (unsigned lap = 0; trial_lap(trial, lap); lap++) {
    args.tiles = reports + lap * lap_bytes;
    args.total = args.tiles + tiles * sizeof(struct monoid_tile);
    trial_start_clock(trial);
    launch_monoid(trial, chosen, chosen->layout->kernel, tiles, &args);
    if (chosen->combine == COMBINE_PARTIALS) {
      launch_monoid(trial, chosen, "finish", 1, &args);
    }
    trial_stop_clock(trial);
  }
  const struct monoid_tile *got = trial_fetch(trial, reports, laps * lap_bytes);
  for (unsigned lap = 0; lap < laps; lap++) {
    judge(trial, chosen, answers, whole, tiles, got + lap * (tiles + 1));
  }
}

void probe_monoid(struct trial *trial) {
  const char *wanted = trial->options->case_name;
  const uint64_t arena_used = trial->arena_used;
  unsigned left = wanted || trial->options->light ? 1 : CASES;
  /* The cases differ from cycle to cycle, so their speeds would make no series. */
  trial->laps = trial->options->before_lap ? trial->laps : 1;
  for (uint64_t i = 0; i < monoid_case_limit && left > 0; i++) {
    const unsigned number = (trial->seed % monoid_case_limit + i * CASE_STRIDE) % monoid_case_limit;
    struct monoid_case chosen;
    if (monoid_case(number, &chosen) && (!wanted || strcmp(chosen.name, wanted) == 0)) {
      trial->arena_used = arena_used;
      run_case(trial, &chosen, derive_seed(trial->seed, number));
      left--;
    }
  }
}
