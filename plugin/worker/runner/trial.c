/* Running a probe, and keeping what it found. */
#include "worker/runner/trial_private.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "kernels/mix.h"
#include "protocol/clock.h"
#include "worker/driver/images.h"
#include "worker/runner/floats.h"

void trial_check(struct trial *trial, CUresult result, const char *call) {
  if (!cuda_check(&trial->device->cuda, result, call, trial->problem)) {
    longjmp(trial->escape, FAILED);
  }
}

uint64_t trial_elements(struct trial *trial, uint64_t usual) {
  trial->result->elements = trial->options->sized ? trial->options->elements : usual;
  return trial->result->elements;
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
  trial->fault = trial_carve(trial, sizeof *fault);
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
  result->peak_bytes_per_second = result->launch_seconds = result->speed = 0;
  for (unsigned i = 0; i < result->part_count; i++) {
    result->parts[i].operations_per_second = 0;
  }
}

bool trial_run(struct device *device, enum probe_id probe, probe_function *function,
               const struct trial_options *options, struct result *result,
               struct problem *problem) {
  const double start = clock_steady();
  /* Only a comparison turns this outcome into a pass. */
  *result = (struct result){.probe = probe, .outcome = OUTCOME_ERROR, .seed = options->seed};
  struct trial trial = {.device = device, .options = options, .result = result, .problem = problem};
  trial.laps = options->laps ? options->laps : options->light ? LIGHT_LAPS : USUAL_LAPS;
  /* By name, so that a seed still replays after probes are added. */
  trial.seed = options->seed;
  for (const char *letter = probe_catalog[probe].name; *letter; letter++) {
    trial.seed = derive_seed(trial.seed, (uint64_t)*letter);
  }

  const bool finished = !can_run(device, result) || run_to_the_end(&trial, function);
  if (!finished && result->outcome != OUTCOME_WRONG) {
    result->outcome = problem->kind == PROBLEM_SKIP ? OUTCOME_SKIPPED : OUTCOME_ERROR;
    snprintf(result->text, sizeof result->text, "%s", problem->text);
  }
  if (result->outcome != OUTCOME_PASS) {
    withdraw_speeds(result);
  }
  trial_free(&trial);
  result->seconds = clock_steady() - start;
  return finished;
}
