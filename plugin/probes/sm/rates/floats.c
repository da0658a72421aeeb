/* The host's replay of the chains of multiply-adds in kernels/sm/rates/arithmetic.cuh. */
#include <math.h>

#include "kernels/sm/rates/arithmetic.h"
#include "probes/floats.h"
#include "probes/sm/frame/screen.h"
#include "probes/sm/rates/rates.h"

enum { CHAIN_STEPS = 12288 };
_Static_assert((int)CHAIN_STEPS <= (int)CHAIN_STEPS_MAX,
               "the chains would drift out of their range");

/* a * b + c with one rounding, on the bits of floats or of doubles. */
static inline uint64_t fused(unsigned bytes, uint64_t a, uint64_t b, uint64_t c) {
  return bytes == 4 ? bits_of_float(fmaf(float_of_bits(a), float_of_bits(b), float_of_bits(c)))
                    : bits_of_double(fma(double_of_bits(a), double_of_bits(b), double_of_bits(c)));
}

/* `detail` is the size of the float. */
static uint64_t chains_answer(const struct screen_args *args) {
  const unsigned bytes = args->detail;
  const uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
  uint64_t digests[CHAIN_LANES];
  for (uint32_t lane = 0; lane < CHAIN_LANES; lane++) {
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
  return screen_digest(digests, CHAIN_LANES);
}

static unsigned float_bytes(const struct run *run) {
  return run->result.probe == PROBE_sm_fp64 ? 8 : 4;
}

void rates_plan_floats(struct run *run) {
  const unsigned ratio = float_bytes(run) == 8 ? run->device->fp64_ratio : 1;
  const unsigned divisor = screen_float_divisor(run->device) * (ratio ? ratio : 1);
  const uint32_t steps = screen_rate_steps(run, CHAIN_STEPS / divisor, CHAIN_UNROLL);
  struct screen *screen = screen_plan(run, TIMED, steps);
  screen->args.detail = float_bytes(run);
  screen->operations = 2.0 * SCREEN_THREADS * steps * 2 * CHAINS;
  screen_answer(screen, chains_answer(&screen->args));
}
