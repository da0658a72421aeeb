/* What all kernels of the per-SM screen have in common. Each runs one block on every SM, all on
 * the same seed, and reports a digest of everything that its threads computed. */
#ifndef KERNELS_SCREEN_H
#define KERNELS_SCREEN_H

#include "kernels/mix.h"

enum { SCREEN_THREADS = 512, SCREEN_LANES = 32 };

struct sm_report {
  uint64_t digest;
  uint64_t cycles;
  uint32_t sm;
  uint32_t last_sm; /* differs if the block was preempted and resumed elsewhere */
};

struct screen_args {
  uint64_t seed;
  uint64_t reports; /* a struct sm_report for each block */
  uint64_t values;  /* sm_special: where block 0 also stores its results, or 0 */
  uint32_t steps;
  uint32_t variant; /* its meaning is the kernel's own */
};

/* A block's digest is the sum of these over its threads. */
EVERYWHERE uint64_t screen_term(uint64_t digest, uint32_t thread) {
  return mix64(digest + thread);
}

#endif
