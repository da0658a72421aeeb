#include "probes/sm/instructions/operands.h"

#include <string.h>

#include "probes/sm/instructions/draw.h"

/* The kinds of segments 1 to 31. Any few neighbours differ, for the variants that have few tiles.
 */
/* clang-format off */
static const enum kind scalar_kinds[SEGMENTS - 1] = {
    NORMAL, RUNS,     LARGE,     EQUAL_OPERANDS, SPECIAL,     SOME_WIDENED, SMALL,    NEAR,
    NORMAL, STICKY,   UNDERFLOW, LARGE,          MIXED,       NORMAL,       BOTTOM,   ANY,
    NORMAL, LOPSIDED, LARGE,     EQUAL_OPERANDS, ONE_SPECIAL, WIDENED,      SMALL,    SCALED,
    NORMAL, SOLVED,   OVERFLOW,  UNIFORM,        SMALL,       TIES,         LEAST};
static const enum kind matrix_kinds[SEGMENTS - 1] = {
    NORMAL, PAIRED, LARGE,   NORMAL, SPARSE,      UNIFORM, SMALL,     LEVEL,
    NORMAL, PAIRED, SCALED,  NORMAL, ONE_SPECIAL, LARGE,   UNDERFLOW, AGAINST,
    NORMAL, PAIRED, LARGE,   NORMAL, SPECIAL,     UNIFORM, SMALL,     LEVEL,
    NORMAL, SMALL,  SHORT,   NORMAL, ONE_SPECIAL, LARGE,   ANY};
/* A multiply-add of 16 bits: random operands soon reach what they can, so most are directed. */
static const enum kind narrow_kinds[SEGMENTS - 1] = {
    NORMAL, STREWN, LARGE,   LOPSIDED, SPECIAL,        STREWN, SMALL,  NEAR,
    NORMAL, STREWN, STICKY,  LEAST,    EQUAL_OPERANDS, STREWN, BOTTOM, RUNS,
    NORMAL, STREWN, SPECIAL, LOPSIDED, ONE_SPECIAL,    STREWN, SOLVED, OVERFLOW,
    RUNS,   STREWN, TIES,    LOPSIDED, SOLVED,         STREWN, LEAST};
/* clang-format on */

enum operation operation_of(const char *ptx) {
  static const struct {
    const char *start;
    enum operation operation;
  } names[] = {{"fma", PRODUCT},  {"mad", PRODUCT},  {"mul", PRODUCT},
               {"div", QUOTIENT}, {"rem", QUOTIENT}, {"sqrt", ROOT},
               {"rsqrt", ROOT},   {"lg2", ROOT},     {"cvt", CONVERSION}};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    if (strncmp(ptx, names[i].start, strlen(names[i].start)) == 0) {
      return names[i].operation;
    }
  }
  return SUM;
}

static unsigned operand_count(const struct operand_spec *spec) {
  return spec->formats[1] == NONE ? 1 : spec->formats[2] == NONE ? 2 : 3;
}

static bool is_wide(const struct operand_spec *spec) {
  return spec->formats[0] >= B64 || spec->formats[2] >= B64;
}

enum format operand_table_format(const struct operand_spec *spec, unsigned operand) {
  return spec->formats[operand - (spec->scrambled && operand == operand_count(spec))];
}

uint64_t operands_bytes(const struct operand_spec *spec) {
  return UINT64_C(16) * table_vector(is_wide(spec), operand_count(spec) + spec->scrambled);
}

/* The values of a segment that tiles reach. */
static unsigned values_in_reach(enum format format) {
  return (SEGMENT_STARTS - 1) * (format >= B64 ? 2 : 4) + TILE_SIDE;
}

/* A floating-point multiply-add has the most that only directed operands reach. Other instructions
 * get random operands in place of the kinds that would show them little. */
static enum kind suited_kind(const struct draw *draw, enum kind kind) {
  const enum operation operation = draw->spec->operation;
  const struct layout *layout = layout_of(draw, 0);
  const bool floats = layout->exponent_bits > 0;
  const bool multiplier = floats && operation == PRODUCT;
  const bool fused = multiplier && draw->operands == 3;
  const bool alone = draw->operands == 1 || operation == CONVERSION;
  switch (kind) {
  case TIES:
    return multiplier ? kind : UNDERFLOW;
  case LEAST:
    return fused ? kind : multiplier ? NORMAL : TINY;
  case LOPSIDED:
    return multiplier || (floats && operation == CONVERSION) ? kind : SCALED;
  case SOLVED:
    return (alone && operation != ROOT) || (multiplier && !fused) ? UNIFORM : kind;
  case BOTTOM:
    return operation == QUOTIENT || operation == ROOT || (alone && operation == SUM) ? SMALL : kind;
  case RUNS:
    return operation == CONVERSION || (alone && floats) ? NORMAL : kind;
  case WIDENED: /* jobs mostly widen to fp32 */
    return layout->bits == 32 || !floats ? kind : fused ? LOPSIDED : NORMAL;
  case SOME_WIDENED:
  case ONE_SPECIAL:
    return draw->operands == 1 ? NORMAL : kind;
  default:
    return kind;
  }
}

static enum kind own_kind(struct draw *draw, enum kind kind, bool chosen) {
  static const enum kind mixture[] = {NORMAL, NORMAL, UNIFORM, SCALED, LARGE, SMALL, TINY, SHORT};
  switch (kind) {
  case ONE_SPECIAL:
    return chosen ? SPECIAL : NORMAL;
  case SOME_WIDENED:
    return chosen || (draw->operands == 3 && one_in(draw, 2)) ? WIDENED : NORMAL;
  case MIXED:
    return PICK(draw, mixture);
  case EQUAL_OPERANDS:
    return NORMAL;
  default:
    return kind;
  }
}

/* Mostly the first two operands, as in a square; sometimes the third is one of them instead. */
static void make_equal(struct draw *draw, struct segment *segment) {
  const bool three_alike = draw->spec->formats[2] == draw->spec->formats[0];
  for (unsigned i = 0; i < draw->count; i++) {
    const unsigned copy = three_alike && one_in(draw, 4) ? 2 : 1;
    segment->values[copy][i] = segment->values[copy == 2 ? below(draw, 2) : 0][i];
  }
  segment->shared = segment->own[0];
  memset(segment->own, 0, (three_alike ? 3 : 2) * sizeof *segment->own);
}

static void draw_elements(struct draw *draw, enum kind kind, unsigned chosen,
                          struct segment *segment) {
  const enum format *formats = draw->spec->formats;
  if (kind >= PAIRED) {
    draw_cancelling(draw, kind, segment);
  } else if (kind >= NEAR) {
    (layouts[formats[0]].exponent_bits ? draw_related_floats : draw_related_integers)(draw, kind,
                                                                                      segment);
  }
  for (unsigned operand = 0; operand < draw->operands; operand++) {
    if (kind < NEAR || formats[operand] == SHIFT || formats[operand] == FEW) {
      draw_unrelated(draw, own_kind(draw, kind, operand == chosen), operand, segment);
    }
  }
  if (kind == EQUAL_OPERANDS && formats[1] == formats[0] && formats[0] != FEW) {
    make_equal(draw, segment);
  }
}

/* Masks for the last operand. One of a tile's 12 changes nothing. The others give a random value
 * other random bits, and change one bit of a directed value. */
static void draw_masks(struct draw *draw, enum kind kind, struct segment *segment) {
  const unsigned last = draw->operands - 1;
  const struct layout *layout = layout_of(draw, last);
  const unsigned digits = layout->exponent_bits ? layout->mantissa_bits : layout->bits;
  const uint64_t flips = segment->own[last] | segment->shared;
  for (unsigned i = 0; i < draw->count; i++) {
    segment->values[last + 1][i] = i % TILE_SIDE == 0 ? 0
                                   : kind > NEAR      ? one_bit(draw, digits)
                                                      : noise(draw) & flips;
  }
  segment->own[last + 1] = segment->own[last];
}

static void clear_signs(const struct draw *draw, struct segment *segment) {
  const uint64_t others = ~sign_of(layout_of(draw, 0));
  for (unsigned i = 0; i < draw->count; i++) {
    segment->values[0][i] &= others;
  }
  segment->own[0] &= others;
}

/* Adds bits to the value at an index, counted from the start of a vector. */
static void put(uint32_t *table, uint32_t vector, enum format format, unsigned index,
                uint64_t bits) {
  uint32_t *words = table + (size_t)4 * vector + (format >= B64 ? 2 * index : index);
  words[0] |= (uint32_t)bits;
  if (format >= B64) {
    words[1] |= (uint32_t)(bits >> 32);
  }
}

static uint64_t get(const uint32_t *table, uint32_t vector, enum format format, size_t index) {
  const uint32_t *words = table + (size_t)4 * vector;
  return format >= B64 ? (uint64_t)words[2 * index + 1] << 32 | words[2 * index] : words[index];
}

static void put_elements(uint32_t *table, const struct draw *draw, uint32_t number,
                         unsigned element, const struct segment *segment) {
  const bool wide = is_wide(draw->spec);
  for (unsigned operand = 0; operand < draw->operands + draw->spec->scrambled; operand++) {
    const enum format format = operand_table_format(draw->spec, operand);
    if (element >= layouts[format].elements) {
      continue;
    }
    const unsigned place = element * layouts[format].bits;
    const uint64_t bits = low_bits(layouts[format].bits);
    const uint32_t first = segment_vector(wide, operand, number);
    for (unsigned i = 0; i < values_in_reach(format); i++) {
      put(table, first, format, i, (segment->values[operand][i] & bits) << place);
    }
    const bool shares = operand < draw->operands && format == draw->spec->formats[0];
    const uint64_t shared = shares ? segment->shared : 0;
    const uint32_t flips = flips_vector(wide, operand, number);
    put(table, flips, format, 0,
        ((segment->own[operand] | (operand ? 0 : shared)) & bits) << place);
    put(table, flips, format, 1, ((operand ? shared : 0) & bits) << place);
  }
}

static void draw_segment(uint32_t *table, struct draw *draw, enum kind kind, uint32_t number) {
  const unsigned chosen = below(draw, draw->operands);
  struct segment segment;
  for (unsigned element = 0; element < layout_of(draw, 0)->elements; element++) {
    /* The products of a row must be of one size in all the elements of a word. */
    if (element == 0 || kind < LEVEL) {
      memset(&segment, 0, sizeof segment);
      draw_elements(draw, kind, chosen, &segment);
    }
    if (draw->spec->operation == ROOT && kind != SPECIAL && kind != ANY) {
      clear_signs(draw, &segment);
    }
    if (draw->spec->scrambled) {
      draw_masks(draw, kind, &segment);
    }
    put_elements(table, draw, number, element, &segment);
  }
}

/* The kinds turn with the seed, so that the sample, and a variant of few tiles, meet them all. */
void operands_draw(void *table, const struct operand_spec *spec, uint64_t seed) {
  const bool matrix = spec->operation == MATRIX;
  const bool narrow = spec->operation == PRODUCT && layouts[spec->formats[2]].bits == 16;
  const enum kind *kinds = matrix ? matrix_kinds : narrow ? narrow_kinds : scalar_kinds;
  const bool all_wide = spec->formats[0] >= B64 && spec->formats[1] != SHIFT;
  struct draw draw = {spec, operand_count(spec), values_in_reach(all_wide ? B64 : B32),
                      mix64(seed)};
  const unsigned turn = below(&draw, SEGMENTS - 1);
  memset(table, 0, operands_bytes(spec));
  draw_segment(table, &draw, matrix ? EXACT : PLAIN, 0);
  for (uint32_t number = 1; number < SEGMENTS; number++) {
    draw_segment(table, &draw, suited_kind(&draw, kinds[(number + turn) % (SEGMENTS - 1)]), number);
  }
}

void operand_values(const void *table, const struct operand_spec *spec, uint64_t seed,
                    uint32_t tile, uint32_t lane, uint32_t operand, uint64_t values[TILE_SIDE]) {
  const enum format format = operand_table_format(spec, operand);
  if (format == NONE) {
    memset(values, 0, TILE_SIDE * sizeof *values);
    return;
  }
  const uint32_t segment = tile_segment(tile);
  const uint32_t flips = flips_vector(is_wide(spec), operand, segment);
  const uint32_t first =
      segment_vector(is_wide(spec), operand, segment) + operand_start(tile, lane, operand);
  const uint64_t mask = (operand_mask(seed, tile, lane, operand) & get(table, flips, format, 0)) ^
                        (operand_mask(seed, tile, lane, 0) & get(table, flips, format, 1));
  for (size_t i = 0; i < TILE_SIDE; i++) {
    values[i] = mask ^ get(table, first, format, i);
  }
}
