#include "tests/gpu/suite.h"

const struct subject *subject_of(void **state) {
  const struct subject *subject = *state;
  if (!subject->rig || !next_variant(subject, NULL)) {
    skip();
  }
  return subject;
}

const struct variant *next_variant(const struct subject *subject, const struct variant *previous) {
  const struct probe *probe = probes[subject->probe];
  struct rig *rig = subject->rig;
  for (const struct variant *variant = previous ? previous + 1 : probe->variants;
       variant < probe->variants + probe->count; variant++) {
    CUfunction function = NULL;
    assert_true(device_kernel(&rig->device, variant->kernel, &function, &rig->problem));
    if (function && rig->device.capability >= variant->since) {
      return variant;
    }
  }
  return NULL;
}

struct run_options fresh_options(const struct subject *subject) {
  return rig_options(subject->rig, ++*subject->seeds, false);
}

void assert_outcome(const struct result *result, enum outcome outcome) {
  if (result->outcome != outcome) {
    fail_msg("%s, %s, is %s at %llu elements, seed %llu: %s%s expected %s got %s",
             probe_catalog[result->probe].name, result->variant, outcome_names[result->outcome],
             (unsigned long long)result->elements, (unsigned long long)result->seed, result->text,
             result->case_name, result->expected, result->got);
  }
}

int run_suite(int argc, char **argv, bool simulated) {
  const probe_set sized = KNOWN_PROBES & ~probe_select("sm");
  const probe_set link = PROBE_BIT(PROBE_h2d) | PROBE_BIT(PROBE_d2h);
  const probe_set floating = PROBE_BIT(PROBE_sum_shuffle) | PROBE_BIT(PROBE_dot) |
                             PROBE_BIT(PROBE_monoid) | PROBE_BIT(PROBE_sm_fp32) |
                             PROBE_BIT(PROBE_sm_fp64) | PROBE_BIT(PROBE_sm_tensor) |
                             PROBE_BIT(PROBE_sm_special);
  /* tests/bench/defects/ shows what the dense variants catch. */
  const probe_set tapped = sized | floating | PROBE_BIT(PROBE_sm_int) | PROBE_BIT(PROBE_sm_shared);
  const probe_set programs = PROBE_BIT(PROBE_sm_programs);
#define BEHAVIOUR(function, probes) {#function, function, probes},
  const struct {
    const char *name;
    CMUnitTestFunction function;
    probe_set probes;
  } behaviours[] = {
      /* clang-format off */
      BEHAVIOUR(is_unsupported_only_where_the_card_lacks_something, KNOWN_PROBES)
      BEHAVIOUR(passes_at_its_own_sizes, KNOWN_PROBES)
      BEHAVIOUR(reaches_every_sm_with_each_variant_when_they_are_queued_together, KNOWN_PROBES & ~sized)
      BEHAVIOUR(passes_at_the_edge_sizes, sized)
      BEHAVIOUR(passes_beyond_two_billion_elements, simulated ? 0 : sized & ~link)
      BEHAVIOUR(reports_a_corrupted_input_word, KNOWN_PROBES & ~PROBE_BIT(PROBE_sm_mixed))
      BEHAVIOUR(reports_any_output_left_unwritten, KNOWN_PROBES)
      BEHAVIOUR(reports_a_nan, floating)
      BEHAVIOUR(reports_injected_flips, tapped)
      BEHAVIOUR(gives_every_warp_slot_work_of_its_own, programs)
      BEHAVIOUR(keeps_its_values_alive_and_its_steps_within_the_transcript, programs)
      BEHAVIOUR(lets_the_host_object_to_each_step_that_it_has_a_model_of, programs)
      /* clang-format on */
  };
  enum { MOST = sizeof behaviours / sizeof *behaviours * PROBE_COUNT };

  static struct rig rig;
  const bool present = rig_open(&rig, (simulated ? 64 : 36 << 10) * MEBIBYTE);
  printf("%s\n", present ? rig.gpu.name : rig.problem.text);
  if (simulated && !present) {
    return 1;
  }
  uint64_t seeds = 0;
  char names[MOST][2 * CASE_SIZE];
  struct subject subjects[MOST];
  struct CMUnitTest tests[MOST];
  size_t count = 0;
  for (size_t i = 0; i < MOST; i++) {
    const enum probe_id probe = i % PROBE_COUNT;
    if (behaviours[i / PROBE_COUNT].probes & PROBE_BIT(probe)) {
      snprintf(names[i], sizeof names[i], "%s_%s", probe_catalog[probe].name,
               behaviours[i / PROBE_COUNT].name);
      subjects[i] = (struct subject){present ? &rig : NULL, simulated, probe, &seeds};
      tests[count++] = (struct CMUnitTest){names[i], behaviours[i / PROBE_COUNT].function,
                                           .initial_state = &subjects[i]};
    }
  }
  if (argc > 1) {
    cmocka_set_test_filter(argv[1]);
  }
  const int failures = _cmocka_run_group_tests("probes", tests, count, NULL, NULL);
  device_leave(&rig.device);
  return failures != 0;
}
