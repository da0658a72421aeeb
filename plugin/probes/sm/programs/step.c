#include "probes/sm/programs/step.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "probes/sm/instructions/question.h"

/* In units of the last place. CUDA's manual promises these functions 2 or better. */
#define FUNCTION_ERROR 16

struct kind {
  const char *name;
  struct instruction row; /* it has no model unless it is an instruction's */
  double (*truth)(double x);
};

#define TRUTH(name, format, function, truth)                                                       \
  static double true_##name(double x) {                                                            \
    return truth;                                                                                  \
  }
STEP_FUNCTIONS(TRUTH)

#define OF_ROW(probe, id, form, ptx, reach, result, a, b, c, since, thousands, name, ...)          \
  {ptx, .row = {REACH_##reach, result, {a, b, c}, .model = model_##name}},
#define OF_PRODUCT(id, ptx, a, c)                                                                  \
  {"mma.sync.aligned." ptx, .row = {REACH_WARP, c, .operands = {a, a, c}}},
#define OF_FUNCTION(name, format, ...)                                                             \
  {#name, {REACH_LANE, format, .operands = {format}}, true_##name},
#define OF_OTHER(name, operand, result, text)                                                      \
  {text, .row = {STEP_##name == STEP_exchange || STEP_##name == STEP_matrix_load ? REACH_WARP      \
                                                                                 : REACH_LANE,     \
                 result, .operands = {operand}}},
static const struct kind kinds[STEP_COUNT] = {STEP_INSTRUCTIONS(OF_ROW) STEP_PRODUCTS(
    OF_PRODUCT) STEP_FUNCTIONS(OF_FUNCTION) STEP_OTHERS(OF_OTHER)};

static uint64_t value_at(const struct step_record *record, unsigned place, enum format format) {
  return (format >= B64 ? (uint64_t)record->high[place] << 32 : 0) | record->low[place];
}

enum format step_format(const struct step_record *record) {
  return kinds[record->step].row.result;
}

uint64_t step_result(const struct step_record *record) {
  return value_at(record, OPERANDS, step_format(record));
}

bool step_asks_the_same(const struct step_record *record, const struct step_record *other) {
  return record->step == other->step &&
         memcmp(record->low, other->low, OPERANDS * sizeof *record->low) == 0 &&
         memcmp(record->high, other->high, OPERANDS * sizeof *record->high) == 0;
}

bool step_crosses_lanes(const struct step_record *record) {
  return kinds[record->step].row.reach == REACH_WARP;
}

/* A format of 16 bits takes the low end of its word, whatever the rest holds. */
static void read_operands(const struct step_record *record, struct operands *operands) {
  operands->open = false;
  for (unsigned operand = 0; operand < OPERANDS; operand++) {
    const enum format format = kinds[record->step].row.operands[operand];
    operands->of[operand][0] = value_at(record, operand, format) &
                               low_bits(layouts[format].elements * layouts[format].bits);
  }
}

/* The host's sin(pi * x) is not 0 where it should be, so a sine's error may also be absolute. */
static bool function_is_right(const struct step_record *record, uint64_t operand,
                              uint64_t *expected) {
  const struct layout *layout = &layouts[step_format(record)];
  const double truth = kinds[record->step].truth(real_to_double(real_decode(layout, operand)));
  const bool wave = record->step == STEP_sinpi || record->step == STEP_cospi;
  const double size = wave ? 1 : fmax(fabs(truth), ldexp(1, 1 - layout_bias(layout)));
  const struct query query = {.output = layout,
                              .open = fabs(truth) > ldexp(1, layout_bias(layout)),
                              .truth = truth,
                              .slack = size * ldexp(FUNCTION_ERROR, -(int)layout->mantissa_bits)};
  *expected = real_encode(layout, real_of_double(truth), TO_NEAREST_EVEN, false);
  return model_allows(&query, *expected, step_result(record));
}

bool step_is_right(const struct step_record *record, uint64_t *expected) {
  const struct kind *kind = &kinds[record->step];
  struct operands operands;
  read_operands(record, &operands);
  if (kind->truth) {
    return function_is_right(record, operands.of[0][0], expected);
  }
  if (!kind->row.model || step_crosses_lanes(record)) {
    return true;
  }
  const struct modifiers modifiers = modifiers_of(kind->name);
  return question_allows(&kind->row, &modifiers, &operands, 0, step_result(record), expected);
}

void step_accuse(struct result *result, const struct step_record *record, unsigned row,
                 uint64_t expected) {
  const struct kind *kind = &kinds[record->step];
  struct question *question = &result->question;
  struct operands operands;
  read_operands(record, &operands);
  question_describe(kind->row.operands, &operands, 0, question->operands);
  const int digits = kind->row.result >= B64 ? 16 : 8;
  snprintf(question->expected, sizeof question->expected, "0x%0*" PRIx64, digits, expected);
  snprintf(question->got, sizeof question->got, "0x%0*" PRIx64, digits, step_result(record));
  question->step = row + 1;
  snprintf(result->instruction, sizeof result->instruction, "%s", kind->name);
}
