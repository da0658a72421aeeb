#include "worker/round.h"

#include <stdlib.h>

#include "probes/memory/march.h"
#include "probes/probes.h"
#include "probes/sm/frame/heater.h"
#include "worker/reporter.h"
#include "worker/runner/runner.h"

enum {
  /* A batch ends with the probe that brings it to so many runs, which is after some 70 ms. Only
   * between batches can the soak turn to the memory. */
  BATCH_RUNS = 64,
  /* Runs on the device at a time. A worker that yields must wait for them, so they are few. */
  SOAK_WINDOW = 6,
  /* The plugin's soak judges no speed, so its time is better spent on questions than on rates. */
  SCHEDULED_LAPS = 2,
};

static void add_probe(struct worker *worker, struct round *round, enum probe_id probe,
                      const struct run_options *options) {
  struct run *started = round->runs + round->count;
  const size_t count =
      probes_start(started, &worker->device, PROBE_BIT(probe), worker->request->variant, options);
  for (const struct run *run = started; run < started + count; run++) {
    if (run->variant->check != march_check && run->variant->check != heater_check) {
      round->runs[round->count++] = *run;
      round->asks |= probe_catalog[probe].group == GROUP_SM;
    }
  }
}

static void end_batch(struct worker *worker, struct round *round, size_t first,
                      enum probe_id heater, const struct run_options *options) {
  struct run *last = &round->runs[round->count++];
  run_start(last, &worker->device, heater, probes_variant(heater, HEATER_VARIANT), options);
  last->result.heated = true;
  for (struct run *run = round->runs + first; run < last; run++) {
    run->options.heater = last;
    if (probes_can_plan_ahead(run) && !lifeline_must_leave(worker->lifeline)) {
      runner_plan_ahead(run);
    }
  }
}

struct round round_plan(struct worker *worker, probe_set chosen, enum probe_id heater,
                        uint64_t seed) {
  struct run_options options = worker->options;
  options.seed = seed;
  options.laps = worker->request->scheduled ? SCHEDULED_LAPS : 0;
  struct round round = {.runs = calloc(probes_variant_count() + PROBE_COUNT, sizeof *round.runs)};
  size_t first = 0;
  for (enum probe_id probe = 0; round.runs && probe < PROBE_COUNT; probe++) {
    if (!(chosen & PROBE_BIT(probe))) {
      continue;
    }
    if (round.count - first >= BATCH_RUNS) {
      end_batch(worker, &round, first, heater, &options);
      first = round.count;
    }
    add_probe(worker, &round, probe, &options);
  }
  if (round.runs) {
    end_batch(worker, &round, first, heater, &options);
  }
  return round;
}

bool round_run_batch(struct worker *worker, struct round *round, double step_seconds) {
  if (!round->runs) {
    return problem_set(&worker->problem, PROBLEM_ERROR, "the host is out of memory");
  }
  struct run *first = round->runs + round->done;
  struct run *heater = first;
  while (heater->options.heater) {
    heater++;
  }
  heater->options.step_nanoseconds = (uint32_t)(step_seconds * 1e9);
  const size_t count = (size_t)(heater - first) + 1;
  round->done += count;
  return reporter_run(worker, first, count, SOAK_WINDOW);
}

void round_free(struct round *round) {
  for (size_t i = round->done; i < round->count; i++) {
    run_free(&round->runs[i]);
  }
  free(round->runs);
  *round = (struct round){0};
}
