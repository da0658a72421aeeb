/* sm_special. These instructions are approximations that the host cannot replay, so the SMs vote,
 * and the winner's every result must then lie within the instruction's error bound. */
#include <math.h>

#include "kernels/arithmetic.h"
#include "worker/probes/probes.h"
#include "worker/probes/screen.h"
#include "worker/runner/floats.h"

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
static uint64_t check_bounds(struct trial *trial, const struct phase *phase,
                             const uint32_t *values) {
  static const char *const names[SPECIAL_COUNT] = {"reciprocal", "sqrt", "exp2", "log2", "sine"};
  uint64_t digests[SCREEN_THREADS] = {0};
  for (uint32_t thread = 0; thread < SCREEN_THREADS; thread++) {
    uint64_t state = derive_seed(phase->args.seed, thread);
    for (uint32_t row = 0; row < phase->args.steps * SPECIAL_COUNT; row++) {
      const unsigned function = row % SPECIAL_COUNT;
      const uint32_t x = special_operand(function, &state);
      const uint32_t y = values[row * SCREEN_THREADS + thread];
      double bound;
      const double truth = reference(function, float_of_bits(x), &bound);
      if (!(fabs(float_of_bits(y) - truth) <= bound)) { /* written so that a NaN fails */
        trial_expect(trial, DOUBLE_BITS, bits_of_double(truth), bits_of_double(float_of_bits(y)),
                     "%s of %.9g is out of bounds", names[function], float_of_bits(x));
        trial->result->parts[0].outcome = OUTCOME_WRONG;
      }
      digests[thread] = fold(digests[thread], (uint64_t)x << 32 | y);
    }
  }
  return screen_digest(digests, SCREEN_THREADS);
}

void probe_sm_special(struct trial *trial) {
  const uint32_t stored = screen_steps(trial, STORED_STEPS, 2);
  const uint32_t steps = screen_steps(trial, TIMED_STEPS, 2);
  const uint64_t bytes = sizeof(float) * stored * SPECIAL_COUNT * SCREEN_THREADS;
  struct phase phases[] = {
      {"bounds", "sm_special", .args = {.steps = stored, .values = trial_output(trial, bytes)}},
      {"vote",
       "sm_special",
       {.steps = steps},
       .operations = (double)SCREEN_THREADS * steps * SPECIAL_COUNT},
  };
  screen_run(trial, phases, 2);
  const uint32_t *values = trial_fetch(trial, phases[0].args.values, bytes);
  if (!trial_expect(trial, HEXADECIMAL, check_bounds(trial, &phases[0], values), phases[0].digest,
                    "the winner's digest is not that of the stored values")) {
    trial->result->parts[0].outcome = OUTCOME_WRONG;
  }
}
