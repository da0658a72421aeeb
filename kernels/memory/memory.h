/* Parameters of the kernels that write, check, copy and read memory. Addresses are device
 * addresses, aligned to 16 bytes; counts are in elements. */
#ifndef KERNELS_MEMORY_H
#define KERNELS_MEMORY_H

#include "kernels/memory/pattern.h"

enum {
  /* fill_* and check_words: a block takes whole rows of the pattern, four columns a thread. */
  FILL_THREADS = PATTERN_COLUMNS / 4,
  FILL_ROWS = 4,
  FILL_TILE = FILL_ROWS * PATTERN_COLUMNS,
  CHECK_ROWS = 8,
  CHECK_TILE = CHECK_ROWS * PATTERN_COLUMNS,

  /* One vector a thread keeps reads and writes close together; more of them cost 2 to 10%. */
  COPY_THREADS = 256,
  COPY_TILE = 4 * COPY_THREADS,

  /* Few loads a thread keep the blocks in flight within a narrow window of addresses. */
  READ_THREADS = 1024,
  READ_VECTORS = 2,
  READ_TILE = 4 * READ_VECTORS * READ_THREADS,
  READ_TILES_PER_BLOCK = 2,
};

struct fill_args {
  uint64_t data;
  uint64_t count;
  struct pattern pattern;
};

/* Starts as zeros. */
struct check_report {
  uint64_t sum;
  /* The complement of (index << 32 | word found) for the first bad word, so that none is 0. */
  uint64_t first_bad;
};

struct check_args {
  struct fill_args filled; /* fewer than 2^32 words */
  uint64_t report;
};

struct copy_args {
  uint64_t from;
  uint64_t to;
  uint64_t count;
};

/* Each row of the grid adds all the words to `total` once. The kernel also zeroes the next word, so
 * that a chain of launches needs no other work between them. */
struct read_args {
  uint64_t words;
  uint64_t count;
  uint64_t total;
};

#endif
