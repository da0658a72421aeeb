/* The combinations that the monoid probe rotates through, and the host's arithmetic for them.
 * Values travel as bits, in the low end of 64. */
#ifndef PROBES_REDUCTIONS_MONOID_CASES_H
#define PROBES_REDUCTIONS_MONOID_CASES_H

#include "kernels/reductions/monoid.h"
#include "protocol/result.h"

/* Spelled as in kernels/reductions/monoid.h, whose table they expand. */
enum monoid_operator { OP_plus, OP_times, OP_min, OP_max, OP_band, OP_bor, OP_bxor };
enum monoid_kind { KIND_SIGNED, KIND_UNSIGNED, KIND_FLOAT, KIND_BOOLEAN, KIND_GAUSSIAN };

struct monoid_type {
  enum monoid_kind kind;
  unsigned bytes;
};

struct monoid {
  const char *name; /* "plus_i8_i32" */
  enum monoid_operator operation;
  struct monoid_type input;
  struct monoid_type result;
};

struct monoid_layout {
  const char *name;
  const char *kernel;
  unsigned mark_bytes; /* 0 where there are no marks */
  bool gaps;           /* some entries are absent or deleted */
};

struct monoid_case {
  const struct monoid *monoid;
  const struct monoid_layout *layout;
  enum monoid_combine combine;
  char name[CASE_SIZE]; /* "plus_i8_i32 bitmap atomic" */
};

extern const unsigned monoid_case_limit;

/* For `number` under the limit. False where the operator has no built-in atomic to combine with. */
bool monoid_case(unsigned number, struct monoid_case *found);

uint64_t monoid_identity(const struct monoid *monoid);
uint64_t monoid_widen(const struct monoid *monoid, uint64_t input);
uint64_t monoid_apply(const struct monoid *monoid, uint64_t a, uint64_t b);

/* The bits of a float of this type. */
uint64_t monoid_float(struct monoid_type type, double value);

static inline uint64_t monoid_mask(struct monoid_type type) {
  return type.bytes < 8 ? (UINT64_C(1) << 8 * type.bytes) - 1 : UINT64_MAX;
}

/* The type's extremes; infinities for floats. */
uint64_t monoid_highest(struct monoid_type type);
uint64_t monoid_lowest(struct monoid_type type);

#endif
