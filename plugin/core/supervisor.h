/* Runs workers side by side, each under its own deadline, and hands on their records.
 *
 * A worker past its deadline is asked to stop, then killed. One that survives even that, stuck in
 * the kernel, is remembered as a straggler, and no other is started for its GPU until it is gone.
 */
#ifndef CORE_SUPERVISOR_H
#define CORE_SUPERVISOR_H

#include "protocol/record.h"
#include "protocol/request.h"

enum ending {
  ENDING_EXITED,    /* by itself; whether it had finished, its records tell */
  ENDING_TIMED_OUT, /* its deadline passed */
  ENDING_STOPPED,   /* the caller wanted to stop */
  ENDING_UNSTARTED, /* it could not be started */
  ENDING_BLOCKED,   /* a straggler is in its way */
};

struct job {
  struct request request;
  double timeout; /* for the whole job; in a sweep or a soak, from one record to the next */
  void *subject;  /* the caller's */
  /* Set when the job ends. */
  enum ending ending;
  int start_error; /* the errno of ENDING_UNSTARTED */
  double seconds;
};

struct job_listener {
  void *context;
  /* `record` is NULL for a line that is no record. */
  void (*on_record)(void *context, struct job *job, const struct record *record);
  void (*on_end)(void *context, struct job *job); /* optional */
};

struct straggler;

struct supervisor {
  const char *worker;
  int keepsake; /* a descriptor that each worker holds until it exits, or -1 */
  /* Asked several times a second while workers run. */
  bool (*should_stop)(void *context);
  void *context;
  struct straggler *stragglers;
};

/* Returns when on_end has been called once for every job: at most two seconds after the last
 * deadline, or after should_stop said so. */
void supervisor_run(struct supervisor *supervisor, struct job *jobs, size_t count,
                    const struct job_listener *listener);

void supervisor_free(struct supervisor *supervisor);

#endif
