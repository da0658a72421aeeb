#include "tests/unit/fixtures.h"

#include <errno.h>

#define PLAN "{\"plan\":{}}\n"
#define START(probe) "{\"start\":\"" #probe "\"}\n"
#define RESULT(probe, outcome)                                                                     \
  START(probe) "{\"result\":{\"probe\":\"" #probe "\",\"outcome\":\"" #outcome "\"}}\n"
#define PROBLEM(kind) "{\"problem\":{\"kind\":\"" #kind "\",\"text\":\"cause\"}}\n"
#define END "{\"stopped\":false}\n"
#define STOPPED "{\"stopped\":true}\n"
#define BOTH_PASS PLAN RESULT(dot, pass) RESULT(h2d, pass)

static struct exam task_from(enum task task, const char *lines, enum ending ending, bool instance) {
  struct exam exam = {0};
  for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
    struct record record;
    exam_take(&exam, record_parse(lines, (size_t)(end - lines), &record) ? &record : NULL);
  }
  struct request request = {task, .probes = PROBE_BIT(PROBE_dot) | PROBE_BIT(PROBE_h2d)};
  TEXT_SET(request.gpu.parent_uuid, "%s", instance ? UUID_A : "");
  exam_conclude(&exam, &request,
                &(struct worker_end){ending, ENOENT, .timeout = 30, .program = "worker"});
  return exam;
}

static struct exam exam_from(const char *lines, enum ending ending, bool instance) {
  return task_from(TASK_EXAM, lines, ending, instance);
}

TEST(a_hang_in_a_soak_hides_an_earlier_pass_of_its_probe_and_no_wrong_result) {
  struct exam exam = task_from(TASK_SOAK, BOTH_PASS START(dot), ENDING_TIMED_OUT, false);
  assert_int_equal(exam.results[PROBE_dot].outcome, OUTCOME_TIMEOUT);
  assert_int_equal(exam.results[PROBE_h2d].outcome, OUTCOME_PASS);
  exam = task_from(TASK_SOAK, PLAN RESULT(dot, wrong) START(dot), ENDING_TIMED_OUT, false);
  assert_int_equal(exam.results[PROBE_dot].outcome, OUTCOME_WRONG);
}

TEST(each_way_that_a_worker_can_end_has_its_conclusion) {
  static const struct {
    const char *lines;
    enum ending ending;
    enum attempt attempt;
    enum fault fault;
    const char *reason;
  } cases[] = {
      {BOTH_PASS END, ENDING_EXITED, ATTEMPT_PASSED, FAULT_NONE, ""},
      {BOTH_PASS END, ENDING_TIMED_OUT, ATTEMPT_PASSED, FAULT_NONE, ""},
      {RESULT(dot, pass) RESULT(h2d, unsupported) END, ENDING_EXITED, ATTEMPT_PASSED, FAULT_NONE,
       ""},
      {RESULT(dot, wrong) RESULT(h2d, pass) END, ENDING_EXITED, ATTEMPT_FAILED, FAULT_NONE, ""},
      {RESULT(dot, wrong) STOPPED, ENDING_STOPPED, ATTEMPT_FAILED, FAULT_NONE, ""},
      {PLAN START(dot), ENDING_TIMED_OUT, ATTEMPT_FAILED, FAULT_HUNG, "hung in dot"},
      {PLAN STOPPED, ENDING_TIMED_OUT, ATTEMPT_FAILED, FAULT_HUNG, "within 30s"},
      {"", ENDING_TIMED_OUT, ATTEMPT_FAILED, FAULT_HUNG, "persistence mode"},
      {"", ENDING_FOREIGN, ATTEMPT_ERROR, FAULT_NONE, "another release"},
      {BOTH_PASS "{\"end\":{}}\n", ENDING_EXITED, ATTEMPT_ERROR, FAULT_NONE, "no record"},
      {PROBLEM(reset) END, ENDING_EXITED, ATTEMPT_FAILED, FAULT_DEVICE, "needs a reset"},
      {PROBLEM(unanswered) END, ENDING_EXITED, ATTEMPT_ERROR, FAULT_NONE, "cause"},
      {"", ENDING_BLOCKED, ATTEMPT_FAILED, FAULT_HUNG, "cannot be killed"},
      {PLAN START(h2d), ENDING_EXITED, ATTEMPT_FAILED, FAULT_CRASHED, "crashed in h2d"},
      {BOTH_PASS, ENDING_EXITED, ATTEMPT_FAILED, FAULT_CRASHED, "outside any probe"},
      {PROBLEM(fault) PROBLEM(error) END, ENDING_EXITED, ATTEMPT_FAILED, FAULT_DEVICE, "cause"},
      {PROBLEM(lost) END, ENDING_EXITED, ATTEMPT_FAILED, FAULT_LOST, "cause"},
      {PROBLEM(absent) END, ENDING_EXITED, ATTEMPT_FAILED, FAULT_LOST, "cause"},
      {PROBLEM(skip) END, ENDING_EXITED, ATTEMPT_SKIPPED, FAULT_NONE, "cause"},
      {RESULT(dot, skipped) RESULT(h2d, unsupported) END, ENDING_EXITED, ATTEMPT_SKIPPED,
       FAULT_NONE, ""},
      {PROBLEM(driver_missing) END, ENDING_EXITED, ATTEMPT_ERROR, FAULT_NONE, "cause"},
      {BOTH_PASS PROBLEM(error) END, ENDING_EXITED, ATTEMPT_ERROR, FAULT_NONE, "cause"},
      {RESULT(dot, pass) RESULT(h2d, error) END, ENDING_EXITED, ATTEMPT_ERROR, FAULT_NONE, "h2d"},
      {RESULT(dot, pass) END, ENDING_EXITED, ATTEMPT_ERROR, FAULT_NONE, "sent no result"},
      {BOTH_PASS "noise\n" END, ENDING_EXITED, ATTEMPT_ERROR, FAULT_NONE, "no record"},
      {"", ENDING_EXITED, ATTEMPT_ERROR, FAULT_NONE, "without an answer"},
      {"", ENDING_UNSTARTED, ATTEMPT_ERROR, FAULT_NONE, "cannot start worker: No such file"},
      {RESULT(dot, pass) STOPPED, ENDING_EXITED, ATTEMPT_NONE, FAULT_NONE, "stopped"},
      {PLAN START(dot), ENDING_STOPPED, ATTEMPT_NONE, FAULT_NONE, "stopped"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    struct exam exam = exam_from(cases[i].lines, cases[i].ending, false);
    if (exam.attempt != cases[i].attempt || exam.fault != cases[i].fault) {
      fail_msg("case %zu gave attempt %d and fault %d", i, exam.attempt, exam.fault);
    }
    assert_contains(exam.reason, cases[i].reason);
  }
}

TEST(a_hang_is_charged_to_its_probe_and_earlier_results_survive) {
  struct exam exam = exam_from(RESULT(dot, pass) START(h2d), ENDING_TIMED_OUT, false);
  assert_int_equal(exam.results[PROBE_dot].outcome, OUTCOME_PASS);
  assert_int_equal(exam.results[PROBE_h2d].outcome, OUTCOME_TIMEOUT);
  exam = exam_from(START(dot), ENDING_EXITED, false);
  assert_int_equal(exam.results[PROBE_dot].outcome, OUTCOME_ERROR);
  assert_int_equal(exam.results[PROBE_h2d].outcome, OUTCOME_SKIPPED);
}

TEST(a_mig_instance_that_has_gone_is_not_lost) {
  struct exam exam = exam_from(PROBLEM(absent) END, ENDING_EXITED, true);
  assert_int_equal(exam.attempt, ATTEMPT_SKIPPED);
}

TEST(a_later_pass_does_not_hide_a_wrong_result) {
  struct exam exam = exam_from(RESULT(dot, wrong) BOTH_PASS END, ENDING_EXITED, false);
  assert_int_equal(exam.results[PROBE_dot].outcome, OUTCOME_WRONG);
  assert_int_equal(exam.completed[PROBE_dot], 2);
  assert_int_equal(exam.wrong[PROBE_dot], 1);
}

TEST(a_job_that_came_or_went_during_the_exam_makes_it_busy) {
  assert_true(
      exam_from(PLAN "{\"plan\":{\"busy\":true}}\n" PLAN END, ENDING_EXITED, false).plan.busy);
}

TEST(coverage_counts_the_sms_that_reported_in_every_probe) {
  struct exam exam = exam_from(
      "{\"properties\":{\"sms\":4}}\n"
      "{\"result\":{\"probe\":\"sm_int\",\"outcome\":\"pass\",\"seen_sms\":[0,1,2,70]}}\n"
      "{\"result\":{\"probe\":\"sm_fp32\",\"outcome\":\"pass\",\"seen_sms\":[0,2,70]}}\n" RESULT(
          sm_tensor, unsupported) END,
      ENDING_EXITED, false);
  struct sm_set seen;
  assert_true(exam_coverage(&exam, &seen) == 75);
  assert_false(sm_set_has(&seen, 1));
}

#define VARIANT(name, outcome, rest)                                                               \
  "{\"result\":{\"probe\":\"dot\",\"seconds\":1,\"variant\":\"" #name "\",\"outcome\":\"" #outcome \
  "\"," rest "}}\n"
#define MORE "\"more\":true"
#define LAST "\"more\":false"

TEST(variants_add_up_to_one_run_of_their_probe) {
  struct exam exam = exam_from(
      VARIANT(a, unsupported, MORE) VARIANT(b, pass, MORE ",\"seen_sms\":[0,1,2]")
          VARIANT(c, pass, MORE ",\"seen_sms\":[1,2,3],\"operations_per_second\":7,\"speed\":2")
              VARIANT(d, pass, LAST ",\"seen_sms\":[1,2],\"operations_per_second\":9,\"speed\":3")
                  RESULT(h2d, pass) END,
      ENDING_EXITED, false);
  const struct result *sum = &exam.results[PROBE_dot];
  assert_int_equal(exam.attempt, ATTEMPT_PASSED);
  assert_int_equal(exam.completed[PROBE_dot], 1);
  assert_true(sum->seconds == 4 && sum->operations_per_second == 7);
  assert_int_equal(sum->seen_sms.words[0], 6);
  assert_int_equal(exam.reading_count, 2);
}

TEST(the_first_wrong_variant_is_the_evidence_and_its_rerun_amends_it) {
  struct exam exam = exam_from(
      VARIANT(a, error, MORE) VARIANT(b, wrong, MORE ",\"bad_sms\":[1],\"rerun_failed\":true")
          VARIANT(c, wrong, MORE ",\"bad_sms\":[2]") VARIANT(d, pass, LAST)
              RESULT(h2d, pass) "{\"rerun\":{\"probe\":\"dot\",\"variant\":\"b\",\"outcome\":"
                                "\"wrong\",\"repeatable\":true,"
                                "\"question\":{\"operands\":\"1, 2\"}}}\n" END,
      ENDING_EXITED, false);
  const struct result *sum = &exam.results[PROBE_dot];
  assert_true(exam.completed[PROBE_dot] == 1 && exam.wrong[PROBE_dot] == 1);
  assert_string_equal(sum->variant, "b");
  assert_int_equal(sum->bad_sms.words[0], 6);
  assert_true(sum->repeatable && !sum->rerun_failed);
  assert_string_equal(sum->question.operands, "1, 2");
}

TEST(a_run_that_is_cut_short_is_no_pass_but_keeps_a_wrong_variant) {
  struct exam exam = exam_from(START(dot) VARIANT(a, pass, MORE), ENDING_TIMED_OUT, false);
  assert_int_equal(exam.results[PROBE_dot].outcome, OUTCOME_TIMEOUT);
  exam = exam_from(VARIANT(a, pass, MORE) RESULT(h2d, pass) END, ENDING_EXITED, false);
  assert_int_equal(exam.attempt, ATTEMPT_ERROR);
  exam = exam_from(VARIANT(a, wrong, MORE) STOPPED, ENDING_STOPPED, false);
  assert_int_equal(exam.wrong[PROBE_dot], 1);
}

TEST(a_variant_in_error_is_no_fault_and_lets_an_old_fault_end) {
  struct exam exam = exam_from(VARIANT(a, error, MORE) VARIANT(b, pass, LAST) RESULT(h2d, pass) END,
                               ENDING_EXITED, false);
  assert_int_equal(exam.attempt, ATTEMPT_ERROR);
  struct card card = card_new();
  card.account.fault = FAULT_HUNG;
  card_take(&card, &exam, 1001);
  assert_int_equal(card.account.fault, FAULT_NONE);
}

TEST(more_timed_variants_than_there_is_room_for_is_an_error) {
  struct exam exam = {0};
  for (int i = 0; i <= TIMED_VARIANTS_MAX; i++) {
    struct record record = {RECORD_RESULT, .result = {PROBE_dot, .speed = 1}};
    TEXT_SET(record.result.variant, "%d", i);
    exam_take(&exam, &record);
  }
  exam_take(&exam, &(struct record){.kind = RECORD_END});
  exam_conclude(&exam, &(struct request){.task = TASK_EXAM}, &(struct worker_end){0});
  assert_contains(exam.reason, "TIMED_VARIANTS_MAX");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_way_that_a_worker_can_end_has_its_conclusion),
      cmocka_unit_test(a_hang_is_charged_to_its_probe_and_earlier_results_survive),
      cmocka_unit_test(a_hang_in_a_soak_hides_an_earlier_pass_of_its_probe_and_no_wrong_result),
      cmocka_unit_test(a_mig_instance_that_has_gone_is_not_lost),
      cmocka_unit_test(a_later_pass_does_not_hide_a_wrong_result),
      cmocka_unit_test(a_job_that_came_or_went_during_the_exam_makes_it_busy),
      cmocka_unit_test(coverage_counts_the_sms_that_reported_in_every_probe),
      cmocka_unit_test(variants_add_up_to_one_run_of_their_probe),
      cmocka_unit_test(the_first_wrong_variant_is_the_evidence_and_its_rerun_amends_it),
      cmocka_unit_test(a_run_that_is_cut_short_is_no_pass_but_keeps_a_wrong_variant),
      cmocka_unit_test(a_variant_in_error_is_no_fault_and_lets_an_old_fault_end),
      cmocka_unit_test(more_timed_variants_than_there_is_room_for_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
