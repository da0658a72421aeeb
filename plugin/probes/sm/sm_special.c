/* sm_special. These instructions are approximations that the host cannot replay, so the SMs vote,
 * and the winner's every result must then lie within the instruction's error bound. */
#include <math.h>

#include "kernels/sm/arithmetic.h"
#include "probes/floats.h"
#include "probes/probes.h"
#include "probes/sm/screen.h"

enum { STORED_STEPS = 32, TIMED_STEPS = 256 };

/* The true value, and the error that NVIDIA documents for the instruction. A unit in the last
 * place is at most 2^-23 of a value; bounds in such units count from the rounded result, which
 * adds half of one. */
static double reference(unsigned function, double x, double *bound) {
  const double unit = 0x1p-23;
  double y;
  switch (function) {
  case SPECIAL_RECIPROCAL:
    y = 1 / x;
    *bound = 1.5 * unit * fabs(y);
    return y;
  case SPECIAL_SQRT:
    y = sqrt(x);
    *bound = 1.5 * unit * y;
    return y;
  case SPECIAL_EXP2:
    y = exp2(x);
    *bound = 2.5 * unit * y;
    return y;
  case SPECIAL_LOG2:
    y = log2(x);
    *bound = 2.5 * unit * fmax(1, fabs(y));
    return y;
  default:
    *bound = 0x1p-21 * M_SQRT2;
    return sin(x);
  }
}

/* Checks what one block stored, and returns the digest that those values give. */
static uint64_t check_bounds(struct run *run, const struct screen_args *args,
                             const uint32_t *values) {
  static const char *const names[SPECIAL_COUNT] = {"reciprocal", "sqrt", "exp2", "log2", "sine"};
  uint64_t digests[SCREEN_THREADS] = {0};
  for (uint32_t thread = 0; thread < SCREEN_THREADS; thread++) {
    uint64_t state = derive_seed(args->seed, thread);
    for (uint32_t row = 0; row < args->steps * SPECIAL_COUNT; row++) {
      const unsigned function = row % SPECIAL_COUNT;
      const uint32_t x = special_operand(function, &state);
      const uint32_t y = values[row * SCREEN_THREADS + thread];
      double bound;
      const double truth = reference(function, float_of_bits(x), &bound);
      if (!(fabs(float_of_bits(y) - truth) <= bound)) { /* written so that a NaN fails */
        run_expect(run, DOUBLE_BITS, bits_of_double(truth), bits_of_double(float_of_bits(y)),
                   "%s of %.9g is out of bounds", names[function], float_of_bits(x));
      }
      digests[thread] = fold(digests[thread], (uint64_t)x << 32 | y);
    }
  }
  return screen_digest(digests, SCREEN_THREADS);
}

static void plan_bounds(struct run *run) {
  struct screen *screen = screen_plan(run, UNTIMED, screen_steps(run, STORED_STEPS, 2));
  screen->values =
      run_output(run, sizeof(float) * screen->args.steps * SPECIAL_COUNT * SCREEN_THREADS);
}

static void check_stored(struct run *run) {
  const struct screen *screen = run->state;
  const struct sm_report *reports = reports_of(run, screen->reports, 0);
  screen_check(run);
  run_expect(run, HEXADECIMAL, check_bounds(run, &screen->args, screen->values->host),
             reports->digest, "the winner's digest is not that of the stored values");
}

static void plan_vote(struct run *run) {
  struct screen *screen = screen_plan(run, TIMED, screen_steps(run, TIMED_STEPS, 2));
  screen->operations = (double)SCREEN_THREADS * screen->args.steps * SPECIAL_COUNT;
}

DEFINE_PROBE(sm_special,
             {"bounds", "sm_special", plan_bounds, screen_enqueue, .check = check_stored},
             {"vote", "sm_special", SCREEN(plan_vote)});
