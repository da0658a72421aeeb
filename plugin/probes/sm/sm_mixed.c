/* sm_mixed: tiles of attention and normalisation. They use approximations, so the SMs vote. */
#include <inttypes.h>

#include "kernels/sm/mixed.h"
#include "probes/probes.h"
#include "probes/sm/dense.h"

enum { TILES = 512 };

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

/* clang-format off */
DEFINE_PROBE(sm_mixed,
  {"attention", "sm_mixed_attention", DENSE(plan_attention), .since = 80, .seen_on = 90},
  {"attention_wgmma", "sm_mixed_attention_wgmma", DENSE(plan_attention), .since = 90, .seen_on = 90},
  {"normalisation", "sm_mixed_normalisation", DENSE(plan_normalisation), .since = 80, .seen_on = 90});
/* clang-format on */
