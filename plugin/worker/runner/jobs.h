/* What a worker concludes about the jobs on a card. Pure. */
#ifndef WORKER_RUNNER_JOBS_H
#define WORKER_RUNNER_JOBS_H

#include "protocol/request.h"
#include "worker/driver/load.h"

bool load_is_busy(const struct load *load);

struct occupancy jobs_occupancy(const struct load *load);

/* Whether a job is younger than the request's `settle`, or may be. */
bool jobs_are_settling(const struct request *request, const struct load *load);

/* How many of the processes were not there before. A pid may be listed more than once. */
unsigned jobs_arrived(const struct processes *before, const struct processes *now);

#endif
