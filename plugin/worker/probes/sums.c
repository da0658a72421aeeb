/* sum_atomic, sum_shuffle and dot. */
#include <inttypes.h>

#include "kernels/sums.h"
#include "worker/probes/bandwidth.h"
#include "worker/probes/probes.h"
#include "worker/probes/series.h"
#include "worker/runner/floats.h"

enum {
  ATOMIC_COUNT = 1 << 20,
  ATOMIC_BLOCKS_PER_SM = 8,
  OVERLAP_TILES_PER_SM = 8, /* two waves of blocks */
  CLOSED_DOT_COUNT = 33792,
};

void probe_sum_atomic(struct trial *trial) {
  const uint64_t count = trial_elements(trial, ATOMIC_COUNT);
  const CUdeviceptr data = trial_array(trial, 4 * count);
  uint32_t *piece = trial_host(trial, ATOMIC_COUNT * sizeof *piece);
  for (uint64_t first = 0; first < count; first += ATOMIC_COUNT) {
    for (uint32_t i = 0; i < ATOMIC_COUNT; i++) {
      piece[i] = (uint32_t)first + i + 1;
    }
    const uint64_t length = at_most(count - first, ATOMIC_COUNT);
    trial_upload(trial, data + 4 * first, piece, 4 * length);
  }
  const struct atomic_args args = {data, count, trial_zeroed(trial, sizeof(uint64_t))};
  const uint64_t blocks = (uint64_t)trial->device->sms * ATOMIC_BLOCKS_PER_SM;
  trial_launch(trial, (struct launch){"sum_atomic", blocks, .threads = ATOMIC_THREADS}, &args);

  const uint64_t expected = count * (count + 1) / 2;
  const uint64_t got = *(const uint64_t *)trial_fetch(trial, args.total, sizeof got);
  trial_expect(trial, DECIMAL, expected, got, "sum of 1..n");
  snprintf(trial->result->expected, VALUE_SIZE, "%" PRIu64, expected);
  snprintf(trial->result->got, VALUE_SIZE, "%" PRIu64, got);
}

void probe_sum_shuffle(struct trial *trial) {
  const uint64_t count = trial_elements(trial, bandwidth_bytes(trial) / 4);
  const struct series *floats =
      series_at(trial, trial_array(trial, 4 * count), count, SHUFFLE_BITS, 0);
  series_fill(trial, floats, "fill_floats");

  const uint64_t tiles = count / SHUFFLE_TILE;
  const uint64_t sms = trial->device->sms;
  const uint64_t kept = tiles - at_most(tiles / 2, sms * OVERLAP_TILES_PER_SM);
  const uint64_t finishers = at_most((kept + count % SHUFFLE_TILE) / SHUFFLE_THREADS + 1, sms);
  const uint64_t blocks = tiles + finishers;
  const unsigned laps = trial->laps;
  const CUdeviceptr partials = trial_output(trial, laps * kept * sizeof(float));
  const CUdeviceptr totals = trial_zeroed(trial, laps * sizeof(double));
  for (unsigned lap = 0; bandwidth_lap(trial, lap, 4 * count); lap++) {
    const struct shuffle_args args = {floats->array.data, count,
                                      partials + lap * kept * sizeof(float), kept,
                                      totals + lap * sizeof(double)};
    trial_start_clock(trial);
    trial_launch(trial, (struct launch){"sum_shuffle", blocks, .threads = SHUFFLE_THREADS}, &args);
    trial_stop_clock(trial);
  }
  const uint64_t expected = bits_of_double((double)series_sum(floats, 0, count));
  const uint64_t *got = trial_fetch(trial, totals, laps * sizeof *got);
  for (unsigned lap = 0; lap < laps; lap++) {
    trial_expect(trial, DOUBLE_BITS, expected, got[lap], "sum of floats");
  }
  bandwidth_report(trial, 4 * count);
}

static uint64_t dot_blocks(uint64_t count) {
  return count < DOT_TILE ? 1 : blocks_for(count / DOT_TILE, DOT_TILES_PER_BLOCK);
}

static void launch_dot(struct trial *trial, struct dot_args args) {
  trial_launch(trial, (struct launch){"dot", dot_blocks(args.count), .threads = DOT_THREADS},
               &args);
}

/* Each partial is a whole number under 2^53, so they are added as integers: exactly. */
static void expect_dot(struct trial *trial, const double *partials, uint64_t count,
                       uint64_t expected, const char *name) {
  uint64_t sum = 0;
  for (uint64_t block = 0; block < dot_blocks(count); block++) {
    const double partial = partials[block];
    const uint64_t whole = partial >= 0 && partial < 0x1p53 ? (uint64_t)partial : 0;
    trial_expect(trial, DOUBLE_BITS, bits_of_double((double)whole), bits_of_double(partial),
                 "%s: a block's sum is no whole number", name);
    sum += whole;
  }
  trial_expect(trial, DECIMAL, expected, sum, "%s", name);
}

static CUdeviceptr upload_multiples(struct trial *trial, double factor) {
  double *values = trial_host(trial, CLOSED_DOT_COUNT * sizeof *values);
  for (int i = 0; i < CLOSED_DOT_COUNT; i++) {
    values[i] = factor * i;
  }
  const CUdeviceptr array = trial_array(trial, CLOSED_DOT_COUNT * sizeof *values);
  trial_upload(trial, array, values, CLOSED_DOT_COUNT * sizeof *values);
  return array;
}

void probe_dot(struct trial *trial) {
  const uint64_t count = trial_elements(trial, bandwidth_bytes(trial) / 16);
  const struct series *a = series_at(trial, trial_array(trial, 8 * count), count, DOT_BITS, 0);
  const struct series *b = series_at(trial, trial_array(trial, 8 * count), count, DOT_BITS, 1);
  const uint64_t n = CLOSED_DOT_COUNT;
  const uint64_t blocks = dot_blocks(count);
  const unsigned laps = trial->laps;
  const uint64_t partial_bytes = (laps * blocks + dot_blocks(n)) * sizeof(double);
  const CUdeviceptr ones = upload_multiples(trial, 1);
  const CUdeviceptr twos = upload_multiples(trial, 2);
  const CUdeviceptr partials = trial_output(trial, partial_bytes);
  series_fill(trial, a, "fill_doubles");
  series_fill(trial, b, "fill_doubles");
  launch_dot(trial, (struct dot_args){ones, twos, n, partials + laps * blocks * sizeof(double)});
  for (unsigned lap = 0; bandwidth_lap(trial, lap, 16 * count); lap++) {
    trial_start_clock(trial);
    launch_dot(trial, (struct dot_args){a->array.data, b->array.data, count,
                                        partials + lap * blocks * sizeof(double)});
    trial_stop_clock(trial);
  }
  const uint64_t expected = series_dot(a, b);
  const double *got = trial_fetch(trial, partials, partial_bytes);
  expect_dot(trial, got + laps * blocks, n, (n - 1) * n * (2 * n - 1) / 3, "i times 2i");
  for (unsigned lap = 0; lap < laps; lap++) {
    expect_dot(trial, got + lap * blocks, count, expected, "seeded vectors");
  }
  bandwidth_report(trial, 16 * count);
}
