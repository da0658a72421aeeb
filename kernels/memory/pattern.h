/* The seeded data of the large probes. Element i is the sum of a hash of its row and a hash of its
 * column, so every address has its own value, yet the host adds up a gigabyte row by row without
 * touching the elements. A lost, doubled or misplaced tile changes the sum. */
#ifndef KERNELS_PATTERN_H
#define KERNELS_PATTERN_H

#include "kernels/mix.h"

enum { PATTERN_COLUMNS = 1024 };

struct pattern {
  uint64_t seed;
  uint32_t bits; /* elements lie in 1 .. 2^bits - 1 */
};

EVERYWHERE uint32_t pattern_row(struct pattern pattern, uint64_t row) {
  return mix32((uint32_t)row + (uint32_t)pattern.seed) >> (33 - pattern.bits);
}

EVERYWHERE uint32_t pattern_column(struct pattern pattern, uint32_t column) {
  return (mix32(column + (uint32_t)(pattern.seed >> 32)) >> (33 - pattern.bits)) + 1;
}

EVERYWHERE uint32_t pattern_element(struct pattern pattern, uint64_t index) {
  return pattern_row(pattern, index / PATTERN_COLUMNS) +
         pattern_column(pattern, (uint32_t)(index % PATTERN_COLUMNS));
}

#endif
