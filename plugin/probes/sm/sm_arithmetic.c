/* sm_int, sm_fp32 and sm_fp64: the host's replay of kernels/sm/arithmetic.cuh. */
#include <math.h>

#include "kernels/sm/arithmetic.h"
#include "probes/floats.h"
#include "probes/probes.h"
#include "probes/sm/screen.h"

enum { INTEGER_STEPS = 1024, SWEEP_STEPS = 256, CHAIN_STEPS = 12288 };
_Static_assert((int)CHAIN_STEPS <= (int)CHAIN_STEPS_MAX,
               "the chains would drift out of their range");

static uint64_t integer_answer(const struct screen_args *args) {
  uint64_t digests[SCREEN_THREADS];
  for (uint32_t first = 0; first < SCREEN_THREADS; first += SCREEN_LANES) {
    struct integers lanes[SCREEN_LANES];
    for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
      lanes[lane] = integers_start(args->seed, first + lane);
    }
    for (uint32_t step = 0; step < args->steps; step++) {
      uint32_t sent[SCREEN_LANES];
      for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
        integers_step(&lanes[lane]);
        sent[lane] = lanes[lane].d;
      }
      for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
        lanes[lane].d = sent[lane ^ integers_partner(step)];
      }
    }
    for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
      digests[first + lane] = integers_digest(lanes[lane]);
    }
  }
  return screen_digest(digests, SCREEN_THREADS);
}

static void plan_integers(struct run *run) {
  struct screen *screen = screen_plan(run, TIMED, screen_steps(run, INTEGER_STEPS, 8));
  screen->operations = (double)SCREEN_THREADS * screen->args.steps * INTEGER_OPERATIONS;
  screen_answer(screen, integer_answer(&screen->args));
}

DEFINE_PROBE(sm_int, {"integers", "sm_int", SCREEN(plan_integers)});

/* a * b + c with one rounding, on the bits of floats or of doubles. */
static inline uint64_t fused(unsigned bytes, uint64_t a, uint64_t b, uint64_t c) {
  return bytes == 4 ? bits_of_float(fmaf(float_of_bits(a), float_of_bits(b), float_of_bits(c)))
                    : bits_of_double(fma(double_of_bits(a), double_of_bits(b), double_of_bits(c)));
}

/* In these phases, `variant` is the size of the float. */
static uint64_t sweep_answer(const struct screen_args *args) {
  const unsigned bytes = args->variant;
  uint64_t digests[SCREEN_THREADS];
  for (uint32_t thread = 0; thread < SCREEN_THREADS; thread++) {
    uint64_t state = derive_seed(args->seed, thread);
    uint64_t digest = 0;
    for (uint32_t step = 0; step < args->steps; step++) {
      uint64_t x[3];
      fma_operands(bytes, &state, x);
      digest = fold(fold(fold(fold(digest, x[0]), x[1]), x[2]), fused(bytes, x[0], x[1], x[2]));
    }
    digests[thread] = digest;
  }
  return screen_digest(digests, SCREEN_THREADS);
}

static uint64_t chains_answer(const struct screen_args *args) {
  const unsigned bytes = args->variant;
  const uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
  uint64_t digests[SCREEN_LANES];
  for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
    uint64_t state = derive_seed(args->seed, lane);
    const uint64_t factor = chain_factor(bytes, &state);
    uint64_t x[CHAINS];
    for (unsigned i = 0; i < CHAINS; i++) {
      x[i] = chain_value(bytes, &state);
    }
    for (uint32_t half_step = 0; half_step < 2 * args->steps; half_step++) {
      const uint64_t signed_factor = half_step % 2 ? factor ^ sign : factor;
      for (unsigned i = 0; i < CHAINS; i++) {
        x[i] = fused(bytes, signed_factor, x[(i + CHAINS / 2) % CHAINS], x[i]);
      }
    }
    digests[lane] = factor;
    for (unsigned i = 0; i < CHAINS; i++) {
      digests[lane] = fold(digests[lane], x[i]);
    }
  }
  return screen_digest(digests, SCREEN_LANES);
}

static unsigned float_bytes(const struct run *run) {
  return run->result.probe == PROBE_sm_fp64 ? 8 : 4;
}

static void plan_sweep(struct run *run) {
  struct screen *screen = screen_plan(run, UNTIMED, screen_steps(run, SWEEP_STEPS, 4));
  screen->args.variant = float_bytes(run);
  screen_answer(screen, sweep_answer(&screen->args));
}

static void plan_rate(struct run *run) {
  const unsigned ratio = float_bytes(run) == 8 ? run->device->fp64_ratio : 1;
  const uint32_t steps = screen_steps(run, CHAIN_STEPS / (ratio ? ratio : 1), CHAIN_UNROLL);
  struct screen *screen = screen_plan(run, TIMED, steps);
  screen->args.variant = float_bytes(run);
  screen->operations = 2.0 * SCREEN_THREADS * steps * 2 * CHAINS;
  screen_answer(screen, chains_answer(&screen->args));
}

DEFINE_PROBE(sm_fp32, {"sweep", "sm_fp32_sweep", SCREEN(plan_sweep)},
             {"rate", "sm_fp32_rate", SCREEN(plan_rate)});
DEFINE_PROBE(sm_fp64, {"sweep", "sm_fp64_sweep", SCREEN(plan_sweep)},
             {"rate", "sm_fp64_rate", SCREEN(plan_rate)});
