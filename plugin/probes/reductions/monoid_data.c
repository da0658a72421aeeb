#include "probes/reductions/monoid_data.h"

#include <math.h>

struct maker {
  const struct monoid *monoid;
  uint64_t random;
  uint64_t spared; /* bits that `and` keeps and `or` never sets, so that neither saturates */
  double reached;  /* the float sum or product so far */
};

static unsigned pack_entries(const struct monoid_case *chosen) {
  return MONOID_PACK(chosen->monoid->input.bytes, chosen->layout->mark_bytes);
}

uint64_t monoid_tile_entries(const struct monoid_case *chosen) {
  return (uint64_t)MONOID_THREADS * MONOID_PACKS * pack_entries(chosen);
}

/* Each term of a sum or product leads from one random waypoint to the next, in the kernel's order.
 * Every node of its tree is then the exact distance between two waypoints, with a full mantissa.
 * The last waypoint is small, so that tiles combine exactly in any order. */
static double next_float(struct maker *maker, bool last) {
  const uint64_t random = next_random(&maker->random);
  const double sign = random & 1 ? -1 : 1;
  const int precision = maker->monoid->input.bytes == 4 ? 23 : 52;
  const double from = maker->reached;
  switch (maker->monoid->operation) {
  case OP_plus:
    maker->reached = sign * (double)(last ? (random >> 61) + 1 : random >> (64 - precision));
    return maker->reached - from;
  case OP_times:
    maker->reached = ldexp(sign, last ? 0 : (int)(random >> 58) - 32);
    return maker->reached / from;
  default:
    return sign * (double)(random >> (64 - precision) | 1) * 0x1p-10;
  }
}

static uint64_t next_value(struct maker *maker, bool last) {
  const struct monoid *monoid = maker->monoid;
  if (monoid->input.kind == KIND_FLOAT) {
    return monoid_float(monoid->input, next_float(maker, last));
  }
  uint64_t random = next_random(&maker->random);
  if (monoid->input.kind == KIND_BOOLEAN) {
    const uint64_t true_in_64 = monoid->operation == OP_band  ? 63
                                : monoid->operation == OP_bor ? 1
                                                              : 32;
    return random >> 58 < true_in_64 ? random % 255 + 1 : 0;
  }
  if (monoid->operation == OP_times) {
    /* Odd, or of odd norm: such factors never wipe out what came before. */
    random = monoid->input.kind == KIND_GAUSSIAN ? (random & ~UINT64_C(1)) | (~random >> 32 & 1)
                                                 : random | 1;
  } else if (monoid->operation == OP_band) {
    random |= maker->spared;
  } else if (monoid->operation == OP_bor) {
    random &= ~maker->spared;
  }
  return random & monoid_mask(monoid->input);
}

static uint64_t poison(const struct monoid *monoid) {
  if (monoid->operation == OP_min) {
    return monoid_lowest(monoid->input);
  }
  if (monoid->operation == OP_max) {
    return monoid_highest(monoid->input);
  }
  const bool zero = monoid->operation == OP_band || monoid->operation == OP_times;
  return zero ? 0 : monoid_mask(monoid->input); /* all ones is a NaN */
}

static uint64_t make_mark(unsigned bytes, bool present, uint64_t index) {
  if (bytes == 1) {
    return present ? mix32((uint32_t)index) % 255 + 1 : 0;
  }
  return (present ? index : ~index) & UINT64_MAX >> (64 - 8 * bytes);
}

static uint32_t sum_of_words(uint64_t bits) {
  return (uint32_t)bits + (uint32_t)(bits >> 32);
}

/* Stores an entry, and returns what it adds to the witness as part of a little-endian word. */
static uint32_t put(uint8_t *array, uint64_t index, unsigned bytes, unsigned pack, uint64_t bits) {
  for (unsigned i = 0; i < bytes; i++) {
    array[index * bytes + i] = (uint8_t)(bits >> (8 * i));
  }
  return sum_of_words(bits) << ((index & (pack - 1)) * bytes % 4 * 8);
}

/* Where a thread's i-th entry lies in the tile; `pack` is a power of two. */
static uint64_t place(unsigned pack, unsigned thread, unsigned i) {
  return (uint64_t)(i & ~(pack - 1)) * MONOID_THREADS + (uint64_t)thread * pack + (i & (pack - 1));
}

static bool is_present(const struct monoid_layout *layout, uint64_t seed, uint64_t index) {
  return !layout->gaps || mix32((uint32_t)(seed + index)) % 4 != 0;
}

static uint64_t last_present(const struct monoid_case *chosen, uint64_t seed, uint64_t count) {
  const unsigned pack = pack_entries(chosen);
  for (unsigned thread = MONOID_THREADS; thread-- > 0;) {
    for (unsigned i = MONOID_PACKS * pack; i-- > 0;) {
      const uint64_t index = place(pack, thread, i);
      if (index < count && is_present(chosen->layout, seed, index)) {
        return index;
      }
    }
  }
  return UINT64_MAX;
}

static struct monoid_tile climb_tree(const struct monoid *monoid, uint64_t nodes[MONOID_THREADS],
                                     uint32_t witness) {
  for (size_t width = MONOID_THREADS; width > 0; width /= 2) {
    for (size_t i = 0; i < width; i++) {
      if (width < MONOID_THREADS) {
        nodes[i] = monoid_apply(monoid, nodes[2 * i], nodes[2 * i + 1]);
      }
      witness += sum_of_words(nodes[i]);
    }
  }
  return (struct monoid_tile){nodes[0], witness};
}

struct monoid_tile monoid_make_tile(const struct monoid_case *chosen, uint64_t seed,
                                    unsigned number, uint64_t count, uint8_t *values,
                                    uint8_t *marks) {
  const struct monoid *monoid = chosen->monoid;
  const unsigned mark_bytes = chosen->layout->mark_bytes;
  const unsigned pack = pack_entries(chosen);
  const uint64_t own = derive_seed(seed, number);
  struct maker maker = {monoid, own, (mix64(seed) & seed) | (mix64(own) & own),
                        monoid->operation == OP_times};
  const uint64_t last = last_present(chosen, own, count);
  const uint64_t absent = poison(monoid);
  uint64_t nodes[MONOID_THREADS];
  uint32_t witness = 0;
  for (unsigned thread = 0; thread < MONOID_THREADS; thread++) {
    nodes[thread] = monoid_identity(monoid);
    for (unsigned i = 0; i < MONOID_PACKS * pack; i++) {
      const uint64_t index = place(pack, thread, i);
      const bool inside = index < count;
      const bool present = inside && is_present(chosen->layout, own, index);
      const uint64_t value = present ? next_value(&maker, index == last) : absent;
      uint32_t words = put(values, index, monoid->input.bytes, pack, value);
      if (mark_bytes) {
        const uint64_t mark = make_mark(mark_bytes, present || !inside, index + (own >> 40));
        words += put(marks, index, mark_bytes, pack, mark);
      }
      witness += inside ? words : 0;
      if (present) {
        nodes[thread] = monoid_apply(monoid, nodes[thread], monoid_widen(monoid, value));
      }
    }
  }
  return climb_tree(monoid, nodes, witness);
}
