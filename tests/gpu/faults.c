/* Every check can fail. */
#include <string.h>

#include "kernels/screen.h"
#include "tests/gpu/suite.h"
#include "tests/gpu/watch.h"

/* Ahead of the first call that does not make the input, changes word 1 of the first array, which is
 * the upper half of a double. A kernel of the screen has only its seed for input. */
struct corruption {
  const struct subject *subject;
  uint32_t flip;
  uint32_t smear;
  bool done;
};

static bool corrupt(struct call call, void *context) {
  struct corruption *corruption = context;
  const enum probe_id probe = corruption->subject->probe;
  const bool makes_input = strncmp(call.name, "fill_", 5) == 0 ||
                           (probe == PROBE_monoid && strcmp(call.name, "copy_words") == 0);
  const bool consumes = call.args ? !makes_input : call.pinned && probe == PROBE_d2h;
  if (corruption->done || !consumes) {
    return true;
  }
  corruption->done = true;
  if (call.args && probe_catalog[probe].group == GROUP_SM) {
    ((struct screen_args *)call.args)->seed ^= corruption->flip;
    return true;
  }
  const struct cuda_api *cuda = watch_driver();
  const CUdeviceptr address = corruption->subject->rig->device.arena + 4;
  uint32_t word = 0;
  assert_int_equal(cuda->cuMemcpyDtoHAsync(&word, address, sizeof word, NULL), CUDA_SUCCESS);
  assert_int_equal(cuda->cuStreamSynchronize(NULL), CUDA_SUCCESS);
  word = (word ^ corruption->flip) | corruption->smear;
  assert_int_equal(cuda->cuMemcpyHtoDAsync(address, &word, sizeof word, NULL), CUDA_SUCCESS);
  return true;
}

static struct result run_watched(const struct subject *subject, const struct trial_options *options,
                                 bool (*before)(struct call, void *), void *context) {
  watch_start(&subject->rig->device, (struct watcher){.before = before, .context = context});
  const struct result result = rig_run(subject->rig, subject->probe, options);
  watch_stop();
  return result;
}

static void assert_wrong(const struct result *result) {
  assert_outcome(result, OUTCOME_WRONG);
  assert_string_not_equal(result->expected, result->got);
  assert_true(result->case_name[0] && result->differing_bits);
  assert_true(result->bytes_per_second == 0 && result->operations_per_second == 0);
}

void reports_a_corrupted_input_word(void **state) {
  const struct subject *subject = subject_of(state);
  const probe_set patterns = PROBE_BIT(PROBE_mem_write) | PROBE_BIT(PROBE_mem_copy) |
                             PROBE_BIT(PROBE_h2d) | PROBE_BIT(PROBE_d2h);
  const unsigned bits[] = {0, 13, 31};
  for (size_t i = 0; i < sizeof bits / sizeof *bits; i++) {
    struct corruption corruption = {subject, .flip = 1U << bits[i]};
    const struct trial_options options = fresh_options(subject);
    const struct result result = run_watched(subject, &options, corrupt, &corruption);
    assert_wrong(&result);
    if (patterns & PROBE_BIT(subject->probe)) {
      assert_true(result.has_offset);
      assert_int_equal(result.offset, 4 + bits[i] / 8);
      assert_int_equal(result.differing_bits, corruption.flip);
    }
  }
}

static bool drop_one(struct call call, void *context) {
  int *calls_before_it = context;
  return !(call.args || call.pinned) || (*calls_before_it)-- != 0;
}

/* Each launch and each timed transfer in turn, so also: every lap is verified. */
void reports_any_output_left_unwritten(void **state) {
  const struct subject *subject = subject_of(state);
  for (int dropped = 0;; dropped++) {
    int countdown = dropped;
    struct trial_options options = fresh_options(subject);
    options.case_name = "max_i16_i32 bitmap partials";
    const struct result result = run_watched(subject, &options, drop_one, &countdown);
    if (countdown >= 0) {
      assert_outcome(&result, OUTCOME_PASS);
      assert_int_not_equal(dropped, 0);
      return;
    }
    assert_wrong(&result);
  }
}

static struct result run_with(const struct subject *subject, struct fault *fault) {
  struct trial_options options = fresh_options(subject);
  options.fault = fault;
  options.light = probe_catalog[subject->probe].group == GROUP_SM;
  const struct result result = rig_run(subject->rig, subject->probe, &options);
  assert_true(fault->fired);
  return result;
}

void reports_a_nan(void **state) {
  const struct subject *subject = subject_of(state);
  if (probe_catalog[subject->probe].group == GROUP_SM) {
    /* The first steps of these probes are the loop's own; then come operands and a result. */
    struct trial_options light = rig_options(subject->rig, 0, true);
    const uint32_t steps = rig_count_steps(subject->rig, subject->probe, light, 1, 7);
    for (uint32_t step = 0; step < steps && step < 140; step++) {
      struct fault nan = {.sm = 1, .thread = 7, .step = step, .bit = 32, .smear = UINT32_MAX};
      const struct result result = run_with(subject, &nan);
      assert_wrong(&result);
    }
    return;
  }
  const char *cases[] = {"min_f32_f32 full swap", "max_f64_f64 sparse partials",
                         "plus_f32_f64 full atomic", "times_f32_f32 full partials"};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    struct corruption corruption = {subject, .smear = UINT32_MAX};
    struct trial_options options = fresh_options(subject);
    options.case_name = cases[i];
    const struct result result = run_watched(subject, &options, corrupt, &corruption);
    assert_wrong(&result);
  }
}

/* The screen must catch any flip and name the SM. For the others, one in the first values that a
 * thread handles shows that their taps work; tests/bench/campaign.c measures their rates. */
void reports_injected_flips(void **state) {
  const struct subject *subject = subject_of(state);
  if (probe_catalog[subject->probe].group != GROUP_SM) {
    struct fault fault = {.sm = 0, .bit = 62};
    const struct result result = run_with(subject, &fault);
    assert_wrong(&result);
    return;
  }
  uint64_t random = subject->probe;
  for (int i = 0; i < 16; i++) {
    struct fault fault = {.sm = next_random(&random) % 3, .thread = next_random(&random) % 512};
    fault.bit = (uint32_t)next_random(&random);
    fault.step = next_random(&random) % rig_count_steps(subject->rig, subject->probe,
                                                        rig_options(subject->rig, 0, true),
                                                        fault.sm, fault.thread);
    const struct result result = run_with(subject, &fault);
    assert_wrong(&result);
    assert_int_equal(sm_set_count(&result.bad_sms), 1);
    assert_true(sm_set_has(&result.bad_sms, fault.sm));
  }
}
