#include "worker/tasks.h"

#include <stdlib.h>

#include "kernels/mix.h"
#include "probes/probes.h"
#include "worker/reporter.h"
#include "worker/runner/runner.h"
#include "worker/window.h"

enum { SWEEP_LAPS = 11 };

/* Beside a job, it matters how long the memory is held. */
static void plan_ahead(const struct worker *worker, struct run *runs, size_t count) {
  for (size_t i = 0; worker->plan.light && !worker->device.context && i < count; i++) {
    if (probes_can_plan_ahead(&runs[i]) && !lifeline_must_leave(worker->lifeline)) {
      runner_plan_ahead(&runs[i]);
    }
  }
}

/* While our kernels wait for a transfer the card turns to the job, and turning back costs it time.
 * So one transfer comes before all kernels, and the other after them. */
static int rank_beside_job(const struct run *run) {
  return (run->result.probe == PROBE_d2h) - (run->result.probe == PROBE_h2d);
}

static void free_runs(struct run *runs, size_t count) {
  for (size_t i = 0; i < count; i++) {
    run_free(&runs[i]);
  }
}

/* Runs the variants that probes_start() chooses. */
static bool run_chosen(struct worker *worker, probe_set chosen, const char *variant,
                       const struct run_options *options) {
  struct run *runs = calloc(probes_variant_count(), sizeof *runs);
  size_t count = runs ? probes_start(runs, &worker->device, chosen, variant, options) : 0;
  bool finished = false;
  if (!runs) {
    problem_set(&worker->problem, PROBLEM_ERROR, "the host is out of memory");
  } else if (count == 0 && variant[0]) {
    problem_set(&worker->problem, PROBLEM_ERROR, "the chosen probes have no variant \"%s\"",
                variant);
  } else {
    if (options->light) {
      probes_sort(runs, count, rank_beside_job);
    }
    plan_ahead(worker, runs, count);
    if (worker_occupy(worker)) {
      count = chosen & PROBE_BIT(PROBE_mem_write) ? window_arrange(worker, runs, count) : count;
      finished = reporter_run(worker, runs, count, options->light ? LIGHT_WINDOW : 1);
      window_report(worker, runs, count);
    } else {
      free_runs(runs, count);
    }
  }
  free(runs);
  return finished;
}

static bool run_drill(struct worker *worker) {
  struct run_options options = worker->options;
  options.injection =
      &(struct injection){.sm = worker->request->drill_sm, .bit = (uint32_t)options.seed};
  return run_chosen(worker, PROBE_BIT(PROBE_sm_int), DRILL_VARIANT, &options);
}

bool task_exam(struct worker *worker) {
  const struct request *request = worker->request;
  return run_chosen(worker, request->probes, request->variant, &worker->options) &&
         (!request->drill || run_drill(worker));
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

bool task_sweep(struct worker *worker) {
  uint64_t sizes[SWEEP_SIZES];
  sweep_sizes(worker->options.seed, sizes);
  struct run_options options = worker->options;
  options.sized = true;
  options.laps = SWEEP_LAPS;
  for (size_t i = 0; i < SWEEP_SIZES; i++) {
    options.elements = sizes[i];
    if (!run_chosen(worker, PROBE_BIT(PROBE_sum_shuffle), "", &options)) {
      return false;
    }
  }
  return true;
}
