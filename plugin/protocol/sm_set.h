/* A set of multiprocessors, by their %smid values, which need not be contiguous. */
#ifndef PROTOCOL_SM_SET_H
#define PROTOCOL_SM_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SM_ID_LIMIT = 1024 };

struct sm_set {
  uint64_t words[SM_ID_LIMIT / 64];
};

static inline void sm_set_add(struct sm_set *set, unsigned sm) {
  set->words[sm / 64] |= UINT64_C(1) << (sm % 64);
}

static inline bool sm_set_has(const struct sm_set *set, unsigned sm) {
  return (set->words[sm / 64] >> (sm % 64)) & 1;
}

static inline unsigned sm_set_count(const struct sm_set *set) {
  unsigned count = 0;
  for (size_t i = 0; i < SM_ID_LIMIT / 64; i++) {
    count += (unsigned)__builtin_popcountll(set->words[i]);
  }
  return count;
}

static inline void sm_set_unite(struct sm_set *set, const struct sm_set *other) {
  for (size_t i = 0; i < SM_ID_LIMIT / 64; i++) {
    set->words[i] |= other->words[i];
  }
}

static inline void sm_set_intersect(struct sm_set *set, const struct sm_set *other) {
  for (size_t i = 0; i < SM_ID_LIMIT / 64; i++) {
    set->words[i] &= other->words[i];
  }
}

#endif
