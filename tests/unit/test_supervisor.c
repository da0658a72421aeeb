#include "tests/unit/fixtures.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "core/cycle/process.h"
#include "core/cycle/supervisor.h"
#include "protocol/clock.h"

#define SAY_START "echo '{\"start\":\"dot\"}'\n"
#define SAY_END "echo '{\"stopped\":false}'\n"

/* Holds the supervisor up just after a spawn until this file exists, as a loaded machine may. */
static const char *awaited_after_spawn;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(posix_spawn) __real_posix_spawn, __wrap_posix_spawn;

int __wrap_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const arguments[],
                       char *const environment[]) {
  int error = __real_posix_spawn(pid, path, actions, attributes, arguments, environment);
  while (!error && awaited_after_spawn && access(awaited_after_spawn, F_OK) != 0) {
    usleep(1000);
  }
  awaited_after_spawn = NULL;
  return error;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

struct tally {
  int records;
  int garbled;
  int endings;
  bool stop_at_first_record;
};

static void on_record(void *context, struct worker_call *worker, const struct record *record) {
  (void)worker;
  struct tally *tally = context;
  ++*(record ? &tally->records : &tally->garbled);
}

static void on_end(void *context, struct worker_call *worker) {
  (void)worker;
  ((struct tally *)context)->endings++;
}

static bool should_stop(void *context) {
  const struct tally *tally = context;
  return tally->stop_at_first_record && tally->records > 0;
}

static enum ending run_under(struct supervisor *supervisor, double timeout) {
  struct worker_call worker = {{TASK_EXAM, .gpu.uuid = UUID_A}, .timeout = timeout};
  supervisor_run(supervisor, &worker, 1,
                 &(struct worker_listener){supervisor->context, on_record, on_end});
  return worker.end.ending;
}

static enum ending run(const char *script, double timeout, struct tally *tally) {
  write_worker(script);
  struct supervisor supervisor = {"./worker", -1, should_stop, tally, NULL};
  enum ending ending = run_under(&supervisor, timeout);
  assert_null(supervisor.stragglers);
  assert_int_equal(tally->endings, 1);
  return ending;
}

TEST(records_arrive_whole_however_they_are_cut_and_noise_is_told_apart) {
  struct tally tally = {0};
  assert_int_equal(run("printf '{\"start\"'; sleep 0.1; echo ':\"dot\"}'\n"
                       "head -c 200000 /dev/zero; echo; echo noise\n" SAY_END,
                       60, &tally),
                   ENDING_EXITED);
  assert_int_equal(tally.records, 2);
  assert_int_equal(tally.garbled, 2);
}

TEST(a_late_worker_is_asked_before_it_is_killed) {
  struct tally tally = {0};
  assert_int_equal(run("read -r nothing\n" SAY_END, 0.1, &tally), ENDING_TIMED_OUT);
  assert_int_equal(tally.records, 1);
}

TEST(a_worker_that_floods_its_pipe_and_ignores_the_request_is_killed) {
  struct tally tally = {0};
  assert_int_equal(run("exec cat /dev/zero", 0.1, &tally), ENDING_TIMED_OUT);
}

TEST(the_caller_can_stop_a_worker_before_its_deadline) {
  struct tally tally = {.stop_at_first_record = true};
  assert_int_equal(run(SAY_START "read -r nothing", 3600, &tally), ENDING_STOPPED);
}

TEST(more_workers_than_one_turn_serves_are_all_heard) {
  enum { WORKERS = 100 };
  write_worker(SAY_START "sleep 0.2\n" SAY_END);
  static struct worker_call workers[WORKERS];
  for (size_t i = 0; i < WORKERS; i++) {
    workers[i] = (struct worker_call){{TASK_EXAM, .gpu.uuid = UUID_A}, .timeout = 3600};
  }
  struct tally tally = {0};
  struct supervisor supervisor = {"./worker", -1, should_stop, &tally, NULL};
  supervisor_run(&supervisor, workers, WORKERS,
                 &(struct worker_listener){&tally, on_record, on_end});
  assert_int_equal(tally.records, 2 * WORKERS);
  assert_int_equal(tally.endings, WORKERS);
}

TEST(the_exit_of_a_worker_that_closed_its_pipe_early_is_seen) {
  struct tally tally = {0};
  awaited_after_spawn = "closed";
  assert_int_equal(run(SAY_END "exec >&-; touch closed; sleep 0.2; touch ended", 3600, &tally),
                   ENDING_EXITED);
  assert_int_equal(access("ended", F_OK), 0);
}

TEST(a_worker_gets_default_signals_and_none_of_our_descriptors) {
  int null = open("/dev/null", O_RDONLY);
  assert_int_equal(dup2(null, 40), 40);
  signal(SIGCHLD, SIG_IGN);
  signal(SIGPIPE, SIG_IGN);
  struct tally tally = {0};
  /* Bit 12 of the mask is SIGPIPE, and bit 16 SIGCHLD. */
  enum ending ending = run("[ -e /proc/$$/fd/40 ] && exit\n"
                           "grep -q '^SigIgn:.*00000$' /proc/$$/status && " SAY_END,
                           60, &tally);
  signal(SIGCHLD, SIG_DFL);
  close(40);
  close(null);
  assert_int_equal(ending, ENDING_EXITED);
  assert_int_equal(tally.records, 1);
}

/* Nothing in user space survives SIGKILL, so a child that keeps the pipe open plays the part. */
TEST(a_worker_that_cannot_be_killed_is_not_joined_by_another) {
  write_worker("[ -e stuck ] || exit\n"
               "(while [ -e stuck ]; do sleep 0.05; done) &\n" SAY_START "wait");
  write_file("stuck", "");
  struct tally tally = {.stop_at_first_record = true};
  struct supervisor supervisor = {"./worker", -1, should_stop, &tally, NULL};
  assert_int_equal(run_under(&supervisor, 60), ENDING_STOPPED);
  tally.stop_at_first_record = false;
  assert_int_equal(run_under(&supervisor, 60), ENDING_BLOCKED);
  assert_int_equal(tally.records, 1);

  unlink("stuck");
  double deadline = clock_steady() + 60;
  while (run_under(&supervisor, 60) == ENDING_BLOCKED && clock_steady() < deadline) {
    usleep(20000);
  }
  assert_null(supervisor.stragglers);
}

TEST(a_stuck_pair_holds_up_other_pairs_and_no_card_of_its_own) {
  write_worker("case $1 in *pair*) ;; *) exit ;; esac\n"
               "(while [ -e stuck ]; do sleep 0.05; done) &\n" SAY_START "wait");
  write_file("stuck", "");
  struct tally tally = {.stop_at_first_record = true};
  struct supervisor supervisor = {"./worker", -1, should_stop, &tally, NULL};
  const struct worker_listener listener = {&tally, on_record, on_end};
  struct worker_call pair = {{TASK_PAIR, .gpu.uuid = UUID_A}, .timeout = 60};
  supervisor_run(&supervisor, &pair, 1, &listener);
  tally.stop_at_first_record = false;
  assert_int_equal(run_under(&supervisor, 60), ENDING_EXITED);
  TEXT_SET(pair.request.gpu.uuid, UUID_B);
  supervisor_run(&supervisor, &pair, 1, &listener);
  assert_int_equal(pair.end.ending, ENDING_BLOCKED);
  unlink("stuck");
  supervisor_free(&supervisor);
}

TEST(without_a_pidfd_a_worker_is_still_killed) {
  write_worker("exec sleep 600");
  struct process process;
  assert_int_equal(process_start(&process, "./worker", "", -1), 0);
  close(process.handle);
  process.handle = -1;
  char greeting[64];
  fcntl(process.output, F_SETFL, 0);
  assert_true(read(process.output, greeting, sizeof greeting) > 0);
  process_kill(&process);
  assert_int_equal(read(process.output, greeting, sizeof greeting), 0);
  process_release(&process);
}

TEST(a_missing_program_is_reported_with_its_cause) {
  struct process process;
  assert_int_equal(process_start(&process, "./missing", "", -1), ENOENT);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(records_arrive_whole_however_they_are_cut_and_noise_is_told_apart),
      SCRATCH_TEST(a_late_worker_is_asked_before_it_is_killed),
      SCRATCH_TEST(a_worker_that_floods_its_pipe_and_ignores_the_request_is_killed),
      SCRATCH_TEST(the_caller_can_stop_a_worker_before_its_deadline),
      SCRATCH_TEST(more_workers_than_one_turn_serves_are_all_heard),
      SCRATCH_TEST(the_exit_of_a_worker_that_closed_its_pipe_early_is_seen),
      SCRATCH_TEST(a_worker_gets_default_signals_and_none_of_our_descriptors),
      SCRATCH_TEST(a_worker_that_cannot_be_killed_is_not_joined_by_another),
      SCRATCH_TEST(a_stuck_pair_holds_up_other_pairs_and_no_card_of_its_own),
      SCRATCH_TEST(without_a_pidfd_a_worker_is_still_killed),
      SCRATCH_TEST(a_missing_program_is_reported_with_its_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
