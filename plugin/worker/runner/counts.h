/* Arithmetic on counts and sizes. */
#ifndef WORKER_RUNNER_COUNTS_H
#define WORKER_RUNNER_COUNTS_H

#include <stdint.h>

static inline uint64_t at_most(uint64_t count, uint64_t limit) {
  return count < limit ? count : limit;
}

static inline uint64_t blocks_for(uint64_t count, uint64_t per_block) {
  return (count + per_block - 1) / per_block;
}

#endif
