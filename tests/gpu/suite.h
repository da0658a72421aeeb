/* Tests of the probes themselves, each run for every probe: on a real GPU by test_real, and on a
 * simulated one by test_simulated. In the probe peer, the card is its own partner. */
#ifndef TESTS_GPU_SUITE_H
#define TESTS_GPU_SUITE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/gpu/rig.h"

struct subject {
  struct rig *rig; /* NULL without a GPU */
  bool simulated;
  enum probe_id probe;
  uint64_t *seeds; /* counts up, so that no run finds its own data left in memory */
};

/* The state of a test; skips it if there is no GPU, or the GPU can run no variant of the probe. */
const struct subject *subject_of(void **state);

/* The next variant after `previous`, or the first after NULL, that the card can run; then NULL. */
const struct variant *next_variant(const struct subject *subject, const struct variant *previous);
#define EACH_VARIANT(variant, subject)                                                             \
  for (const struct variant *variant = NULL; (variant = next_variant(subject, variant));)

struct run_options fresh_options(const struct subject *subject);
void assert_outcome(const struct result *result, enum outcome outcome);

/* sizes.c */
void is_unsupported_only_where_the_card_lacks_something(void **state);
void passes_at_its_own_sizes(void **state);
void passes_at_the_edge_sizes(void **state);
void passes_beyond_two_billion_elements(void **state);

/* queueing.c */
void reaches_every_sm_with_each_variant_when_they_are_queued_together(void **state);

/* faults.c */
void reports_a_corrupted_input_word(void **state);
void reports_any_output_left_unwritten(void **state);
void reports_a_nan(void **state);
void reports_injected_flips(void **state);

/* programs.c */
void gives_every_warp_slot_work_of_its_own(void **state);
void keeps_its_values_alive_and_its_steps_within_the_transcript(void **state);
void lets_the_host_object_to_each_step_that_it_has_a_model_of(void **state);

/* The program's argument, if any, is a pattern for the names of the tests to run. */
int run_suite(int argc, char **argv, bool simulated);

#endif
