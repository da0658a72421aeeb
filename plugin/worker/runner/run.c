/* A run's life, and the evidence that it keeps. */
#include "worker/runner/run.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/mix.h"

enum { USUAL_LAPS = 4, LIGHT_LAPS = 3, UNJUDGED_LAPS = 2 };

struct allocation {
  struct allocation *next;
  max_align_t data[];
};

static uint64_t seed_by_name(uint64_t seed, const char *name) {
  for (; *name; name++) {
    seed = derive_seed(seed, (uint64_t)*name);
  }
  return seed;
}

/* Beside a job no rate of the memory or the cache is judged, and fleets compare only mem_read's. */
static unsigned laps_of(enum probe_id probe, const struct run_options *options) {
  const enum speed_bound bound = probe_catalog[probe].bound;
  const bool of_memory = bound == BOUND_MEMORY || bound == BOUND_CLOCKED;
  if (options->smallest && of_memory) {
    return 1;
  }
  if (options->laps || !options->light) {
    return options->laps ? options->laps : USUAL_LAPS;
  }
  return of_memory && probe != PROBE_mem_read ? UNJUDGED_LAPS : LIGHT_LAPS;
}

void run_start(struct run *run, struct device *device, enum probe_id probe,
               const struct variant *variant, const struct run_options *options) {
  *run = (struct run){.device = device, .variant = variant, .options = *options};
  run->laps = laps_of(probe, options);
  run->seed = seed_by_name(options->seed, probe_catalog[probe].name);
  if (strcmp(variant->name, probe_catalog[probe].name) != 0) {
    run->seed = seed_by_name(run->seed, variant->name);
  }
  /* Only a comparison turns this outcome into a pass. */
  run->result = (struct result){.probe = probe,
                                .revision = variant->revision,
                                .outcome = OUTCOME_ERROR,
                                .seed = options->seed,
                                .on_request = variant->on_request};
  snprintf(run->result.variant, sizeof run->result.variant, "%s", variant->name);
}

void run_free(struct run *run) {
  for (unsigned i = 0; run->events && i < 2 * run->laps && run->events[i]; i++) {
    run->device->cuda.cuEventDestroy(run->events[i]);
  }
  while (run->allocations) {
    struct allocation *next = run->allocations->next;
    free(run->allocations);
    run->allocations = next;
  }
  run->events = NULL;
}

void *run_allocate(struct run *run, uint64_t bytes) {
  struct allocation *allocation = calloc(1, sizeof *allocation + bytes);
  if (!allocation) {
    SEND(RECORD_PROBLEM, .problem = {PROBLEM_ERROR, .text = "the host is out of memory"});
    SEND(RECORD_END, .stopped = false);
    _Exit(EXIT_FAILURE);
  }
  allocation->next = run->allocations;
  run->allocations = allocation;
  return allocation->data;
}

uint64_t run_elements(struct run *run, uint64_t usual) {
  run->result.sized = run->options.sized;
  run->result.elements = run->options.sized ? run->options.elements : usual;
  return run->result.elements;
}

static void spell(char text[VALUE_SIZE], enum notation notation, uint64_t bits) {
  if (notation == DOUBLE_BITS) {
    double value;
    memcpy(&value, &bits, sizeof value);
    snprintf(text, VALUE_SIZE, "%.17g", value);
  } else {
    snprintf(text, VALUE_SIZE, notation == DECIMAL ? "%" PRIu64 : "0x%" PRIx64, bits);
  }
}

bool run_expect(struct run *run, enum notation notation, uint64_t expected, uint64_t got,
                const char *case_format, ...) {
  struct result *result = &run->result;
  if (expected != got && result->outcome != OUTCOME_WRONG) {
    result->outcome = OUTCOME_WRONG;
    result->differing_bits = notation == DIGEST ? 0 : expected ^ got;
    spell(result->expected, notation, expected);
    spell(result->got, notation, got);
    va_list arguments;
    va_start(arguments, case_format);
    vsnprintf(result->case_name, sizeof result->case_name, case_format, arguments);
    va_end(arguments);
    if (run->variant->instruction) {
      snprintf(result->instruction, sizeof result->instruction, "%s", run->variant->instruction);
    }
  } else if (result->outcome == OUTCOME_ERROR && !result->text[0]) {
    result->outcome = OUTCOME_PASS;
  }
  return expected == got;
}

void run_model_disagrees(struct run *run) {
  struct result *result = &run->result;
  const unsigned capability = run->device->capability;
  if (run->variant->seen_on && run->variant->seen_on != capability) {
    result->outcome = OUTCOME_ERROR;
    snprintf(result->text, sizeof result->text,
             "every SM gives %s where the host expects %s; %s has never been seen to pass on "
             "compute capability %u.%u, so suspect the host's model and not the card",
             result->got, result->expected, result->variant, capability / 10, capability % 10);
  }
}
