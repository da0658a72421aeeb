/* Floats to their bits and back: answers are compared, and kept, as bits. */
#ifndef PROBES_FLOATS_H
#define PROBES_FLOATS_H

#include <stdint.h>

#define FLOAT_CONVERSIONS(Float, Bits)                                                             \
  union Float##_or_bits {                                                                          \
    Float value;                                                                                   \
    Bits bits;                                                                                     \
  };                                                                                               \
  static inline Bits bits_of_##Float(Float value) {                                                \
    return (union Float##_or_bits){.value = value}.bits;                                           \
  }                                                                                                \
  static inline Float Float##_of_bits(Bits bits) {                                                 \
    return (union Float##_or_bits){.bits = bits}.value;                                            \
  }

FLOAT_CONVERSIONS(float, uint32_t)
FLOAT_CONVERSIONS(double, uint64_t)

#endif
