/* Draws floating-point operands for the parts of a circuit that unrelated ones seldom reach: the
 * normaliser, the far ends of the aligning shifter, the sticky bit and the rounder's carry.
 *
 * A tile pairs each value with others than those it was drawn with. So a segment's exponents are
 * drawn for any of its values to go with any other, and most pairings are directed questions too.
 */
#include "probes/sm/instructions/draw.h"

/* A positive number. The exponent is biased, and may be out of range. */
struct number {
  int exponent;
  uint64_t fraction;
};

static uint64_t packed(const struct layout *layout, struct number x) {
  const int digits = (int)layout->mantissa_bits;
  const int most = 2 * layout_bias(layout);
  const uint64_t fraction = x.fraction & low_bits(digits);
  if (x.exponent > 0) {
    return (uint64_t)(x.exponent < most ? x.exponent : most) << digits | fraction;
  }
  return x.exponent > -digits ? (fraction | UINT64_C(1) << digits) >> (1 - x.exponent) : 0;
}

static uint64_t mantissa_of(const struct layout *layout, uint64_t fraction) {
  return (fraction & low_bits(layout->mantissa_bits)) | UINT64_C(1) << layout->mantissa_bits;
}

static uint64_t pattern(struct draw *draw, enum kind kind) {
  const unsigned digits = layout_of(draw, 0)->mantissa_bits;
  return kind == STICKY || (kind != RUNS && one_in(draw, 2)) ? few_bits(draw, digits)
                                                             : runs(draw, digits);
}

/* For a conversion: at a tie or a whole number of the result's last place, or one bit away. */
static struct number to_be_rounded(struct draw *draw, enum kind kind) {
  const struct layout *input = layout_of(draw, 0);
  const struct layout *output = &layouts[draw->spec->result];
  const int digits = (int)input->mantissa_bits;
  const int kept = (int)output->mantissa_bits;
  const int reach = layout_bias(output);
  int exponent; /* not biased */
  int cut = digits - kept;
  if (!output->exponent_bits || output == input) {
    exponent = between(draw, -2, kind == LOPSIDED ? (int)output->bits : digits);
    cut = digits - exponent;
  } else if (reach > layout_bias(input) && (kind == BOTTOM || kind == LOPSIDED)) {
    exponent = -layout_bias(input) - between(draw, 0, digits - 1);
  } else if (kind == BOTTOM) {
    exponent = -reach - between(draw, -1, kept + 1);
    cut += 1 - reach - exponent;
  } else {
    exponent = kind == LOPSIDED ? reach + between(draw, -1, 1) : between(draw, -4, 4);
  }
  return (struct number){layout_bias(input) + exponent, at_boundary(draw, digits, cut)};
}

/* Factors whose product has a pattern in its low half. */
static void solve_factors(struct draw *draw, struct number x[OPERANDS]) {
  const struct layout *layout = layout_of(draw, 0);
  const unsigned digits = layout->mantissa_bits;
  const uint64_t wanted = one_in(draw, 2) ? low_noise(draw, digits) : pattern(draw, SOLVED);
  for (unsigned tries = 0; tries < 8 && !(x[1].fraction >> digits & 1); tries++) {
    x[0].fraction = noise(draw) | 1;
    x[1].fraction = cofactor(wanted, mantissa_of(layout, x[0].fraction));
  }
}

/* An addend that is equal to the bits of the product that it faces, or their complement. */
static struct number facing(struct draw *draw, const struct number x[OPERANDS]) {
  const struct layout *layout = layout_of(draw, 0);
  const int digits = (int)layout->mantissa_bits;
  const unsigned __int128 product =
      (unsigned __int128)mantissa_of(layout, x[0].fraction) * mantissa_of(layout, x[1].fraction);
  const int level = digits + (int)(product >> (2 * digits + 1));
  if (one_in(draw, 4)) { /* the part that is rounded off, and one bit more */
    const struct real rest = {.exponent = -2 * digits, .mantissa = product & low_bits(level)};
    const uint64_t bits = real_encode(layout, rest, TO_ZERO, false);
    return (struct number){(int)(bits >> digits), bits ^ one_bit(draw, digits)};
  }
  const int shift = one_in(draw, 3) ? between(draw, 0, 2 * digits) : level;
  const uint64_t faced = (uint64_t)(product >> shift);
  const uint64_t choices[] = {faced, faced + 1, shift == level ? faced : ~faced};
  return (struct number){x[0].exponent + x[1].exponent - layout_bias(layout) + shift - digits,
                         PICK(draw, choices)};
}

/* Factors of `split` bits and of the rest, both odd, so that their product is one bit too long. */
static void draw_tie(struct draw *draw, unsigned split, struct number x[OPERANDS]) {
  const struct layout *layout = layout_of(draw, 0);
  const int digits = (int)layout->mantissa_bits;
  const int lift = layout_bias(layout) / 2 < digits ? layout_bias(layout) / 2 : digits;
  x[0].fraction = (noise(draw) | 1) << (digits - split);
  x[1].fraction = (noise(draw) | 1) << (split - 1);
  x[1].fraction <<= split < (unsigned)digits && one_in(draw, 2); /* for a product of 2 or more */
  x[0].exponent += between(draw, 0, lift);
  x[1].exponent += between(draw, 0, lift);
  x[2].exponent += between(draw, -2 * digits - 4, 0);
  x[2].fraction = few_bits(draw, digits);
}

/* The factors and the addend of a multiply-add. */
static void draw_terms(struct draw *draw, enum kind kind, unsigned split,
                       struct number x[OPERANDS]) {
  const struct layout *layout = layout_of(draw, 0);
  const int digits = (int)layout->mantissa_bits;
  const int bias = layout_bias(layout);
  for (unsigned i = 0; i < OPERANDS; i++) {
    x[i] = (struct number){bias, kind == SOLVED ? 0 : pattern(draw, kind)};
  }
  switch (kind) {
  case SOLVED:
    solve_factors(draw, x);
    x[2] = facing(draw, x);
    break;
  case BOTTOM:
    x[0].exponent = bias / 2 + 3 - between(draw, 0, digits / 2 + 2);
    x[1].exponent = bias / 2 + 1 - between(draw, 0, digits / 2 + 2);
    x[2].exponent = one_in(draw, 2) ? -digits : between(draw, -digits, 2);
    break;
  case LOPSIDED:
    x[0].exponent = -between(draw, 0, digits - 1);
    x[1].exponent = bias + between(draw, -4, 3 * digits);
    x[2].exponent = between(draw, -digits - 4, 2 * digits);
    break;
  case STREWN:
    x[0].exponent = one_in(draw, 2) ? between(draw, -digits, 1) : between(draw, 1, 2 * bias);
    x[1].exponent = between(draw, 1, 2 * bias);
    x[2].exponent = one_in(draw, 2) ? between(draw, -digits - 6, 2) : between(draw, 1, 2 * bias);
    break;
  case TIES:
    draw_tie(draw, split, x);
    break;
  case LEAST:
    for (unsigned i = 0; i < 2; i++) { /* the least bits more often, since they must meet */
      x[i].exponent = 1 - digits + (int)below(draw, 1 + below(draw, digits + digits / 2));
      x[i].fraction = one_in(draw, 4) ? x[i].fraction : 0;
    }
    x[2].exponent = one_in(draw, 2) ? between(draw, -digits - 4, 2) : between(draw, 1, 2 * bias);
    break;
  default:
    x[0].exponent += between(draw, -digits / 4, digits / 4);
    x[1].exponent += between(draw, -digits / 4, digits / 4);
    x[2].exponent += between(draw, -2 * digits, digits + 2);
  }
}

/* The same for the instruction's own operands. */
static void draw_question(struct draw *draw, enum kind kind, unsigned split,
                          struct number x[OPERANDS]) {
  const struct layout *layout = layout_of(draw, 0);
  const int digits = (int)layout->mantissa_bits;
  const int bias = layout_bias(layout);
  switch (draw->spec->operation) {
  case CONVERSION:
    for (unsigned i = 0; i < draw->operands; i++) {
      x[i] = to_be_rounded(draw, kind);
    }
    break;
  case PRODUCT:
    draw_terms(draw, kind, split, x);
    break;
  case QUOTIENT:
  case ROOT: { /* exact, or as near as the operand can get */
    const uint64_t result = mantissa_of(layout, pattern(draw, kind));
    x[1] = (struct number){bias, draw->operands == 1 ? result : pattern(draw, kind)};
    const struct real product = {.exponent = -2 * digits,
                                 .mantissa = (unsigned __int128)result *
                                             mantissa_of(layout, x[1].fraction)};
    const uint64_t bits = real_encode(layout, product, TO_NEAREST_EVEN, false);
    x[0] = (struct number){(int)(bits >> digits), bits};
    break;
  }
  default: {
    const int exponent = kind == BOTTOM ? 1 : bias;
    const int reach = kind == SOLVED ? 1 : digits + 3;
    for (unsigned i = 0; i < OPERANDS; i++) {
      x[i].exponent = exponent + between(draw, i ? -reach : -1, i ? reach : 0);
      x[i].fraction = pattern(draw, kind);
    }
  }
  }
}

/* A multiply-add cancels where its second factor is about 1. */
static void draw_near(struct draw *draw, struct segment *segment) {
  const struct layout *layout = layout_of(draw, 0);
  const unsigned digits = layout->mantissa_bits;
  const uint64_t base = (uint64_t)layout_bias(layout) << digits;
  for (unsigned operand = 0; operand < draw->operands; operand++) {
    for (unsigned i = 0; i < draw->count; i++) {
      segment->values[operand][i] = base ^ low_noise(draw, digits);
    }
  }
  segment->shared = low_bits(digits + 2);
}

void draw_related_floats(struct draw *draw, enum kind kind, struct segment *segment) {
  const struct layout *layout = layout_of(draw, 0);
  if (kind == NEAR) {
    draw_near(draw, segment);
  }
  const unsigned swap = draw->spec->operation <= PRODUCT && draw->operands > 1 && one_in(draw, 2);
  const unsigned split = 1 + below(draw, layout->mantissa_bits);
  for (unsigned i = 0; kind != NEAR && i < draw->count; i++) {
    struct number x[OPERANDS] = {0};
    draw_question(draw, kind, split, x);
    for (unsigned operand = 0; operand < draw->operands; operand++) {
      segment->values[operand][i] = packed(layout, x[operand < 2 ? operand ^ swap : operand]);
    }
  }
  for (unsigned operand = 0; operand < draw->operands; operand++) {
    const uint64_t signs = noise(draw);
    for (unsigned i = 0; i < draw->count; i++) {
      segment->values[operand][i] |= signs >> i & 1 ? sign_of(layout) : 0;
    }
    segment->own[operand] = sign_of(layout);
  }
  if ((kind == RUNS || kind == STICKY) && draw->spec->operation != CONVERSION) {
    segment->own[0] |= UINT64_C(3) << layout->mantissa_bits; /* other alignments */
  }
}
