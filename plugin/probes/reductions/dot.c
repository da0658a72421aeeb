/* dot: first a product with a closed form, then seeded vectors in laps. */
#include <math.h>

#include "kernels/reductions/sums.h"
#include "probes/floats.h"
#include "probes/memory/bandwidth.h"
#include "probes/memory/seeded_array.h"
#include "probes/probes.h"

enum { CLOSED_COUNT = 33792 };

struct dot {
  struct buffer *multiples[2]; /* i and 2i */
  struct buffer *closed_partials;
  struct buffer *closed_total;
  const struct seeded_array *vectors[2];
  uint64_t expected;
  struct buffer *partials; /* of each lap */
  struct buffer *totals;
  struct bandwidth bandwidth;
};

static uint64_t dot_blocks(uint64_t count) {
  return count < DOT_TILE ? 1 : blocks_for(count / DOT_TILE, DOT_TILES_PER_BLOCK);
}

static void plan(struct run *run) {
  struct dot *dot = RUN_STATE(run, struct dot);
  const uint64_t count = run_elements(run, bandwidth_bytes(run) / 16);
  for (int which = 0; which < 2; which++) {
    dot->vectors[which] =
        seeded_at(run, run_scratch(run, 8 * count)->device, count, DOT_BITS, which);
    dot->multiples[which] = run_input(run, CLOSED_COUNT * sizeof(double));
    for (int i = 0; i < CLOSED_COUNT; i++) {
      ((double *)dot->multiples[which]->host)[i] = (which + 1) * i;
    }
  }
  dot->expected = seeded_dot(dot->vectors[0], dot->vectors[1]);
  dot->closed_partials = run_output(run, dot_blocks(CLOSED_COUNT) * sizeof(double));
  dot->closed_total = run_zeroed(run, 2 * sizeof(double));
  dot->partials = run_output(run, run->laps * dot_blocks(count) * sizeof(double));
  dot->totals = bandwidth_totals(run);
  dot->bandwidth = bandwidth_plan(run, 16 * count);
}

static void launch_dot(struct run *run, struct dot_args args) {
  run_launch(run, (struct launch){"dot", dot_blocks(args.count), .threads = DOT_THREADS}, &args);
}

static void enqueue(struct run *run) {
  const struct dot *dot = run->state;
  const uint64_t count = run->result.elements;
  seeded_fill(run, dot->vectors[0], "fill_doubles");
  seeded_fill(run, dot->vectors[1], "fill_doubles");
  launch_dot(run,
             (struct dot_args){dot->multiples[0]->device, dot->multiples[1]->device, CLOSED_COUNT,
                               dot->closed_partials->device, dot->closed_total->device});
  for (unsigned lap = 0; lap < run->laps; lap++) {
    bandwidth_start_lap(run, dot->bandwidth);
    launch_dot(run,
               (struct dot_args){dot->vectors[0]->array.data, dot->vectors[1]->array.data, count,
                                 dot->partials->device + lap * dot_blocks(count) * sizeof(double),
                                 dot->totals->device + lap * sizeof(double)});
    run_stop_clock(run);
  }
}

/* Each partial is a whole number under 2^53, so the host adds them as integers: exactly. The
 * device's own total rounds in any order, by at most half a unit in the last place a block. */
static void expect_dot(struct run *run, const double *partials, uint64_t blocks, double total,
                       uint64_t expected, const char *name) {
  uint64_t sum = 0;
  double rounded = 0;
  for (uint64_t block = 0; block < blocks; block++) {
    const double partial = partials[block];
    const uint64_t whole = partial >= 0 && partial < 0x1p53 ? (uint64_t)partial : 0;
    run_expect(run, DOUBLE_BITS, bits_of_double((double)whole), bits_of_double(partial),
               "%s: a block's sum is no whole number", name);
    sum += whole;
    rounded += partial;
  }
  run_expect(run, DECIMAL, expected, sum, "%s", name);
  if (!(fabs(total - rounded) <= rounded * 0x1p-51 * (double)blocks)) { /* so that a NaN fails */
    run_expect(run, DOUBLE_BITS, bits_of_double(rounded), bits_of_double(total),
               "%s: the device's total", name);
  }
}

static void check(struct run *run) {
  const struct dot *dot = run->state;
  const uint64_t n = CLOSED_COUNT;
  const uint64_t blocks = dot_blocks(run->result.elements);
  expect_dot(run, dot->closed_partials->host, dot_blocks(n),
             *(const double *)dot->closed_total->host, (n - 1) * n * (2 * n - 1) / 3, "i times 2i");
  for (unsigned lap = 0; lap < run->laps; lap++) {
    expect_dot(run, (const double *)dot->partials->host + lap * blocks, blocks,
               ((const double *)dot->totals->host)[lap], dot->expected, "seeded vectors");
  }
  bandwidth_report(run, dot->bandwidth);
}

DEFINE_PROBE(dot, {"dot", "dot", plan, enqueue, .check = check});
