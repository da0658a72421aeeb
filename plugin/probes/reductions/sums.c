/* sum_atomic and sum_shuffle. */
#include <inttypes.h>
#include <string.h>

#include "kernels/reductions/sums.h"
#include "probes/floats.h"
#include "probes/memory/bandwidth.h"
#include "probes/memory/seeded_array.h"
#include "probes/probes.h"

enum {
  ATOMIC_BLOCKS_PER_SM = 8,
  OVERLAP_TILES_PER_SM = 8, /* two waves of blocks */
};

struct atomic_sum {
  struct buffer *words;
  struct buffer *total;
};

static void plan_atomic(struct run *run) {
  struct atomic_sum *sum = RUN_STATE(run, struct atomic_sum);
  const uint64_t count = at_most(run_elements(run, ATOMIC_WORDS), ATOMIC_WORDS);
  sum->words = run_input(run, 4 * count);
  sum->total = run_zeroed(run, sizeof(uint64_t));
  uint32_t *words = sum->words->host;
  for (uint32_t i = 0; i < count; i++) {
    words[i] = i + 1;
  }
}

static void enqueue_atomic(struct run *run) {
  const struct atomic_sum *sum = run->state;
  const uint64_t blocks = (uint64_t)run->device->sms * ATOMIC_BLOCKS_PER_SM;
  run_launch(run, (struct launch){"sum_atomic", blocks, .threads = ATOMIC_THREADS},
             &(struct atomic_args){sum->words->device, run->result.elements, sum->total->device});
}

static uint64_t triangle(uint64_t n) {
  return n * (n + 1) / 2;
}

static void check_atomic(struct run *run) {
  const struct atomic_sum *sum = run->state;
  const uint64_t count = run->result.elements;
  const uint64_t expected =
      count / ATOMIC_WORDS * triangle(ATOMIC_WORDS) + triangle(count % ATOMIC_WORDS);
  const uint64_t got = *(const uint64_t *)sum->total->host;
  run_expect(run, DECIMAL, expected, got, "sum of 1..n");
  snprintf(run->result.expected, VALUE_SIZE, "%" PRIu64, expected);
  snprintf(run->result.got, VALUE_SIZE, "%" PRIu64, got);
}

DEFINE_PROBE(sum_atomic,
             {"sum_atomic", "sum_atomic", plan_atomic, enqueue_atomic, .check = check_atomic});

struct shuffle_sum {
  const struct seeded_array *floats;
  uint64_t expected;
  uint64_t blocks;
  struct buffer *partials;
  struct buffer *totals;
  struct bandwidth bandwidth;
};

static void plan_shuffle(struct run *run) {
  struct shuffle_sum *sum = RUN_STATE(run, struct shuffle_sum);
  const uint64_t count = run_elements(run, bandwidth_bytes(run) / 4);
  sum->floats = seeded_at(run, run_scratch(run, 4 * count)->device, count, SHUFFLE_BITS, 0);
  sum->expected = bits_of_double((double)seeded_sum(sum->floats, 0, count));

  const uint64_t tiles = count / SHUFFLE_TILE;
  const uint64_t sms = run->device->sms;
  const uint64_t kept = tiles - at_most(tiles / 2, sms * OVERLAP_TILES_PER_SM);
  sum->blocks = tiles + at_most((kept + count % SHUFFLE_TILE) / SHUFFLE_THREADS + 1, sms);
  sum->partials = run_input(run, kept * sizeof(float));
  memset(sum->partials->host, 0xff, sum->partials->bytes);
  sum->totals = bandwidth_totals(run);
  sum->bandwidth = bandwidth_plan(run, 4 * count);
}

static void enqueue_shuffle(struct run *run) {
  const struct shuffle_sum *sum = run->state;
  const struct fill_args *array = &sum->floats->array;
  seeded_fill(run, sum->floats, "fill_floats");
  for (unsigned lap = 0; lap < run->laps; lap++) {
    const struct shuffle_args args = {array->data, array->count, sum->partials->device,
                                      sum->partials->bytes / sizeof(float),
                                      sum->totals->device + lap * sizeof(double)};
    bandwidth_start_lap(run, sum->bandwidth);
    run_launch(run, (struct launch){"sum_shuffle", sum->blocks, .threads = SHUFFLE_THREADS}, &args);
    run_stop_clock(run);
  }
}

static void check_shuffle(struct run *run) {
  const struct shuffle_sum *sum = run->state;
  const uint64_t *got = sum->totals->host;
  for (unsigned lap = 0; lap < run->laps; lap++) {
    run_expect(run, DOUBLE_BITS, sum->expected, got[lap], "sum of floats");
  }
  bandwidth_report(run, sum->bandwidth);
}

DEFINE_PROBE(sum_shuffle,
             {"sum_shuffle", "sum_shuffle", plan_shuffle, enqueue_shuffle, .check = check_shuffle});
