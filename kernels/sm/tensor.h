/* The operands of sm_tensor, for the kernels to multiply and the host to replay.
 *
 * Every type is used in one shape, counted in 32-bit words of one, two or four elements (for fp64,
 * the upper half of one). A warp computes d (16 x 8) += a (16 x 8 words) * b (8 words x 8). With
 * g = lane / 4 and t = lane % 4, a lane holds
 *   a[i]: row g + 8 * (i % 2), word t + 4 * (i / 2)
 *   b[i]: column g, word t + 4 * i
 *   d[i]: row g + 8 * (i / 2), column 2 * t + i % 2 */
#ifndef KERNELS_TENSOR_H
#define KERNELS_TENSOR_H

#include "kernels/sm/screen.h"

enum tensor_type {
  TENSOR_FP16,
  TENSOR_BF16,
  TENSOR_TF32,
  TENSOR_INT8,
  TENSOR_FP8,
  TENSOR_FP64,
  TENSOR_TYPE_COUNT,
};

/* The kernels' `variant`. */
enum tensor_data {
  TENSOR_EXACT, /* so few bits that no sum is rounded, however the hardware orders it */
  TENSOR_FULL,  /* whole mantissas and many exponents: only other SMs can say what is right */
};

/* A word of operands is (random & keep) | set. None is infinite or a NaN. */
struct tensor_mask {
  uint32_t keep;
  uint32_t set;
};

/* Exact sums need 21 bits at most, where fp32 accumulators keep 24; for fp8 they need 12, since
 * some cards keep only 13 bits of that type's sums. */
EVERYWHERE struct tensor_mask operand_mask(unsigned type, unsigned data) {
  const struct tensor_mask masks[TENSOR_TYPE_COUNT][2] = {
      {{0x87f087f0, 0x38003800}, {0xbfffbfff, 0}},
      {{0x80fe80fe, 0x3f003f00}, {0x87ff87ff, 0x38003800}},
      {{0x80ff0000, 0x3f000000}, {0x87ffe000, 0x38000000}},
      {{0xffffffff, 0}, {0xffffffff, 0}},
      {{0x86868686, 0x38383838}, {0xbfbfbfbf, 0}},
      {{0x801fffff, 0x3fe00000}, {0x81ffffff, 0x3e000000}},
  };
  return masks[type][data];
}

EVERYWHERE void tensor_words(struct tensor_mask mask, uint64_t *state, uint32_t *words,
                             unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    words[i] = ((uint32_t)next_random(state) & mask.keep) | mask.set;
  }
}

/* What d[i] starts as: in sixteenths for the float types. */
EVERYWHERE int tensor_addend(uint64_t random, unsigned i) {
  return (int)(random >> (8 * i) & 0xff) - 128;
}

/* The rate phase multiplies the same bf16 integers, 4 to 7 in size, again and again. Its sums
 * start at 1.5 * 2^23 and so stay where floats are exactly the integers: every bit counts. */
enum {
  RATE_A = 2, /* fragments of a and of b; each pair has its own sums */
  RATE_B = 4,
  RATE_START = 3 << 22,
  RATE_STEPS_MAX = (1 << 22) / (16 * 7 * 7),
  RATE_UNROLL = 4,
};

EVERYWHERE struct tensor_mask tensor_rate_mask(void) {
  const struct tensor_mask mask = {0x80608060, 0x40804080};
  return mask;
}

#endif
