/* Takes runs through their steps. All are planned first. Then they are queued in order, with up to
 * `window` of them on the device at a time, and each is checked and reported as soon as it is over.
 * A light cycle differs from a full one only in that number. */
#ifndef WORKER_RUNNER_RUNNER_H
#define WORKER_RUNNER_RUNNER_H

#include "worker/runner/run.h"

/* Beside a job, each time that the device runs out of our work costs the job a switch of contexts.
 * This many runs keep it fed, and fit in the driver's queue. */
enum { LIGHT_WINDOW = 192 };

/* Each callback may be NULL. */
struct run_listener {
  void *context;
  /* A call that could hang is about to be made for this run. */
  void (*on_start)(void *context, const struct run *run);
  void (*on_enqueue)(void *context, const struct run *run); /* just before its enqueue step */
  void (*on_result)(void *context, struct result *result);  /* may add to the result */
  /* A probe's first wrong result, with what running it again has added. Without this callback
   * nothing is run again. */
  void (*on_rerun)(void *context, const struct result *result);
};

struct runner {
  size_t window;
  const struct lifeline *lifeline; /* may be NULL */
  struct run_listener listener;
  struct problem problem;
};

/* Plans a run before the device has a context, which shortens the time that its memory is held.
 * The variant's plan must neither call the driver nor read an address. */
void runner_plan_ahead(struct run *run);

/* The runs are started (run_start) on one device, each probe's in a row, and the caller frees them.
 * False if it ended early: with the problem, or with none when asked to stop. All that the device
 * had finished by then has been reported, and so has the run that met the problem. */
bool runner_run(struct runner *runner, struct run *runs, size_t count);

#endif
