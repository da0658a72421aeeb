/* Puts runs through the runner for a worker, and sends what they find as records, with what only
 * NVML can add: the card's state at a mismatch, and the link's under load. */
#ifndef WORKER_REPORTER_H
#define WORKER_REPORTER_H

#include "worker/entry.h"

/* Frees the runs. False if the worker cannot go on, or has been asked to stop. */
bool reporter_run(struct worker *worker, struct run *runs, size_t count, size_t window);

#endif
