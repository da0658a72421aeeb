/* Runs that are queued together, as in a light cycle, where one launch starts as another ends. */
#include <string.h>

#include "kernels/sm/frame/screen.h"
#include "tests/gpu/suite.h"
#include "worker/runner/runner.h"

enum { EXAMS = 4 };

/* A run that counted as over with a part of a report still on its way would be judged wrong. */
static void expect_every_part_awaited(const struct run *run) {
  static const size_t parts[][2] = {{offsetof(struct sm_report, digest), 8},
                                    {offsetof(struct sm_report, cycles), 8},
                                    {offsetof(struct sm_report, sm), 4},
                                    {offsetof(struct sm_report, last_sm), 4},
                                    {offsetof(struct sm_report, sample), 4}};
  const struct buffer *pinned_last = run->buffers;
  while (pinned_last->place != PLACE_HOST) {
    pinned_last = pinned_last->next;
  }
  struct sm_report *reports = pinned_last->host;
  assert_int_equal(pinned_last->bytes, run->device->sms * sizeof *reports);
  struct sm_report *report = &reports[run->seed % run->device->sms];
  const struct sm_report whole = *report;
  assert_true(run->variant->has_reported(run));
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
    memset((char *)report + parts[i][0], 0xff, parts[i][1]);
    assert_false(run->variant->has_reported(run));
    *report = whole;
  }
}

void reaches_every_sm_with_each_variant_when_they_are_queued_together(void **state) {
  const struct subject *subject = subject_of(state);
  struct device *device = &subject->rig->device;
  struct run *runs = test_calloc(probes_variant_count(), sizeof *runs);
  for (int exam = 0; exam < (subject->simulated ? 1 : EXAMS); exam++) {
    const struct run_options options = rig_options(subject->rig, ++*subject->seeds, true);
    const size_t count = probes_start(runs, device, PROBE_BIT(subject->probe), "", &options);
    assert_true(runner_run(&(struct runner){.window = LIGHT_WINDOW}, runs, count));
    for (struct run *run = runs; run < runs + count; run++) {
      if (run->result.outcome != OUTCOME_UNSUPPORTED) {
        assert_outcome(&run->result, OUTCOME_PASS);
        assert_int_equal(sm_set_count(&run->result.seen_sms), device->sms);
      }
      if (run->result.outcome == OUTCOME_PASS && run->variant->has_reported) {
        expect_every_part_awaited(run);
      }
      run_free(run);
    }
  }
  test_free(runs);
}
