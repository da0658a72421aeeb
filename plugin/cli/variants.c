#include "cli/variants.h"

#include <stdlib.h>
#include <string.h>

#include "core/config/text.h"

static struct variant_tally *tally_for(struct variants *variants, const struct result *result) {
  for (size_t i = 0; i < variants->count; i++) {
    struct variant_tally *tally = &variants->tallies[i];
    if (tally->probe == result->probe && strcmp(tally->name, result->variant) == 0) {
      return tally;
    }
  }
  struct variant_tally *tallies =
      reallocarray(variants->tallies, variants->count + 1, sizeof *tallies);
  if (!tallies) {
    return NULL;
  }
  variants->tallies = tallies;
  struct variant_tally *tally = &tallies[variants->count++];
  *tally = (struct variant_tally){result->probe, .on_request = result->on_request};
  TEXT_SET(tally->name, "%s", result->variant);
  return tally;
}

bool variants_take(struct variants *variants, const struct result *result) {
  struct variant_tally *tally = tally_for(variants, result);
  if (!tally) {
    return false;
  }
  bool wrong = result->outcome == OUTCOME_WRONG;
  if (!tally->wrong && (wrong || tally->outcome != OUTCOME_ERROR)) {
    tally->outcome = result->outcome;
    tally->operations_per_second = result->operations_per_second;
    TEXT_SET(tally->reason, "%s", result->outcome == OUTCOME_ERROR ? result->text : "");
  }
  tally->runs += wrong || result->outcome == OUTCOME_PASS;
  tally->wrong += wrong;
  return true;
}

size_t variants_of_probe(const struct variants *variants, enum probe_id probe) {
  size_t count = 0;
  for (size_t i = 0; i < variants->count; i++) {
    count += variants->tallies[i].probe == probe;
  }
  return count;
}

void variants_free(struct variants *variants) {
  free(variants->tallies);
  *variants = (struct variants){0};
}
