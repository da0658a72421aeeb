/* Parameters of sum_atomic, sum_shuffle and dot. */
#ifndef KERNELS_SUMS_H
#define KERNELS_SUMS_H

#include <stdint.h>

enum {
  ATOMIC_THREADS = 256,
  ATOMIC_WORDS = 1 << 20, /* a longer sum goes over them again and again */

  SHUFFLE_THREADS = 512,
  SHUFFLE_VECTORS = 2,
  SHUFFLE_TILE = 4 * SHUFFLE_VECTORS * SHUFFLE_THREADS,
  SHUFFLE_BITS = 12, /* a tile of such integers adds up to less than 2^24: exact in any order */

  DOT_THREADS = 512,
  DOT_VECTORS = 2,
  DOT_TILE = 2 * DOT_VECTORS * DOT_THREADS,
  DOT_TILES_PER_BLOCK = 2,
  DOT_BITS = 20, /* a block's products add up to less than 2^53 */
};

struct atomic_args {
  uint64_t words;
  uint64_t count;
  uint64_t total;
};

/* The grid has a block for each whole tile, then at least one for the second pass. Tiles past
 * `partial_count` go straight into the total like the ragged tail, so that the second pass overlaps
 * them instead of waiting for the very last block. */
struct shuffle_args {
  uint64_t floats;
  uint64_t count;
  uint64_t partials; /* floats, all ones before and after the launch */
  uint64_t partial_count;
  uint64_t total; /* a double, starting at 0; the launch zeroes the next */
};

struct dot_args {
  uint64_t a;
  uint64_t b;
  uint64_t count;
  uint64_t partials; /* a double a block */
  uint64_t total;    /* their sum, which rounds; the launch zeroes the next */
};

#endif
