/* How each variant fared on one card. An exam keeps only the sum for each probe. */
#ifndef CLI_VARIANTS_H
#define CLI_VARIANTS_H

#include "protocol/result.h"

struct variant_tally {
  enum probe_id probe;
  char name[VARIANT_SIZE];
  bool on_request;
  enum outcome outcome; /* the latest, except that a wrong one or an error stays */
  char reason[TEXT_SIZE];
  double operations_per_second;
  uint64_t runs; /* that passed or were wrong */
  uint64_t wrong;
};

/* Starts zeroed, and owns its tallies, which are in order of first arrival. */
struct variants {
  struct variant_tally *tallies;
  size_t count;
};

/* False when memory runs out. */
bool variants_take(struct variants *variants, const struct result *result);

size_t variants_of_probe(const struct variants *variants, enum probe_id probe);

void variants_free(struct variants *variants);

#endif
