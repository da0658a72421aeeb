/* What the files that draw operands share. Each fills one segment (kernels/sm/instructions/
 * operands.h) with one element of each value; operands.c packs the elements into the table.
 *
 * C leaves the order of a call's arguments and of an operator's operands open. So no expression
 * draws twice, and a seed gives the same operands under every compiler. */
#ifndef PROBES_SM_INSTRUCTIONS_DRAW_H
#define PROBES_SM_INSTRUCTIONS_DRAW_H

#include "probes/sm/instructions/operands.h"

/* What a segment holds. For integers, "large" and "small" count significant bits. */
enum kind {
  /* Each operand by itself. */
  NORMAL,    /* normally distributed, as weights and activations are */
  UNIFORM,   /* between 0 and 1 */
  PLAIN,     /* positive and of moderate size, so that PTX fixes every bit of every result */
  SCALED,    /* by up to 2^24 either way; doubles by 2^160, past the range of a float */
  LARGE,     /* the top three eighths of the exponents */
  SMALL,     /* the bottom three */
  ANY,       /* any bits */
  UNDERFLOW, /* products are subnormal, and so is the addend */
  OVERFLOW,  /* products are near the largest number, as is the addend */
  TINY,      /* subnormal, or nearly */
  SPECIAL,   /* zeros, infinities, NaN, the ends of the range, ones */
  SHORT,     /* few mantissa bits: integers, exact results and ties in rounding */
  WIDENED,   /* NORMAL or a little smaller, and widened from a narrower format */
  SPARSE,    /* zeros, with some NORMAL and a rare SPECIAL */
  EXACT,     /* integers so small that no sum of a matrix product rounds */

  /* Operands of different kinds in one question. */
  ONE_SPECIAL,  /* one operand is SPECIAL, and the others NORMAL */
  SOME_WIDENED, /* one or two are WIDENED, and the others NORMAL */
  MIXED,        /* each has a kind of its own */

  /* Related operands, with random bits. */
  EQUAL_OPERANDS, /* NORMAL, and the same in two operands */
  NEAR,           /* the same down to some bit */

  /* Directed operands, whose bits are patterns. */
  RUNS,     /* runs of ones and zeros at every alignment, for long carries */
  STICKY,   /* a bit or two at every alignment, so that one bit decides how a result rounds */
  TIES,     /* products halfway between two numbers, and an addend of a bit or two far below */
  BOTTOM,   /* either, with results rounded at every place of a subnormal number */
  LOPSIDED, /* either, with one operand subnormal and the result not */
  LEAST,    /* subnormal factors of a bit or two, whose product is all sticky bit */
  STREWN,   /* either, with unrelated exponents, of which many are at the bottom of the range */
  SOLVED,   /* random bits whose product has a pattern, and an addend that cancels what it faces */

  /* Sums of a matrix product that cancel. */
  PAIRED,  /* each product has its negative, or nearly, among the others */
  LEVEL,   /* all products are nearly one size, and half are negative */
  AGAINST, /* all are nearly the same, and the addend is the negative of their sum */
};

enum { SEGMENT_VALUES = 4 * NARROW_SEGMENT_VECTORS }; /* at most */

struct segment {
  uint64_t values[OPERANDS][SEGMENT_VALUES];
  uint64_t own[OPERANDS]; /* the bits that a tile flips in each operand by itself */
  uint64_t shared;        /* and in all alike */
};

struct draw {
  const struct operand_spec *spec;
  unsigned operands; /* that the instruction has */
  unsigned count;    /* of values of each, in a segment */
  uint64_t state;
};

static inline uint64_t noise(struct draw *draw) {
  return next_random(&draw->state);
}

static inline unsigned below(struct draw *draw, unsigned limit) {
  return (unsigned)((noise(draw) >> 32) * limit >> 32);
}

static inline int between(struct draw *draw, int least, int most) {
  return least + (int)below(draw, (unsigned)(most - least + 1));
}

static inline bool one_in(struct draw *draw, unsigned count) {
  return below(draw, count) == 0;
}

static inline uint64_t one_bit(struct draw *draw, unsigned bits) {
  return UINT64_C(1) << below(draw, bits);
}

/* Random bits under a random place. */
static inline uint64_t low_noise(struct draw *draw, unsigned bits) {
  const uint64_t mask = low_bits(below(draw, bits + 1));
  return noise(draw) & mask;
}

#define PICK(draw, choices) (choices)[below(draw, sizeof(choices) / sizeof *(choices))]

static inline const struct layout *layout_of(const struct draw *draw, unsigned operand) {
  return &layouts[draw->spec->formats[operand]];
}

static inline uint64_t sign_of(const struct layout *layout) {
  return UINT64_C(1) << (layout->bits - 1);
}

/* patterns.c: so many bits with at most two set; with runs of ones or zeros; and a head of noise or
 * ones above a tail of `cut` bits that is at or next to a boundary of rounding. */
uint64_t few_bits(struct draw *draw, unsigned bits);
uint64_t runs(struct draw *draw, unsigned bits);
uint64_t at_boundary(struct draw *draw, unsigned bits, int cut);
/* The b for which an odd a gives a * b = product, modulo 2^64. */
uint64_t cofactor(uint64_t product, uint64_t a);

/* One operand, of a kind up to EXACT. */
void draw_unrelated(struct draw *draw, enum kind kind, unsigned operand, struct segment *segment);
/* All operands, of a kind from NEAR to SOLVED. */
void draw_related_floats(struct draw *draw, enum kind kind, struct segment *segment);
void draw_related_integers(struct draw *draw, enum kind kind, struct segment *segment);
/* The same from PAIRED on. */
void draw_cancelling(struct draw *draw, enum kind kind, struct segment *segment);

#endif
