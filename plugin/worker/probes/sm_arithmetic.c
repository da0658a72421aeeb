/* sm_int, sm_fp32 and sm_fp64: the host's replay of kernels/arithmetic.cuh. */
#include <math.h>

#include "kernels/arithmetic.h"
#include "worker/probes/probes.h"
#include "worker/probes/screen.h"
#include "worker/runner/floats.h"

enum { INTEGER_STEPS = 1024, SWEEP_STEPS = 256, CHAIN_STEPS = 12288 };
_Static_assert((int)CHAIN_STEPS <= (int)CHAIN_STEPS_MAX,
               "the chains would drift out of their range");

static uint64_t integer_answer(const struct phase *phase) {
  uint64_t digests[SCREEN_THREADS];
  for (uint32_t first = 0; first < SCREEN_THREADS; first += SCREEN_LANES) {
    struct integers lanes[SCREEN_LANES];
    for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
      lanes[lane] = integers_start(phase->args.seed, first + lane);
    }
    for (uint32_t step = 0; step < phase->args.steps; step++) {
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

void probe_sm_int(struct trial *trial) {
  const uint32_t steps = screen_steps(trial, INTEGER_STEPS, 8);
  struct phase phase = {"integers",
                        "sm_int",
                        {.steps = steps},
                        integer_answer,
                        .operations = (double)SCREEN_THREADS * steps * INTEGER_OPERATIONS};
  screen_run(trial, &phase, 1);
}

/* a * b + c with one rounding, on the bits of floats or of doubles. */
static inline uint64_t fused(unsigned bytes, uint64_t a, uint64_t b, uint64_t c) {
  return bytes == 4 ? bits_of_float(fmaf(float_of_bits(a), float_of_bits(b), float_of_bits(c)))
                    : bits_of_double(fma(double_of_bits(a), double_of_bits(b), double_of_bits(c)));
}

/* In these phases, `variant` is the size of the float. */
static uint64_t sweep_answer(const struct phase *phase) {
  const unsigned bytes = phase->args.variant;
  uint64_t digests[SCREEN_THREADS];
  for (uint32_t thread = 0; thread < SCREEN_THREADS; thread++) {
    uint64_t state = derive_seed(phase->args.seed, thread);
    uint64_t digest = 0;
    for (uint32_t step = 0; step < phase->args.steps; step++) {
      uint64_t x[3];
      fma_operands(bytes, &state, x);
      digest = fold(fold(fold(fold(digest, x[0]), x[1]), x[2]), fused(bytes, x[0], x[1], x[2]));
    }
    digests[thread] = digest;
  }
  return screen_digest(digests, SCREEN_THREADS);
}

static uint64_t chains_answer(const struct phase *phase) {
  const unsigned bytes = phase->args.variant;
  const uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
  uint64_t digests[SCREEN_LANES];
  for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
    uint64_t state = derive_seed(phase->args.seed, lane);
    const uint64_t factor = chain_factor(bytes, &state);
    uint64_t x[CHAINS];
    for (unsigned i = 0; i < CHAINS; i++) {
      x[i] = chain_value(bytes, &state);
    }
    for (uint32_t half_step = 0; half_step < 2 * phase->args.steps; half_step++) {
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

static void screen_floats(struct trial *trial, const char *sweep, const char *rate, unsigned bytes,
                          unsigned slowness) {
  const uint32_t sweep_steps = screen_steps(trial, SWEEP_STEPS, 4);
  const uint32_t steps = screen_steps(trial, CHAIN_STEPS / slowness, CHAIN_UNROLL);
  struct phase phases[] = {
      {"sweep", sweep, {.steps = sweep_steps, .variant = bytes}, .answer = sweep_answer},
      {"rate",
       rate,
       {.steps = steps, .variant = bytes},
       chains_answer,
       .operations = 2.0 * SCREEN_THREADS * steps * 2 * CHAINS},
  };
  screen_run(trial, phases, 2);
}

void probe_sm_fp32(struct trial *trial) {
  screen_floats(trial, "sm_fp32_sweep", "sm_fp32_rate", 4, 1);
}

void probe_sm_fp64(struct trial *trial) {
  const unsigned ratio = trial->device->fp64_ratio;
  screen_floats(trial, "sm_fp64_sweep", "sm_fp64_rate", 8, ratio ? ratio : 1);
}
