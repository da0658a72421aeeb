/* Draws each operand by itself. */
#include "probes/sm/instructions/draw.h"
#include "worker/runner/counts.h"

/* One element of a value, and the bits of it that a tile may flip. */
struct element {
  uint64_t bits;
  uint64_t flips;
};

/* What is the same for a whole segment of one operand. */
struct source {
  enum kind kind;
  unsigned operand;
  const struct layout *layout;
  uint64_t random;
};

/* The exponent of a sum of four uniform numbers, which is close to normal. Real values have longer
 * tails, so one in four is scaled by 2^-4 to 2^3. */
static int normal_exponent(struct draw *draw) {
  const uint64_t random = noise(draw);
  int sum = -2 * 65535;
  for (int i = 0; i < 4; i++) {
    sum += (int)(random >> 16 * i & 0xffff);
  }
  const int scale = random >> 16 & 3 ? 0 : (int)(random & 7) - 4;
  return 16 - __builtin_clz((unsigned)(sum < 0 ? -sum : sum) | 1) + scale;
}

static uint64_t special_magnitude(struct draw *draw, const struct layout *layout) {
  const unsigned digits = layout->mantissa_bits;
  const uint64_t top = low_bits(layout->exponent_bits) << digits;
  const uint64_t one = (uint64_t)layout_bias(layout) << digits;
  const uint64_t step = UINT64_C(1) << digits;
  const uint64_t fraction = noise(draw) & low_bits(digits);
  const uint64_t bit = one_bit(draw, digits);
  const uint64_t choices[] = {
      0,       0,          0,          top,       top,      top | low_bits(digits),
      top - 1, 1,          step - 1,   step,      fraction, one,
      one - 1, one + step, one - step, top | bit, bit,      one | fraction};
  return PICK(draw, choices);
}

/* The field of the exponent, and how many of its low bits a tile may flip. */
static int draw_exponent(struct draw *draw, const struct source *source, unsigned *free_bits) {
  const unsigned width = source->layout->exponent_bits;
  const int digits = (int)source->layout->mantissa_bits;
  const int bias = layout_bias(source->layout);
  switch (source->kind) {
  case UNIFORM:
    return bias - 1 - __builtin_clzll(noise(draw) | 1);
  case PLAIN: /* numbers under 1 would all round to the same integer */
    return bias + (draw->spec->operation == CONVERSION ? 4 : -1) -
           __builtin_clzll(noise(draw) | UINT64_C(1) << 56);
  case SCALED: {
    const int reach = width > 8 && one_in(draw, 2) ? 160 : 24;
    *free_bits = 2;
    return bias + between(draw, -reach, reach);
  }
  case LARGE:
  case SMALL: /* the middle two eighths are left to the other kinds */
    *free_bits = width - 3;
    return (source->kind == LARGE ? 5 << *free_bits : 0) + (int)below(draw, 3U << *free_bits);
  case ANY:
    *free_bits = width;
    return (int)below(draw, 1U << width);
  case UNDERFLOW:
    return source->operand == 2 ? 0 : bias / 2 + 1 - between(draw, 0, digits / 2 + 1);
  case OVERFLOW:
    return (source->operand == 2 ? 2 * bias : 3 * bias / 2 + 4) - between(draw, 0, 7);
  case TINY:
    *free_bits = 1;
    return between(draw, 0, 3);
  case SHORT:
    return bias - 2 + (int)below(draw, one_in(draw, 2) ? 8 : digits + 12);
  case WIDENED: /* weights and gradients are smaller than activations */
    return bias + normal_exponent(draw) - (source->random & 2 ? (int)(source->random >> 60) : 0);
  default:
    return bias + normal_exponent(draw);
  }
}

/* Significant bits of EXACT operands. Sums of 32 products then need 11 bits where the sum or the
 * operands are narrow, which fp16 and the 13 bits of some fp8 units hold; otherwise 19 or 45. */
static unsigned exact_bits(const struct draw *draw, unsigned operand) {
  const bool narrow = layout_of(draw, 0)->bits == 8 || layout_of(draw, 2)->bits == 16;
  return narrow ? (operand < 2 ? 3 : 8) : draw->spec->formats[0] == F64 ? 20 : 7;
}

/* The low bits of the mantissa that the narrower format lacks: fp32 in a double, bf16 or fp16 in a
 * float, and fp8 in those. */
static uint64_t lacking_bits(const struct source *source) {
  const unsigned digits = source->layout->mantissa_bits;
  const unsigned kept = digits > 23 ? 23 : digits <= 10 ? 3 : source->random % 3 ? 7 : 10;
  return source->kind == WIDENED && kept < digits ? low_bits(digits - kept) : 0;
}

static struct element draw_float(struct draw *draw, const struct source *source) {
  const struct layout *layout = source->layout;
  const enum kind kind = source->kind;
  const unsigned digits = layout->mantissa_bits;
  const unsigned padding = layout_padding(layout);
  const uint64_t sign = kind == UNIFORM || kind == PLAIN ? 0 : sign_of(layout);
  const uint64_t random = noise(draw);
  if (kind == EXACT) {
    const struct real whole = {.mantissa =
                                   1 + below(draw, low_bits(exact_bits(draw, source->operand)))};
    return (struct element){real_encode(layout, whole, TO_ZERO, false) | (random & sign), sign};
  }
  if (kind == SPECIAL || (kind == SPARSE && !one_in(draw, 4))) {
    const uint64_t magnitude =
        kind == SPECIAL || one_in(draw, 32) ? special_magnitude(draw, layout) : 0;
    return (struct element){magnitude << padding | (random & sign), sign};
  }
  unsigned free_bits = 0;
  const int drawn = draw_exponent(draw, source, &free_bits);
  const uint64_t exponent = drawn < 0 ? 0 : at_most(drawn, low_bits(layout->exponent_bits) - 1);
  const uint64_t zeros = kind == SHORT ? low_bits(below(draw, digits + 1)) : lacking_bits(source);
  const uint64_t magnitude =
      exponent * (low_bits(digits) + 1) + (random & low_bits(digits) & ~zeros);
  const uint64_t flips =
      kind == SHORT || kind == SPARSE ? 0 : low_bits(digits + free_bits) & ~zeros;
  return (struct element){magnitude << padding | (random & sign), flips << padding | sign};
}

static struct element draw_integer(struct draw *draw, const struct source *source) {
  const enum kind kind = source->kind;
  const unsigned bits = source->layout->bits;
  const uint64_t random = noise(draw);
  if (kind == SPECIAL || kind == SHORT || kind == SPARSE) {
    const uint64_t power = one_bit(draw, bits);
    const uint64_t top = sign_of(source->layout);
    const uint64_t specials[] = {0, 0, 1, 2, UINT64_MAX, top, top - 1, power, power - 1, -power};
    return (struct element){
        kind == SPECIAL || one_in(draw, 2) ? PICK(draw, specials) : random * power, 0};
  }
  /* At an end of the signed range. */
  if (kind == OVERFLOW || (kind == LARGE && source->random & 1)) {
    const uint64_t top = sign_of(source->layout);
    const uint64_t low = low_bits(bits / 2);
    return (struct element){(one_in(draw, 3) ? top : top - 1) ^ (random & low), low};
  }
  unsigned width = bits;
  if (kind == SCALED || kind == UNDERFLOW || kind == UNIFORM) {
    width = 1 + source->random % bits;
  } else if (kind == SMALL || kind == WIDENED || kind == TINY) {
    width = kind == TINY ? bits / 4 : bits / 2;
  }
  const uint64_t extension = kind != UNIFORM && one_in(draw, 3) ? ~low_bits(width) : 0;
  return (struct element){(random & low_bits(width)) | extension, low_bits(width)};
}

/* In most segments nearly all are the same, so that votes go both ways. */
static struct element draw_one_of_few(struct draw *draw, enum kind kind, unsigned index) {
  if (kind == NORMAL || (kind == PLAIN && draw->operands == 1)) {
    return (struct element){(uint64_t)between(draw, -4, 3), 3};
  }
  return (struct element){index % 13 == 0 ? 1 + below(draw, 3) : 0, 0};
}

static struct element draw_shift(struct draw *draw, enum kind kind) {
  const unsigned most = kind == ANY || kind == LARGE || kind == SPECIAL ? 127 : 31;
  return (struct element){below(draw, most + 1), kind == SPECIAL ? 0 : most};
}

void draw_unrelated(struct draw *draw, enum kind kind, unsigned operand, struct segment *segment) {
  const enum format format = draw->spec->formats[operand];
  const struct source source = {kind, operand, &layouts[format], noise(draw)};
  segment->own[operand] = 0;
  for (unsigned i = 0; i < draw->count; i++) {
    const struct element element = format == FEW                  ? draw_one_of_few(draw, kind, i)
                                   : format == SHIFT              ? draw_shift(draw, kind)
                                   : source.layout->exponent_bits ? draw_float(draw, &source)
                                                                  : draw_integer(draw, &source);
    segment->values[operand][i] = element.bits;
    segment->own[operand] |= element.flips;
  }
}
