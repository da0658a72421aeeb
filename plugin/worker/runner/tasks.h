/* What a worker does inside a card, one function for each such task of protocol/request.h. */
#ifndef WORKER_RUNNER_TASKS_H
#define WORKER_RUNNER_TASKS_H

#include "worker/runner/visit.h"

visit_task task_exam;
visit_task task_sweep;
visit_task task_soak;

enum { SWEEP_SIZES = 16 };

/* The numbers of elements that a sweep tries, in rising order. */
void sweep_sizes(uint64_t seed, uint64_t sizes[SWEEP_SIZES]);

#endif
