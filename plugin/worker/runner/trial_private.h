/* What trial.c, trial_memory.c and trial_launch.c share, and probes have no use for. */
#ifndef WORKER_RUNNER_TRIAL_PRIVATE_H
#define WORKER_RUNNER_TRIAL_PRIVATE_H

#include "worker/runner/trial.h"

enum { USUAL_LAPS = 4, LIGHT_LAPS = 3 };

/* Why a probe is left early, as longjmp() passes it. */
enum { FAILED = 1, QUEUED };

static inline bool queues(const struct trial *trial) {
  return trial->options->stage != STAGE_JUDGE;
}

/* The next free bytes of the arena. */
CUdeviceptr trial_carve(struct trial *trial, uint64_t bytes);

void trial_free(struct trial *trial);

#endif
