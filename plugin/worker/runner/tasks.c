#include "worker/runner/tasks.h"

#include <stdlib.h>

#include "kernels/mix.h"
#include "protocol/clock.h"
#include "worker/driver/sensors.h"
#include "worker/probes/probes.h"

enum { SWEEP_LAPS = 11, SOAK_LAPS = 32, SOAK_SEED_BITS = 40 };

static bool run_chosen(struct visit *visit, enum probe_id probe,
                       const struct trial_options *options) {
  return !(visit->request->probes & PROBE_BIT(probe)) ||
         visit_probe(visit, probe, probe_functions[probe], options);
}

static bool run_drill(struct visit *visit) {
  struct fault fault = {.sm = visit->request->drill_sm, .bit = (uint32_t)visit->options.seed};
  struct trial_options options = visit->options;
  options.fault = &fault;
  return visit_probe(visit, PROBE_sm_int, probe_sm_int, &options);
}

/* Queues the work of all these probes, then waits for each in turn so that a hang is its own. */
static bool run_ahead(struct visit *visit, probe_set probes) {
  struct trial_options options = visit->options;
  options.stage = STAGE_QUEUE;
  for (unsigned turn = 0; turn < 2 * PROBE_COUNT; turn++) {
    const enum probe_id probe = turn % PROBE_COUNT;
    if (!(probes & PROBE_BIT(probe))) {
      continue;
    }
    SEND(RECORD_START, .start = probe);
    struct result unjudged;
    if (!(turn < PROBE_COUNT ? trial_run(&visit->device, probe, probe_functions[probe], &options,
                                         &unjudged, &visit->problem)
                             : trial_await(&visit->device, probe, &visit->problem))) {
      return false;
    }
  }
  return true;
}

bool task_exam(struct visit *visit) {
  probe_set ahead = 0;
  for (enum probe_id probe = 0; probe < PROBE_COUNT && visit->plan.light; probe++) {
    ahead |=
        probe_catalog[probe].bound == BOUND_LINK ? 0 : visit->request->probes & PROBE_BIT(probe);
  }
  if (!run_ahead(visit, ahead)) {
    return false;
  }
  struct trial_options options = visit->options;
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    options.stage = ahead & PROBE_BIT(probe) ? STAGE_JUDGE : STAGE_WHOLE;
    if (!run_chosen(visit, probe, &options)) {
      return false;
    }
  }
  return !visit->request->drill || run_drill(visit);
}

static int by_size(const void *a, const void *b) {
  const uint64_t left = *(const uint64_t *)a;
  const uint64_t right = *(const uint64_t *)b;
  return (left > right) - (left < right);
}

void sweep_sizes(uint64_t seed, uint64_t sizes[SWEEP_SIZES]) {
  const uint64_t least = 1 << 20;
  const uint64_t most = 1 << 27;
  const uint64_t ragged[] = {14 * least + 38, 14 * least + 55, 18 * least + 1232,
                             7 * least + 94854};
  size_t count = 0;
  for (uint64_t size = least; size <= most; size *= 2) {
    sizes[count++] = size;
  }
  for (size_t i = 0; i < sizeof ragged / sizeof *ragged; i++) {
    sizes[count++] = ragged[i];
  }
  while (count < SWEEP_SIZES) {
    sizes[count++] = least + next_random(&seed) % (most - least);
  }
  qsort(sizes, count, sizeof *sizes, by_size);
}

bool task_sweep(struct visit *visit) {
  uint64_t sizes[SWEEP_SIZES];
  sweep_sizes(visit->options.seed, sizes);
  struct trial_options options = visit->options;
  options.sized = true;
  options.laps = SWEEP_LAPS;
  for (size_t i = 0; i < SWEEP_SIZES; i++) {
    options.elements = sizes[i];
    if (!visit_probe(visit, PROBE_sum_shuffle, probe_sum_shuffle, &options)) {
      return false;
    }
  }
  return true;
}

/* Many laps of the arithmetic probes keep the card hot while the host works out their answers. */
static bool soak_round(struct visit *visit, uint64_t seed) {
  struct trial_options options = visit->options;
  options.seed = seed;
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    const enum speed_bound pace = probe_catalog[probe].bound;
    options.laps = pace == BOUND_CYCLES ? LAPS_MAX : pace == BOUND_LINK ? 0 : SOAK_LAPS;
    if (!run_chosen(visit, probe, &options)) {
      return false;
    }
  }
  options.sized = true;
  options.elements = visit->plan.buffer / sizeof(uint32_t);
  return visit_probe(visit, PROBE_mem_write, probe_all_memory, &options);
}

bool task_soak(struct visit *visit) {
  const double end = clock_steady() + visit->request->duration;
  struct progress progress = {.memory_bytes = visit->plan.buffer};
  uint64_t seed = visit->options.seed;
  do {
    if (!soak_round(visit, seed)) {
      return false;
    }
    sensors_read_state(&visit->card, &visit->properties);
    progress.rounds++;
    progress.temperature = visit->properties.value[PROPERTY_TEMPERATURE];
    progress.power = visit->properties.value[PROPERTY_POWER];
    SEND(RECORD_PROGRESS, .progress = progress);
    seed = derive_seed(visit->options.seed, progress.rounds) >> (64 - SOAK_SEED_BITS);
  } while (clock_steady() < end);
  return true;
}
