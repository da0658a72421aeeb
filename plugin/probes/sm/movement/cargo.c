#include "probes/sm/movement/cargo.h"

#include <inttypes.h>

static void expect(struct run *run, uint32_t tile, uint64_t *answers) {
  struct manifest manifest = {.route = run->variant->detail, .tile = tile, .seed = run->seed};
  for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
    manifest.lanes[lane] = cargo_of(run->seed, tile, lane);
  }
  for (uint32_t i = 0; i < SCREEN_LANES * CARGO_WORDS; i++) {
    answers[i] = manifest.route->word(&manifest, i / CARGO_WORDS, i % CARGO_WORDS);
  }
}

/* A move has no operand but the word that is expected. */
static void describe(const struct run *run, struct question_place place, char *text) {
  (void)run;
  snprintf(text, TEXT_SIZE, "word %" PRIu32 " of lane %" PRIu32 " in tile %" PRIu32, place.number,
           place.lane, place.tile);
}

struct subject cargo_subject(const struct run *run) {
  const struct route *route = run->variant->detail;
  const double thousands = route->tiles * CARGO_WORDS / 1024.0;
  /* The sample reaches the second tile of the first group, which finds its memory used. */
  return (struct subject){.questions = CARGO_WORDS,
                          .result_words = 1,
                          .tiles = dense_tiles(run, thousands, CARGO_WORDS, false),
                          .sample_tiles = DENSE_GROUPS + 1,
                          .memory_bytes = (uint64_t)route->memory_bytes_per_sm * run->device->sms,
                          .expect = expect,
                          .describe = describe};
}

void cargo_plan(struct run *run) {
  dense_plan(run, cargo_subject(run), NULL);
}

/* The stock is an input, so that no SM's defect can reach what the others read. */
void cargo_plan_stock(struct run *run) {
  cargo_plan(run);
  struct dense *dense = run->state;
  const uint32_t last_tile = dense->args.first_tile + dense->launches * dense->args.tiles - 1;
  const uint32_t pages = at_most(last_tile / SCREEN_LANES + 1, STOCK_PAGES);
  dense->memory = run_input(run, sizeof(uint32_t) * STOCK_PAGE_WORDS * pages);
  uint32_t *word = dense->memory->host;
  for (uint32_t i = 0; i < pages * SCREEN_LANES; i++) {
    const struct cargo cargo = cargo_of(run->seed, 0, i);
    for (uint32_t number = 0; number < CARGO_WORDS; number++) {
      *word++ = cargo_word(cargo, number);
    }
  }
}

uint32_t cargo_stock_word(const struct manifest *manifest, uint32_t lane, uint32_t number) {
  const uint32_t words = manifest->route->bytes / 4;
  const uint32_t index = stock_index(manifest->tile, lane, number / words, words) + number % words;
  return cargo_word(cargo_of(manifest->seed, 0, index / CARGO_WORDS), index % CARGO_WORDS);
}
