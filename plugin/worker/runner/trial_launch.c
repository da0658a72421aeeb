/* A trial's launches: queueing them, timing them and waiting for them. */
#include <math.h>

#include "kernels/mix.h"
#include "worker/runner/trial_private.h"

CUfunction trial_kernel(struct trial *trial, const char *name) {
  const struct device *device = trial->device;
  char symbol[CASE_SIZE];
  snprintf(symbol, sizeof symbol, "%s%s", name, trial->fault ? "_injected" : "");
  CUfunction function = NULL;
  TRIAL_CALL(trial, cuModuleGetFunction, &function, trial->fault ? device->injected : device->plain,
             symbol);
  return function;
}

void trial_launch(struct trial *trial, struct launch launch, const void *args) {
  if (!queues(trial)) {
    return;
  }
  CUfunction function = trial_kernel(trial, launch.kernel);
  if (launch.shared_bytes) {
    TRIAL_CALL(trial, cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               (int)launch.shared_bytes);
  }
  const unsigned shared = launch.shared_bytes ? launch.shared_bytes : SCRATCH_BYTES;
  const unsigned blocks = launch.blocks ? (unsigned)launch.blocks : 1;
  const unsigned rows = launch.rows ? launch.rows : 1;
  void *parameters[] = {(void *)args, &trial->fault};
  if (launch.cooperative) {
    TRIAL_CALL(trial, cuLaunchCooperativeKernel, function, blocks, rows, 1, launch.threads, 1, 1,
               shared, NULL, parameters);
  } else {
    TRIAL_CALL(trial, cuLaunchKernel, function, blocks, rows, 1, launch.threads, 1, 1, shared, NULL,
               parameters, NULL);
  }
}

bool trial_lap(struct trial *trial, unsigned lap) {
  const bool more = lap < trial->laps;
  if (more && trial->options->before_lap) {
    trial->options->before_lap(trial, trial->options->context);
  }
  return more;
}

/* A queued probe's events must outlast other probes' runs, as its outputs do. */
static CUevent *lap_events(const struct trial *trial, unsigned lap) {
  _Static_assert((PROBE_COUNT + 1) * USUAL_LAPS <= LAPS_MAX, "too few events");
  const bool staged = trial->options->stage != STAGE_WHOLE;
  return &trial->device
              ->events[(size_t)2 * (lap + staged * (trial->result->probe + 1) * USUAL_LAPS)];
}

static void record_event(struct trial *trial, CUevent *event) {
  if (!*event) {
    TRIAL_CALL(trial, cuEventCreate, event, CU_EVENT_DEFAULT);
  }
  if (queues(trial)) {
    TRIAL_CALL(trial, cuEventRecord, *event, NULL);
  }
}

void trial_start_clock(struct trial *trial) {
  record_event(trial, lap_events(trial, trial->laps_timed));
}

void trial_stop_clock(struct trial *trial) {
  record_event(trial, lap_events(trial, trial->laps_timed) + 1);
  trial->laps_timed++;
}

static double lap_seconds(struct trial *trial, unsigned lap) {
  const CUevent *pair = lap_events(trial, lap);
  float milliseconds = 0;
  TRIAL_CALL(trial, cuEventElapsedTime, &milliseconds, pair[0], pair[1]);
  return milliseconds * 1e-3;
}

double trial_fastest_lap(struct trial *trial) {
  double fastest = INFINITY;
  for (unsigned lap = 1; lap < trial->laps_timed; lap++) {
    const double seconds = lap_seconds(trial, lap);
    fastest = seconds > 0 ? fmin(fastest, seconds) : fastest;
  }
  trial->result->launch_seconds = isfinite(fastest) ? fastest : 0;
  return fastest;
}

void trial_all_queued(struct trial *trial) {
  if (trial->options->stage == STAGE_QUEUE) {
    CUevent *event = &trial->device->queued[trial->result->probe];
    if (!*event) {
      TRIAL_CALL(trial, cuEventCreate, event, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
    }
    TRIAL_CALL(trial, cuEventRecord, *event, NULL);
    longjmp(trial->escape, QUEUED);
  }
}

bool trial_await(struct device *device, enum probe_id probe, struct problem *problem) {
  return !device->queued[probe] ||
         CUDA_CALL(&device->cuda, problem, cuEventSynchronize, device->queued[probe]);
}

void trial_wait(struct trial *trial) {
  trial_all_queued(trial);
  TRIAL_CALL(trial, cuStreamSynchronize, NULL);
}
