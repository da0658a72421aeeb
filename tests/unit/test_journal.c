#include <sys/stat.h>
#include <unistd.h>

#include "core/state/events.h"
#include "core/state/format.h"
#include "core/state/job_log.h"
#include "core/state/journal.h"
#include "protocol/fields.h"
#include "tests/unit/fixtures.h"

static void add(json_t *events, double time, const char *kind, const char *key, const char *value) {
  json_t *more = json_pack("[{sfssssss}]", "time", time, "kind", kind, "message", "", key, value);
  journal_add(events, more);
  json_decref(more);
}

static size_t count_before(const json_t *events, double time) {
  size_t count = 0;
  for (size_t i = 0; i < json_array_size(events); i++) {
    count += json_number_value(json_object_get(json_array_get(events, i), "time")) < time;
  }
  return count;
}

static const char *const sorts[][3] = {
    {"wrong", "probe", "sm_int"},    {"wrong", "wrong_results", ""}, {"hang", "condition", "hung"},
    {"clear", "released", "sm_int"}, {"xid", "class", "hardware"},   {"clear", "user", "root"},
    {"health", "health", "ok"},      {"xid", "class", "application"}};
enum { GRAVE_SORTS = 5, SORTS = sizeof sorts / sizeof *sorts };

TEST(no_flood_pushes_out_the_first_failures_and_the_journal_stays_bounded) {
  json_t *events = json_array();
  for (int i = 0; i < GRAVE_SORTS; i++) {
    add(events, i, sorts[i][0], sorts[i][1], sorts[i][2]);
  }
  uint64_t seed = 1;
  for (int time = 100; time < 1300; time++) {
    const char *const *sort = sorts[random_below(&seed, SORTS)];
    add(events, time, sort[0], sort[1], sort[2]);
    assert_int_equal(count_before(events, time), json_array_size(events) - 1);
  }
  assert_int_equal(count_before(events, 100), GRAVE_SORTS);
  assert_int_equal(json_array_size(events), 546);
  json_decref(events);
}

TEST(routine_entries_push_out_no_failure) {
  json_t *events = json_array();
  for (int time = 0; time < 90; time++) {
    add(events, time, "fault", "condition", "lost");
  }
  for (int time = 100; time < 1000; time++) {
    const char *const *sort = sorts[GRAVE_SORTS + time % (SORTS - GRAVE_SORTS)];
    add(events, time, sort[0], sort[1], sort[2]);
  }
  assert_int_equal(count_before(events, 100), 90);
  json_decref(events);
}

TEST(a_journal_cut_at_any_byte_keeps_every_whole_entry) {
  struct directory directory = {.path = "."};
  struct card card = card_new();
  for (int time = 1; time <= 3; time++) {
    events_add_clear(&card, "root", "two\nlines }", time);
  }
  assert_true(journal_write(&directory, -1, &card));
  size_t size = 0;
  char *text = file_read(UUID_A JOURNAL, 1 << 20, &size);
  size_t lines = 4;
  for (size_t length = size; length-- > 0;) {
    struct journal read;
    assert_int_equal(truncate(UUID_A JOURNAL, (off_t)length), 0);
    assert_true(journal_read(&directory, UUID_A, &read, true));
    assert_int_equal(json_array_size(read.events), lines ? lines - 1 : 0);
    assert_int_equal(read.card != NULL, lines > 0);
    journal_free(&read);
    lines -= text[length] == '\n';
  }
  assert_int_equal(lines, 0);
  free(text);
  card_release(&card);
}

static ino_t write_wrong(struct card *card, const struct evidence *evidence, bool amends) {
  struct stat status;
  events_add_wrong(card, evidence, amends);
  assert_true(journal_write(&(struct directory){.path = "."}, -1, card));
  assert_int_equal(stat(UUID_A JOURNAL, &status), 0);
  return status.st_ino;
}

TEST(the_heading_follows_evidence_that_grows_while_its_event_stays_the_same) {
  struct card card = card_new();
  struct evidence evidence = {.time = 1, .result = {.outcome = OUTCOME_WRONG, .seconds = 1}};
  ino_t written = write_wrong(&card, &evidence, false);
  assert_int_equal(write_wrong(&card, &evidence, true), written);
  evidence.result.seconds = 2;
  write_wrong(&card, &evidence, true);

  struct journal read;
  struct account heading;
  assert_true(journal_read(&(struct directory){.path = "."}, UUID_A, &read, true));
  assert_int_equal(json_array_size(read.events), 1);
  assert_true(heading_decode(read.card, UUID_A, &heading));
  assert_true(heading.latch.evidence[0].result.seconds == 2);
  journal_free(&read);
  card_release(&card);
}

static void look(json_t *log, struct job job, bool passed, unsigned failure) {
  static struct exam exam;
  exam.jobs[0] = job;
  exam.job_count = 1;
  static struct card card;
  card.account.failures = (struct failures){failure, .failing = failure > 0};
  card.storage.failure_began = failure && !job_log_window(log, failure);
  job_log_look(&card, &exam, passed, 1000);
  job_log_take(log, json_array_get(card.storage.looks, 0));
  card_release(&card);
}

static json_t *jobs_of(json_t *log, unsigned failure) {
  return json_object_get(job_log_window(log, failure), "jobs");
}

TEST(a_pid_that_is_given_out_again_is_another_job) {
  json_t *log = json_object();
  look(log, (struct job){7, "python", "100", ""}, true, 0);
  look(log, (struct job){7, "python", "101", ""}, false, 1);
  look(log, (struct job){7, "python", "101", ""}, true, 1);
  assert_int_equal(json_array_size(jobs_of(log, 1)), 2);
  json_decref(log);
}

TEST(a_full_window_says_so_and_keeps_a_process_of_every_slurm_job) {
  json_t *log = json_object();
  for (unsigned pid = 1; pid <= WINDOW_JOBS_MAX + 5; pid++) {
    look(log, (struct job){pid, "step", "100", ""}, false, 0);
  }
  look(log, (struct job){9000, "train", "101", ""}, false, 1);
  assert_true(json_is_true(json_object_get(job_log_window(log, 1), "incomplete")));
  assert_int_equal(json_array_size(jobs_of(log, 1)), WINDOW_JOBS_MAX);
  const json_t *last = json_array_get(jobs_of(log, 1), WINDOW_JOBS_MAX - 1);
  assert_string_equal(json_text_at(last, "slurm_job"), "101");
  json_decref(log);
}

TEST(the_job_at_the_failure_is_the_last_to_leave_a_full_window) {
  json_t *log = json_object();
  for (unsigned pid = 1; pid <= WINDOW_JOBS_MAX + 20; pid++) {
    struct job job = {.pid = pid};
    TEXT_SET(job.slurm_job, "%u", pid);
    look(log, job, false, pid >= WINDOW_JOBS_MAX + 10);
  }
  const json_t *last = json_array_get(jobs_of(log, 1), WINDOW_JOBS_MAX - 1);
  assert_string_equal(json_text_at(last, "slurm_job"), "510");
  assert_true(json_flag_at(last, "at_failure"));
  json_decref(log);
}

TEST(only_the_latest_failures_keep_their_jobs) {
  json_t *log = json_object();
  for (unsigned failure = 1; failure <= FAILURE_WINDOWS_MAX + 1; failure++) {
    look(log, (struct job){.pid = failure}, false, failure);
  }
  assert_null(job_log_window(log, 1));
  assert_non_null(job_log_window(log, 2));
  json_decref(log);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_flood_pushes_out_the_first_failures_and_the_journal_stays_bounded),
      cmocka_unit_test(routine_entries_push_out_no_failure),
      SCRATCH_TEST(a_journal_cut_at_any_byte_keeps_every_whole_entry),
      SCRATCH_TEST(the_heading_follows_evidence_that_grows_while_its_event_stays_the_same),
      cmocka_unit_test(a_pid_that_is_given_out_again_is_another_job),
      cmocka_unit_test(a_full_window_says_so_and_keeps_a_process_of_every_slurm_job),
      cmocka_unit_test(the_job_at_the_failure_is_the_last_to_leave_a_full_window),
      cmocka_unit_test(only_the_latest_failures_keep_their_jobs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
