#include "probes/sm/frame/heater.h"

#include "probes/sm/frame/screen.h"

enum {
  LAPS = 2048, /* longer than any run of the dense exam takes beside it */
  /* Enough for a launch beside each run of a batch, and its reruns. Any further goes without. */
  LAUNCHES_MAX = 160,
  RESERVED_SHARED_BYTES = 1024, /* that the driver adds to each block's */
};

/* Beside questions a lap is cut into so many. That gives the questions more turns, and costs a
 * little power. Instructions that go through the matrix units get a turn there mostly between laps:
 * beside whole ones they would take four times as long as alone. */
static uint32_t laps_in_one(enum probe_id probe) {
  switch (probe) {
  case PROBE_sm_fp64:
  case PROBE_sm_half:
  case PROBE_sm_tensor:
  case PROBE_sm_mixed:
    return 8;
  case PROBE_sm_wgmma:
    return 4;
  default:
    return 2;
  }
}

struct heater {
  struct buffer *reports;
  struct buffer *stop;
  unsigned launches;
};

void heater_plan(struct run *run) {
  struct heater *heater = RUN_STATE(run, struct heater);
  heater->reports = reports_plan(run, LAUNCHES_MAX);
  heater->stop = run_input(run, sizeof(uint32_t));
}

/* The launch is a call of `caller`'s, which any failure halts. */
static void launch(struct run *caller, const struct run *own, CUstream stream) {
  const struct heater_load *load = own->variant->detail;
  const struct device *device = own->device;
  struct heater *heater = own->state;
  const uint32_t parts = caller == own ? 1 : laps_in_one(caller->result.probe);
  const struct heater_args args = {.seed = own->seed,
                                   .reports =
                                       reports_address(own, heater->reports, heater->launches),
                                   .stop = heater->stop->device,
                                   .number = heater->launches + 1,
                                   .laps = screen_scale(device, LAPS * parts),
                                   .steps = screen_scale(device, load->steps / parts),
                                   .period = own->options.step_nanoseconds};
  heater->launches++;
  run_launch(caller,
             (struct launch){own->variant->kernel, device->sms, .threads = HEATER_THREADS,
                             .shared_bytes = load->shared_bytes, .stream = stream,
                             .shares_sm = true},
             &args);
}

/* Later work on the stream `waiting` starts only once the present work of `awaited` is over. */
static void follow(struct run *run, CUstream waiting, CUstream awaited) {
  CUevent over = NULL;
  if (RUN_CALL(run, cuEventCreate, &over, CU_EVENT_DISABLE_TIMING)) {
    (void)RUN_CALL(run, cuEventRecord, over, awaited);
    (void)RUN_CALL(run, cuStreamWaitEvent, waiting, over, CU_EVENT_WAIT_DEFAULT);
    run->device->cuda.cuEventDestroy(over);
  }
}

struct launch heater_start(struct run *run, unsigned threads) {
  struct device *device = run->device;
  const struct run *own = run->options.heater;
  struct launch beside = {run->variant->kernel, device->sms, .threads = threads,
                          .shared_bytes = device->shared_bytes};
  if (!own || own->halted || ((const struct heater *)own->state)->launches >= LAUNCHES_MAX) {
    return beside;
  }
  if (!device->side_stream) {
    (void)RUN_CALL(run, cuStreamCreate, &device->side_stream, CU_STREAM_NON_BLOCKING);
  }
  follow(run, device->side_stream, NULL);
  launch(run, own, device->side_stream);
  run->result.heated = true;
  /* What is left is still over half of the shared memory, so no SM gets two such blocks. */
  const struct heater_load *load = own->variant->detail;
  beside.threads -= HEATER_THREADS;
  beside.shared_bytes -= load->shared_bytes + RESERVED_SHARED_BYTES;
  beside.shares_sm = true;
  return beside;
}

void heater_stop(struct run *run) {
  struct device *device = run->device;
  if (!run->result.heated) {
    return;
  }
  /* Even if the run has halted: a worker that is leaving must not wait for all the laps. */
  const struct heater *heater = run->options.heater->state;
  const CUresult result = device->cuda.cuStreamWriteValue32(
      NULL, heater->stop->device, heater->launches, CU_STREAM_WRITE_VALUE_DEFAULT);
  if (!run->halted && run_called(run, result, "cuStreamWriteValue32")) {
    follow(run, NULL, device->side_stream);
  }
}

void heater_enqueue(struct run *run) {
  const struct heater *heater = run->state;
  if (heater->launches == 0) {
    launch(run, run, NULL);
  }
}

void heater_check(struct run *run) {
  const struct heater *heater = run->state;
  for (unsigned i = 0; i < heater->launches; i++) {
    reports_judge(run, reports_of(run, heater->reports, i), run->device->sms, NULL);
  }
}
