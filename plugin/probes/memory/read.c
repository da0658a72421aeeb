/* mem_read and l2_read. */
#include "probes/memory/bandwidth.h"
#include "probes/memory/seeded_array.h"
#include "probes/probes.h"

enum { L2_PASSES_MAX = 128 };

/* With a small `buffer` the launch is mostly overhead, and too noisy to judge. */
#define L2_JUDGED_SECONDS_MIN 50e-6

struct reading {
  const struct seeded_array *words;
  unsigned passes;
  uint64_t expected;
  struct buffer *totals;
  struct bandwidth bandwidth;
};

static struct reading *plan_reading(struct run *run, uint64_t count, unsigned passes) {
  struct reading *reading = RUN_STATE(run, struct reading);
  reading->words = seeded_words(run, count);
  reading->passes = passes;
  reading->expected = passes * seeded_sum(reading->words, 0, count);
  reading->totals = bandwidth_totals(run);
  return reading;
}

static void enqueue(struct run *run) {
  const struct reading *reading = run->state;
  const struct fill_args *array = &reading->words->array;
  seeded_fill(run, reading->words, "fill_words");
  for (unsigned lap = 0; lap < run->laps; lap++) {
    bandwidth_start_lap(run, reading->bandwidth);
    bandwidth_read(run, array->data, array->count, reading->passes,
                   reading->totals->device + lap * sizeof(uint64_t));
    run_stop_clock(run);
  }
}

static void expect_totals(struct run *run, const struct reading *reading) {
  const uint64_t *got = reading->totals->host;
  for (unsigned lap = 0; lap < run->laps; lap++) {
    run_expect(run, DECIMAL, reading->expected, got[lap], "sum of words");
  }
}

/* The figure that fleets compare, so even a light cycle reads all the memory that it has. */
static void plan_memory(struct run *run) {
  const uint64_t count = run_elements(run, run->options.bytes / 4);
  struct reading *reading = plan_reading(run, count, 1);
  reading->bandwidth = bandwidth_plan(run, 4 * count);
}

static void check_memory(struct run *run) {
  const struct reading *reading = run->state;
  expect_totals(run, reading);
  bandwidth_report(run, reading->bandwidth);
}

DEFINE_PROBE(mem_read, {"mem_read", "read_words", plan_memory, enqueue, .check = check_memory});

/* A quarter of L2, since some cards keep a copy of a line in each half of it. */
static void plan_l2(struct run *run) {
  const uint64_t bytes = bandwidth_bytes(run);
  const uint64_t count = run_elements(run, at_most(run->device->l2_bytes / 4, bytes) / 4);
  const unsigned passes =
      run->options.sized ? 1 : at_most(bytes / (4 * count + 1) + 1, L2_PASSES_MAX);
  plan_reading(run, count, passes);
  run->result.elements = passes * count;
}

static void check_l2(struct run *run) {
  struct result *result = &run->result;
  expect_totals(run, run->state);
  result->bytes_per_second = 4.0 * (double)result->elements / run_fastest_lap(run);
  result->speed = result->launch_seconds >= L2_JUDGED_SECONDS_MIN ? result->bytes_per_second : 0;
}

DEFINE_PROBE(l2_read, {"l2_read", "read_words", plan_l2, enqueue, .check = check_l2});
