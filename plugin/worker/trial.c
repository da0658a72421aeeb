#include "worker/trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/mix.h"
#include "worker/floats.h"
#include "worker/images.h"
#include "worker/monotonic.h"
#include "worker/trouble.h"

enum { ALIGNMENT = 512, USUAL_LAPS = 4, LIGHT_LAPS = 3 };
enum { FAILED = 1, QUEUED }; /* why a probe is left early */

struct host_block {
  struct host_block *next;
  max_align_t data[];
};

static _Noreturn void run_out_of(struct trial *trial, const char *what) {
  trouble_set(trial->trouble, TROUBLE_SKIP, "too little %s for this size", what);
  longjmp(trial->escape, FAILED);
}

void trial_check(struct trial *trial, CUresult result, const char *call) {
  if (!cuda_check(&trial->device->cuda, result, call, trial->trouble)) {
    longjmp(trial->escape, FAILED);
  }
}

uint64_t trial_elements(struct trial *trial, uint64_t usual) {
  trial->result->elements = trial->options->sized ? trial->options->elements : usual;
  return trial->result->elements;
}

static bool queues(const struct trial *trial) {
  return trial->options->stage != STAGE_JUDGE;
}

static uint64_t claim(struct trial *trial, uint64_t *used, uint64_t limit, uint64_t bytes) {
  const uint64_t start = *used;
  *used += (bytes / ALIGNMENT + 1) * ALIGNMENT;
  if (*used > limit) {
    run_out_of(trial, "device memory");
  }
  return start;
}

static CUdeviceptr carve(struct trial *trial, uint64_t bytes) {
  return trial->device->arena + claim(trial, &trial->arena_used, trial->device->arena_bytes, bytes);
}

CUdeviceptr trial_bare_output(struct trial *trial, uint64_t bytes) {
  if (trial->options->stage == STAGE_WHOLE) {
    return carve(trial, bytes);
  }
  return trial->device->stashes + (uint64_t)trial->result->probe * STASH_BYTES +
         claim(trial, &trial->stash_used, STASH_BYTES, bytes);
}

static CUdeviceptr set_words(struct trial *trial, CUdeviceptr address, uint64_t bytes,
                             uint32_t word) {
  if (bytes > 0 && queues(trial)) {
    TRIAL_CALL(trial, cuMemsetD32Async, address, word, blocks_for(bytes, 4), NULL);
  }
  return address;
}

CUdeviceptr trial_array(struct trial *trial, uint64_t bytes) {
  const CUdeviceptr address = carve(trial, bytes);
  if (!trial->arrays[1]) {
    trial->arrays[trial->arrays[0] ? 1 : 0] = address;
  }
  return address;
}

CUdeviceptr trial_output(struct trial *trial, uint64_t bytes) {
  return set_words(trial, trial_bare_output(trial, bytes), bytes, UINT32_MAX);
}

CUdeviceptr trial_zeroed(struct trial *trial, uint64_t bytes) {
  return set_words(trial, trial_bare_output(trial, bytes), bytes, 0);
}

void trial_poison(struct trial *trial, CUdeviceptr address, uint64_t bytes) {
  set_words(trial, address, bytes, UINT32_MAX);
}

void *trial_host(struct trial *trial, uint64_t bytes) {
  struct host_block *block = calloc(1, sizeof *block + bytes);
  if (!block) {
    run_out_of(trial, "host memory");
  }
  block->next = trial->host_blocks;
  trial->host_blocks = block;
  return block->data;
}

void *trial_pinned(struct trial *trial) {
  if (!trial->device->pinned) {
    TRIAL_CALL(trial, cuMemHostAlloc, &trial->device->pinned, PINNED_BYTES, 0);
  }
  return trial->device->pinned;
}

void trial_upload(struct trial *trial, CUdeviceptr to, const void *from, uint64_t bytes) {
  if (bytes > 0 && queues(trial)) {
    TRIAL_CALL(trial, cuMemcpyHtoDAsync, to, from, bytes, NULL);
  }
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

bool trial_await(struct device *device, enum probe_id probe, struct trouble *trouble) {
  return !device->queued[probe] ||
         CUDA_CALL(&device->cuda, trouble, cuEventSynchronize, device->queued[probe]);
}

void trial_wait(struct trial *trial) {
  trial_all_queued(trial);
  TRIAL_CALL(trial, cuStreamSynchronize, NULL);
}

void *trial_fetch(struct trial *trial, CUdeviceptr from, uint64_t bytes) {
  trial_all_queued(trial);
  void *copy = trial_host(trial, bytes);
  if (bytes > 0) {
    TRIAL_CALL(trial, cuMemcpyDtoHAsync, copy, from, bytes, NULL);
  }
  trial_wait(trial);
  return copy;
}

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

static void spell(char text[VALUE_SIZE], enum notation notation, uint64_t bits) {
  if (notation == DOUBLE_BITS) {
    snprintf(text, VALUE_SIZE, "%.17g", double_of_bits(bits));
  } else {
    snprintf(text, VALUE_SIZE, notation == DECIMAL ? "%" PRIu64 : "0x%" PRIx64, bits);
  }
}

bool trial_expect(struct trial *trial, enum notation notation, uint64_t expected, uint64_t got,
                  const char *case_format, ...) {
  struct result *result = trial->result;
  if (expected != got && result->outcome != OUTCOME_WRONG) {
    result->outcome = OUTCOME_WRONG;
    result->differing_bits = expected ^ got;
    spell(result->expected, notation, expected);
    spell(result->got, notation, got);
    va_list arguments;
    va_start(arguments, case_format);
    vsnprintf(result->case_name, sizeof result->case_name, case_format, arguments);
    va_end(arguments);
  } else if (result->outcome == OUTCOME_ERROR) {
    result->outcome = OUTCOME_PASS;
  }
  return expected == got;
}

static bool can_run(const struct device *device, struct result *result) {
  const enum probe_needs needs = probe_catalog[result->probe].needs;
  const char *lacking = NULL;
  if (needs == NEEDS_COOPERATIVE_LAUNCH && !device->cooperative) {
    lacking = "cooperative launches";
  } else if (needs == NEEDS_TENSOR_CORES && device->capability < 75) {
    lacking = "the matrix instructions of compute capability 7.5";
  } else {
    return true;
  }
  result->outcome = OUTCOME_UNSUPPORTED;
  snprintf(result->text, sizeof result->text, "the device lacks %s", lacking);
  return false;
}

static void run_with_fault(struct trial *trial, probe_function *function) {
  struct fault *fault = trial->options->fault;
  if (!trial->device->injected) {
    TRIAL_CALL(trial, cuModuleLoadData, &trial->device->injected, injected_kernels);
  }
  trial->fault = carve(trial, sizeof *fault);
  trial_upload(trial, trial->fault, fault, sizeof *fault);
  function(trial);
  memcpy(fault, trial_fetch(trial, trial->fault, sizeof *fault), sizeof *fault);
}

static bool run_to_the_end(struct trial *trial, probe_function *function) {
  switch (setjmp(trial->escape)) {
  case FAILED:
    return false;
  case QUEUED:
    return true;
  default:
    break;
  }
  if (trial->options->fault) {
    run_with_fault(trial, function);
  } else {
    function(trial);
  }
  return true;
}

static void withdraw_speeds(struct result *result) {
  result->bytes_per_second = result->operations_per_second = 0;
  result->peak_bytes_per_second = result->launch_seconds = result->pace = 0;
  for (unsigned i = 0; i < result->part_count; i++) {
    result->parts[i].operations_per_second = 0;
  }
}

bool trial_run(struct device *device, enum probe_id probe, probe_function *function,
               const struct trial_options *options, struct result *result,
               struct trouble *trouble) {
  const double start = monotonic_seconds();
  /* Only a comparison turns this outcome into a pass. */
  *result = (struct result){.probe = probe, .outcome = OUTCOME_ERROR, .seed = options->seed};
  struct trial trial = {.device = device, .options = options, .result = result, .trouble = trouble};
  trial.laps = options->laps ? options->laps : options->light ? LIGHT_LAPS : USUAL_LAPS;
  /* By name, so that a seed still replays after probes are added. */
  trial.seed = options->seed;
  for (const char *letter = probe_catalog[probe].name; *letter; letter++) {
    trial.seed = derive_seed(trial.seed, (uint64_t)*letter);
  }

  const bool finished = !can_run(device, result) || run_to_the_end(&trial, function);
  if (!finished && result->outcome != OUTCOME_WRONG) {
    result->outcome = trouble->kind == TROUBLE_SKIP ? OUTCOME_SKIPPED : OUTCOME_ERROR;
    snprintf(result->text, sizeof result->text, "%s", trouble->text);
  }
  if (result->outcome != OUTCOME_PASS) {
    withdraw_speeds(result);
  }
  while (trial.host_blocks) {
    struct host_block *next = trial.host_blocks->next;
    free(trial.host_blocks);
    trial.host_blocks = next;
  }
  result->seconds = monotonic_seconds() - start;
  return finished;
}
