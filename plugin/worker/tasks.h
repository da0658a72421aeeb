/* What a worker does inside a card, one function for each such task of protocol/request.h. */
#ifndef WORKER_TASKS_H
#define WORKER_TASKS_H

#include "worker/entry.h"

worker_task task_exam;
worker_task task_sweep;
worker_task task_soak;

enum { SWEEP_SIZES = 16 };

/* The numbers of elements that a sweep tries, in rising order. */
void sweep_sizes(uint64_t seed, uint64_t sizes[SWEEP_SIZES]);

#endif
