/* A run's calls to the driver: queueing work, and timing it. */
#include <math.h>

#include "kernels/mix.h"
#include "worker/runner/run.h"

/* Later cards can start a launch early too, but none has been seen to. */
enum { EARLY_CAPABILITY = 90 };

bool run_may_call(struct run *run) {
  run->halted |= run->lifeline && lifeline_must_leave(run->lifeline);
  return !run->halted;
}

bool run_called(struct run *run, CUresult result, const char *call) {
  run->halted = !cuda_check(&run->device->cuda, result, call, &run->problem);
  return !run->halted;
}

CUfunction run_kernel(struct run *run, const char *name) {
  CUfunction function = NULL;
  if (run_may_call(run)) {
    run->halted = !device_kernel(run->device, name, &function, &run->problem);
  }
  return function;
}

void run_launch(struct run *run, struct launch launch, const void *args) {
  const bool tapped = run->injection && !launch.untapped;
  char name[2 * CASE_SIZE];
  snprintf(name, sizeof name, "%s%s", launch.kernel, tapped ? "_injected" : "");
  CUfunction function = run_kernel(run, name);
  if (!function && !run->halted) {
    run->halted = !problem_set(&run->problem, PROBLEM_ERROR, "this build has no kernel %s", name);
  }
  if (launch.shared_bytes) {
    (void)RUN_CALL(run, cuFuncSetAttribute, function,
                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)launch.shared_bytes);
  }
  if (launch.shares_sm) {
    (void)RUN_CALL(run, cuFuncSetAttribute, function,
                   CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                   CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
  }
  const unsigned shared = launch.shared_bytes ? launch.shared_bytes : SCRATCH_BYTES;
  const unsigned blocks = launch.blocks ? (unsigned)launch.blocks : 1;
  const unsigned rows = launch.rows ? launch.rows : 1;
  CUdeviceptr injection = tapped ? run->injection->device : 0;
  void *parameters[] = {(void *)args, &injection};
  if (launch.cooperative) {
    (void)RUN_CALL(run, cuLaunchCooperativeKernel, function, blocks, rows, 1, launch.threads, 1, 1,
                   shared, launch.stream, parameters);
  } else if (launch.early && run->device->capability == EARLY_CAPABILITY) {
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {blocks,        rows,   1, launch.threads, 1, 1, shared,
                                   launch.stream, &early, 1};
    (void)RUN_CALL(run, cuLaunchKernelEx, &config, function, parameters, NULL);
  } else {
    (void)RUN_CALL(run, cuLaunchKernel, function, blocks, rows, 1, launch.threads, 1, 1, shared,
                   launch.stream, parameters, NULL);
  }
}

void run_poison(struct run *run, CUdeviceptr address, uint64_t bytes) {
  if (bytes > 0) {
    (void)RUN_CALL(run, cuMemsetD32Async, address, UINT32_MAX, blocks_for(bytes, 4), NULL);
  }
}

void run_wait_until(struct run *run, double time) {
  if (run_may_call(run)) {
    lifeline_wait_until(run->lifeline ? run->lifeline : &(struct lifeline){0}, time);
  }
}

void run_hand_over(struct run *run, struct device *device) {
  CUevent over = NULL;
  if (device != run->device && RUN_CALL(run, cuEventCreate, &over, CU_EVENT_DISABLE_TIMING)) {
    (void)RUN_CALL(run, cuEventRecord, over, NULL);
    (void)RUN_CALL(run, cuCtxSetCurrent, device->context);
    (void)RUN_CALL(run, cuStreamWaitEvent, NULL, over, CU_EVENT_WAIT_DEFAULT);
    device->cuda.cuEventDestroy(over); /* the driver keeps it for as long as the wait needs it */
  }
  run->device = device;
}

static void record_event(struct run *run, unsigned number) {
  if (run->laps < 2) {
    return;
  }
  if (!run->events) {
    run->events = run_allocate(run, sizeof(CUevent) * 2 * run->laps);
  }
  (void)RUN_CALL(run, cuEventCreate, &run->events[number], CU_EVENT_DEFAULT);
  (void)RUN_CALL(run, cuEventRecord, run->events[number], NULL);
}

void run_start_clock(struct run *run) {
  record_event(run, 2 * run->laps_timed);
}

void run_stop_clock(struct run *run) {
  record_event(run, 2 * run->laps_timed + 1);
  run->laps_timed++;
}

double run_fastest_lap(struct run *run) {
  double fastest = INFINITY;
  /* A job's turn may fall into any one lap, so beside a job the first counts too. */
  for (size_t lap = run->options.light ? 0 : 1; run->events && lap < run->laps_timed; lap++) {
    const CUevent *pair = &run->events[2 * lap];
    float milliseconds = 0;
    /* The stamp can overtake the driver's own news of an event. */
    if (RUN_CALL(run, cuEventSynchronize, pair[1]) &&
        RUN_CALL(run, cuEventElapsedTime, &milliseconds, pair[0], pair[1]) && milliseconds > 0) {
      fastest = fmin(fastest, milliseconds * 1e-3);
    }
  }
  run->result.launch_seconds = isfinite(fastest) ? fastest : 0;
  return fastest;
}
