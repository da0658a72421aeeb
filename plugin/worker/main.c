/* gpu-selftest-worker: the only process that loads NVIDIA's libraries. See protocol/request.h. */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/problem.h"
#include "worker/driver/inventory.h"
#include "worker/driver/kernel_log.h"
#include "worker/driver/sysfs.h"
#include "worker/pair.h"
#include "worker/tasks.h"

static bool become(const char *user, struct problem *problem) {
  if (!user[0] || geteuid() != 0) {
    return true;
  }
  const struct passwd *account = getpwnam(user);
  if (!account) {
    return problem_set(problem, PROBLEM_ERROR, "there is no user \"%s\" to run as", user);
  }
  const uid_t uid = account->pw_uid;
  const gid_t gid = account->pw_gid;
  return (initgroups(user, gid) == 0 && setgid(gid) == 0 && setuid(uid) == 0) ||
         problem_set(problem, PROBLEM_ERROR, "cannot become \"%s\": %s", user, strerror(errno));
}

static void send_on(const struct record *record, void *context) {
  (void)context;
  lifeline_send(record);
}

int main(int argc, char **argv) {
  static worker_task *const tasks[] = {
      [TASK_DESCRIBE] = NULL,
      [TASK_EXAM] = task_exam,
      [TASK_SWEEP] = task_sweep,
      [TASK_SOAK] = task_soak,
  };
  static struct lifeline lifeline; /* its thread outlives main() */
  struct request request;
  if (argc != 2 || !request_parse(argv[1], &request)) {
    fputs("gpu-selftest-worker is started by gpu-selftest or by the collectd plugin, of the same "
          "version\n",
          stderr);
    return EXIT_FAILURE;
  }
  SEND(RECORD_VERSION, .version = PROTOCOL_VERSION);
  const int log = request.task == TASK_INVENTORY ? kernel_log_open() : -1; /* while still root */
  struct problem problem = {.kind = PROBLEM_ERROR, .text = "the worker cannot start a thread"};
  if (!become(request.user, &problem) || !lifeline_watch(&lifeline)) {
    SEND(RECORD_PROBLEM, .problem = problem);
  } else if (request.task == TASK_INVENTORY) {
    /* These two first, since they matter most when the driver hangs. */
    kernel_log_read(log, request.log_position, send_on, NULL);
    sysfs_list_gpus(send_on, NULL);
    inventory_list(send_on, NULL);
  } else if (request.task == TASK_PAIR) {
    pair_examine(&request, &lifeline);
  } else {
    worker_enter(&request, &lifeline, tasks[request.task]);
  }
  SEND(RECORD_END, .stopped = lifeline_is_cut(&lifeline));
  return EXIT_SUCCESS;
}
