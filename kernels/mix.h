/* Hashes and a random stream that give the same bits on the host and the device. */
#ifndef KERNELS_MIX_H
#define KERNELS_MIX_H

#include <stdint.h>

#ifdef __CUDACC__
#define EVERYWHERE static inline __host__ __device__
#else
#define EVERYWHERE static inline
#endif

/* Shared memory that a launch gets unless it asks for more: enough for any block reduction. */
enum { SCRATCH_BYTES = 2048 };

/* Both mixes are one-to-one, so a changed input always changes the output. */
EVERYWHERE uint32_t mix32(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x9e3779b1U;
  x = (x ^ (x >> 15)) * 0x85ebca77U;
  return x ^ (x >> 16);
}

EVERYWHERE uint64_t mix64(uint64_t x) {
  x = (x ^ (x >> 32)) * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 29)) * 0xc2b2ae3d27d4eb4fU;
  return x ^ (x >> 32);
}

/* An unrelated seed for each `purpose`. */
EVERYWHERE uint64_t derive_seed(uint64_t seed, uint64_t purpose) {
  return mix64(mix64(seed + 1) + purpose);
}

EVERYWHERE uint64_t next_random(uint64_t *state) {
  *state += 0xd1b54a32d192ed03U;
  return mix64(*state);
}

/* Adds a value to a digest: one-to-one in each argument, so no single error is ever lost. */
EVERYWHERE uint64_t fold(uint64_t digest, uint64_t value) {
  return ((digest << 23 | digest >> 41) ^ value) * 0x9e3779b97f4a7c15U;
}

#endif
