/* A sound device passes, whatever the size. */
#include "tests/gpu/suite.h"
#include "worker/probes/monoid_data.h"

#define BEYOND ((UINT64_C(1) << 31) + 1021)

static void expect_pass(const struct subject *subject, uint64_t elements, const char *case_name) {
  struct trial_options options = fresh_options(subject);
  options.sized = true;
  options.elements = elements;
  options.case_name = case_name;
  options.laps = 2;
  options.bytes = 0; /* l2_read then makes one pass */
  const struct result result = rig_run(subject->rig, subject->probe, &options);
  if (elements == BEYOND && result.outcome == OUTCOME_SKIPPED) {
    skip(); /* the card is too small */
  }
  assert_outcome(&result, OUTCOME_PASS);
}

void passes_at_its_own_sizes(void **state) {
  const struct subject *subject = subject_of(state);
  const struct probe_info *info = &probe_catalog[subject->probe];
  for (int light = 0; light < 2; light++) {
    const struct trial_options options = rig_options(subject->rig, ++*subject->seeds, light);
    const struct result result = rig_run(subject->rig, subject->probe, &options);
    assert_outcome(&result, OUTCOME_PASS);
    if (info->group == GROUP_SM) {
      assert_int_equal(sm_set_count(&result.seen_sms), subject->rig->device.sms);
    } else {
      assert_int_equal(result.bytes_per_second > 0,
                       info->bound != BOUND_NONE && !(light && info->bound == BOUND_LINK));
    }
  }
}

static void expect_at_edges(const struct subject *subject, const char *case_name) {
  /* Around a warp, and every size of block and of tile. */
  for (uint64_t size = 32; size <= 32768; size *= size == 32 ? 8 : 2) {
    for (uint64_t near = size - 1; near <= size + 1; near++) {
      expect_pass(subject, near, case_name);
    }
  }
  const uint64_t others[] = {0, 1, 2, 3, UINT64_C(113) * 256, 104729};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
    expect_pass(subject, others[i], case_name);
  }
}

/* On a CPU, each combination gets two sizes and only some get them all. */
void passes_at_the_edge_sizes(void **state) {
  const struct subject *subject = subject_of(state);
  if (subject->probe != PROBE_monoid) {
    expect_at_edges(subject, NULL);
    return;
  }
  for (unsigned number = 0; number < monoid_case_limit; number++) {
    struct monoid_case chosen;
    if (!monoid_case(number, &chosen)) {
      continue;
    }
    if (subject->simulated && number % 97 != 0) {
      expect_pass(subject, 0, chosen.name);
      expect_pass(subject, monoid_tile_entries(&chosen) + 257, chosen.name);
    } else {
      expect_at_edges(subject, chosen.name);
    }
  }
}

void passes_beyond_two_billion_elements(void **state) {
  const struct subject *subject = subject_of(state);
  if (subject->probe != PROBE_monoid) {
    expect_pass(subject, BEYOND, NULL);
    return;
  }
  for (unsigned number = 0; number < monoid_case_limit; number++) {
    struct monoid_case chosen;
    if (monoid_case(number, &chosen)) {
      expect_pass(subject, BEYOND, chosen.name);
    }
  }
}
