/* sm_shared: the host's replay of the shared-memory phases of kernels/arithmetic.cuh. */
#include "kernels/arithmetic.h"
#include "worker/probes/probes.h"
#include "worker/probes/screen.h"

enum { ATOMIC_STEPS = 64 };

static uint64_t patterns_answer(const struct phase *phase) {
  const uint32_t words = phase->args.variant;
  uint64_t digests[SCREEN_THREADS] = {0};
  for (uint32_t pass = 0; pass < SHARED_PASSES; pass++) {
    for (uint32_t i = 0; i < words; i++) {
      uint64_t *digest = &digests[i % SCREEN_THREADS];
      *digest = fold(*digest, shared_word(phase->args.seed, pass, words - 1 - i));
    }
  }
  return screen_digest(digests, SCREEN_THREADS);
}

static uint64_t atomics_answer(const struct phase *phase) {
  uint32_t bins[2 * SHARED_BINS] = {0};
  for (uint32_t i = 0; i < phase->args.steps * SCREEN_THREADS; i++) {
    const uint32_t word = shared_word(phase->args.seed, 0, i);
    bins[word % SHARED_BINS] += word;
    bins[SHARED_BINS + (word >> 8) % SHARED_BINS] ^= word;
  }
  uint64_t digests[SCREEN_THREADS] = {0};
  for (uint32_t i = 0; i < 2 * SHARED_BINS; i++) {
    digests[i] = fold(0, bins[2 * SHARED_BINS - 1 - i]);
  }
  return screen_digest(digests, SCREEN_THREADS);
}

void probe_sm_shared(struct trial *trial) {
  const uint32_t words = trial->device->shared_bytes / 4;
  struct phase phases[] = {
      {"atomics",
       "sm_shared_atomics",
       {.steps = screen_steps(trial, ATOMIC_STEPS, 2)},
       .answer = atomics_answer},
      {"patterns",
       "sm_shared_patterns",
       {.steps = SHARED_PASSES, .variant = words},
       patterns_answer,
       .operations = 2.0 * SHARED_PASSES * words},
  };
  screen_run(trial, phases, 2);
}
