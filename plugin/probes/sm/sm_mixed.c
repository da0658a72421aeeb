/* sm_mixed: several units at once. Each variant uses approximations, so the SMs vote. */
#include <inttypes.h>

#include "kernels/sm/matrix/mixed.h"
#include "probes/probes.h"
#include "probes/sm/frame/dense.h"
#include "probes/sm/instructions/operands.h"

enum { TILES = 220, ENSEMBLE_THOUSANDS = 20 };

/* Exponents lean towards 1, as those of normally distributed values do. */
static void draw_table(struct run *run, void *table) {
  uint16_t *values = table;
  uint64_t state = run->seed;
  for (size_t i = 0; i < LAYER_TABLE_BYTES / sizeof *values; i++) {
    const uint64_t random = next_random(&state);
    const unsigned exponent = 128 - (random >> 16 & 1) - __builtin_ctzll(random >> 17 | 0x100);
    values[i] = (random & 0x807f) | exponent << 7;
  }
}

static void describe(const struct run *run, struct question_place place, char *text) {
  (void)run;
  snprintf(text, TEXT_SIZE, "intermediate result %" PRIu32 " of lane %" PRIu32 " in tile %" PRIu32,
           place.number, place.lane, place.tile);
}

static struct subject layer(unsigned words) {
  return (struct subject){
      .questions = words, .result_words = 1, .tiles = TILES, .describe = describe};
}

static void plan_attention(struct run *run) {
  struct subject subject = layer(ATTENTION_WORDS);
  subject.table_bytes = LAYER_TABLE_BYTES;
  subject.make_table = draw_table;
  dense_plan(run, subject, NULL);
}

static void plan_normalisation(struct run *run) {
  dense_plan(run, layer(NORMALISATION_WORDS), NULL);
}

static const struct operand_spec ensemble_operands = {PRODUCT, F32, .formats = {F32, F32, F32}};

static void draw_operands(struct run *run, void *table) {
  operands_draw(table, &ensemble_operands, run->seed);
}

static void describe_step(const struct run *run, struct question_place place, char *text) {
#define MEANING(name, meaning) meaning,
  static const char *const meanings[ENSEMBLE_STEP_WORDS] = {ENSEMBLE_RESULTS(MEANING)};
  const struct dense *dense = run->state;
  int length = snprintf(text, TEXT_SIZE, "%s", meanings[place.number % ENSEMBLE_STEP_WORDS]);
  for (unsigned operand = 0; operand < OPERANDS; operand++) {
    uint64_t values[TILE_SIDE];
    operand_values(dense->table->host, &ensemble_operands, run->seed, place.tile, place.lane,
                   operand, values);
    length += snprintf(text + length, TEXT_SIZE - length, "; %c 0x%08" PRIx64, 'a' + operand,
                       values[question_value(place.number / ENSEMBLE_STEP_WORDS, operand)]);
  }
}

static void plan_ensemble(struct run *run) {
  const struct subject subject = {
      .questions = TILE_QUESTIONS * ENSEMBLE_STEP_WORDS,
      .result_words = 1,
      .tiles = dense_tiles(run, ENSEMBLE_THOUSANDS, TILE_QUESTIONS, false),
      .table_bytes = operands_bytes(&ensemble_operands),
      .make_table = draw_operands,
      .describe = describe_step,
  };
  dense_plan(run, subject, NULL);
}

/* clang-format off */
#define MIXED(name, its_plan, ...) {#name, "sm_mixed_" #name, DENSE(its_plan), .seen_on = 90, __VA_ARGS__}
DEFINE_PROBE(sm_mixed,
  MIXED(attention, plan_attention, .since = 80, .revision = 2),
  MIXED(attention_wgmma, plan_attention, .since = 90, .revision = 2),
  MIXED(normalisation, plan_normalisation, .since = 80, .revision = 2),
  MIXED(ensemble, plan_ensemble, .since = 80, .revision = 3));
/* clang-format on */
