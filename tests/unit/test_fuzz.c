/* Seeded mutations of the files in corpus/. `make fuzz` searches further, with libFuzzer. */
#include "tests/unit/fixtures.h"

#include "tests/unit/fuzz_targets.h"

enum { ROUNDS = 20000, INPUT_MAX = 8192 };

static size_t mutate(char *text, size_t length, uint64_t *seed) {
  static const char *const tokens[] = {"0",    "-1",    "1e308",   "9223372036854775807",
                                       "\"",   ":",     ",",       "[",
                                       "]",    "{",     "}",       "\n",
                                       " ",    "- ",    "*a",      "&a ",
                                       "<<: ", "~",     "\\u0000", "\\n",
                                       "\xff", "---\n", "%",       "."};
  char piece[CASE_SIZE] = "";
  size_t at = random_below(seed, length + 1);
  size_t cut = random_below(seed, 2) * random_below(seed, 8);
  uint64_t kind = random_below(seed, 4);
  if (kind == 0) {
    TEXT_SET(piece, "%s", tokens[random_below(seed, sizeof tokens / sizeof *tokens)]);
  } else if (kind == 1) {
    TEXT_SET(piece, "%.*s", (int)random_below(seed, 40), text + random_below(seed, length + 1));
  } else if (kind == 2) {
    piece[0] = (char)random_below(seed, 256);
  }
  cut = at + cut > length ? length - at : cut;
  size_t added = strlen(piece);
  memmove(text + at + added, text + at + cut, length - at - cut + 1);
  for (size_t i = 0; i < added; i++) {
    text[at + i] = piece[i];
  }
  return length - cut + added;
}

static void fuzz(const char *path, bool (*target)(const char *, size_t)) {
  char *original = read_source(path);
  assert_true(target(original, strlen(original)));
  uint64_t seed = 5;
  int accepted = 0;
  for (int round = 0; round < ROUNDS; round++) {
    char text[INPUT_MAX];
    text_set(text, INPUT_MAX / 2, "%s", original);
    size_t length = strlen(text);
    for (uint64_t edits = 1 + random_below(&seed, 3); edits > 0; edits--) {
      length = mutate(text, length, &seed);
    }
    accepted += target(text, length);
  }
  /* Mutations that were all refused, or all harmless, would have tested little. */
  assert_in_range(accepted, ROUNDS / 100, ROUNDS - ROUNDS / 100);
  free(original);
}

TEST(the_yaml_walker_survives_mutation) {
  fuzz("tests/unit/corpus/settings.yaml", fuzz_config);
}

TEST(the_record_reader_survives_mutation) {
  fuzz("tests/unit/corpus/result.json", fuzz_record);
  fuzz("tests/unit/corpus/properties.json", fuzz_record);
}

TEST(the_state_reader_survives_mutation) {
  fuzz("tests/unit/corpus/state.json", fuzz_state);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_yaml_walker_survives_mutation),
      cmocka_unit_test(the_record_reader_survives_mutation),
      cmocka_unit_test(the_state_reader_survives_mutation),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
