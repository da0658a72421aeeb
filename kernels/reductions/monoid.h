/* The monoids, layouts and parameters of the generic reduction. */
#ifndef KERNELS_MONOID_H
#define KERNELS_MONOID_H

#include "kernels/mix.h"

/* MONOID(operator, input type, result type). Results under 4 bytes are widened, so that the
 * built-in atomics can combine them. A bool is a byte, true unless 0. `gaussian` is the
 * user-defined struct: a complex number of two 32-bit integers. */
#define INTEGER_MONOIDS(MONOID, input, result)                                                     \
  MONOID(plus, input, result)                                                                      \
  MONOID(times, input, result)                                                                     \
  MONOID(min, input, result)                                                                       \
  MONOID(max, input, result)                                                                       \
  MONOID(band, input, result)                                                                      \
  MONOID(bor, input, result)                                                                       \
  MONOID(bxor, input, result)
#define FLOAT_MONOIDS(MONOID, type)                                                                \
  MONOID(plus, type, type)                                                                         \
  MONOID(times, type, type)                                                                        \
  MONOID(min, type, type)                                                                          \
  MONOID(max, type, type)
#define MONOID_TABLE(MONOID)                                                                       \
  INTEGER_MONOIDS(MONOID, i8, i32)                                                                 \
  INTEGER_MONOIDS(MONOID, u8, u32)                                                                 \
  INTEGER_MONOIDS(MONOID, i16, i32)                                                                \
  INTEGER_MONOIDS(MONOID, u16, u32)                                                                \
  INTEGER_MONOIDS(MONOID, i32, i32)                                                                \
  INTEGER_MONOIDS(MONOID, u32, u32)                                                                \
  INTEGER_MONOIDS(MONOID, i64, i64)                                                                \
  INTEGER_MONOIDS(MONOID, u64, u64)                                                                \
  FLOAT_MONOIDS(MONOID, f32)                                                                       \
  FLOAT_MONOIDS(MONOID, f64)                                                                       \
  MONOID(plus, i32, i64)                                                                           \
  MONOID(plus, u32, u64)                                                                           \
  MONOID(plus, f32, f64)                                                                           \
  MONOID(band, boolean, u32)                                                                       \
  MONOID(bor, boolean, u32)                                                                        \
  MONOID(bxor, boolean, u32)                                                                       \
  MONOID(times, gaussian, gaussian)

enum monoid_combine { COMBINE_ATOMIC, COMBINE_SWAP, COMBINE_PARTIALS, COMBINE_COUNT };

enum { MONOID_THREADS = 512, MONOID_PACKS = 4 };

/* A thread takes MONOID_PACKS packs of adjacent entries, MONOID_THREADS packs apart. A pack fills
 * 16 bytes of the wider of its arrays: the values, and the marks that say which are present (none
 * in the full layout, a byte each in a bitmap, else an index that is negative when deleted). */
#define MONOID_PACK(value_bytes, mark_bytes)                                                       \
  (16 / ((value_bytes) > (mark_bytes) ? (value_bytes) : (mark_bytes)))

/* What a block leaves for the host. Min, max, and, or would hide most errors, so the witness adds
 * up every 32-bit word that the block loaded and every node of its reduction tree. */
struct monoid_tile {
  uint64_t value;
  uint64_t witness;
};

struct monoid_args {
  uint64_t values;
  uint64_t marks;
  uint64_t count;
  uint64_t tiles; /* a struct monoid_tile for each block */
  uint64_t total; /* unless the partials make it, it starts as the identity, and so will the next */
  uint32_t combine;
  uint32_t tile_count;
};

#endif
