#include "worker/window.h"

#include <string.h>

#include "probes/memory/march.h"
#include "probes/probes.h"
#include "protocol/clock.h"
#include "worker/reporter.h"
#include "worker/runner/placement.h"

/* A window is as much as this many launches of a memory probe take, if `buffer` allows. */
enum { WINDOW_LAUNCHES = 4 };

static const char *const test_variants[] = {"retention", "march", "narrow"};
enum { TEST_VARIANTS = sizeof test_variants / sizeof *test_variants };

/* The command's soak tests memory whichever probes it is given. */
static bool is_asked_for(const struct request *request, const char *variant) {
  const bool always = request->task == TASK_SOAK && request->extent == EXTENT_ALL;
  return (always || request->probes & PROBE_BIT(PROBE_mem_write)) &&
         (!request->variant[0] || strcmp(request->variant, variant) == 0) &&
         !variant_set_names(&request->excluded, PROBE_mem_write, variant);
}

static bool is_test_asked_for(const struct request *request) {
  bool asked = false;
  for (size_t i = 0; i < TEST_VARIANTS; i++) {
    asked |= is_asked_for(request, test_variants[i]);
  }
  return asked;
}

static uint64_t window_bytes(const struct worker *worker) {
  const uint64_t wanted = WINDOW_LAUNCHES * device_working_bytes(&worker->device, UINT32_MAX);
  return whole_pages(at_most(wanted, worker->plan.buffer + SPARE_BYTES));
}

static bool is_wanted(const struct worker *worker) {
  const struct request *request = worker->request;
  if (!is_test_asked_for(request) || worker->plan.light || request->elements) {
    return false;
  }
  /* Where the host's kernel hands out the pages, ballast would starve it and steer nothing. */
  return request->extent == EXTENT_ALL ||
         (request->extent == EXTENT_WINDOW && !worker->plan.busy && !worker->shares_memory &&
          device_cache_cannot_hold(&worker->device, window_bytes(worker)));
}

static void start(struct run *run, struct worker *worker, const char *variant) {
  struct run_options options = worker->options;
  options.seed = worker->window_seed;
  run_start(run, &worker->device, PROBE_mem_write, probes_variant(PROBE_mem_write, variant),
            &options);
}

static bool store(void *context) {
  struct worker *worker = context;
  if (variant_set_names(&worker->request->excluded, PROBE_mem_write, "retention")) {
    worker->device.stored.time = clock_steady(); /* which sets the pace of window_is_due() */
    return true;
  }
  struct run run;
  start(&run, worker, "retention");
  run.lifeline = worker->lifeline;
  march_store(&run);
  run_free(&run);
  if (run.halted) {
    worker->problem = run.problem;
  }
  return !run.halted;
}

static struct placement placement_for(struct worker *worker) {
  return (struct placement){&worker->device, worker->lifeline, &worker->problem, store, worker};
}

static bool move_to(struct worker *worker, uint64_t offset) {
  const struct placement placement = placement_for(worker);
  watcher_look(&worker->watcher);
  return placement_put_window(&placement, offset, window_bytes(worker), &worker->window);
}

bool window_open(struct worker *worker) {
  const struct request *request = worker->request;
  struct device *device = &worker->device;
  const bool wanted = is_wanted(worker);
  worker->window_seed = worker->options.seed;
  worker->window.blind = wanted && request->extent == EXTENT_WINDOW && !worker->sees_jobs;
  if (!wanted || worker->window.blind) {
    return device_trim_context(device, &worker->problem) &&
           device_take_arena(device, &worker->problem);
  }
  /* A variant that is asked for by name gets all of `buffer`, but these bring their own memory. */
  device->arena_bytes = at_most(device->arena_bytes, worker->options.bytes + SPARE_BYTES);
  /* The context is not trimmed here. That would leave a hole among its pages, and an allocation
   * that fitted the hole would not lie at its offset. */
  SEND(RECORD_START, .start = PROBE_mem_write);
  /* Loading the kernels takes time, and no ballast may be held for that long. */
  CUfunction function = NULL;
  if (!device_kernel(device, "fill_tiles", &function, &worker->problem)) {
    return false;
  }
  if (request->extent == EXTENT_WINDOW) {
    return move_to(worker, request->window);
  }
  const struct placement placement = placement_for(worker);
  return placement_take_all(&placement, worker->most_bytes, &worker->window);
}

/* The per-SM exam, which needs little memory, fills the wait of retention. Memory is timed after
 * that wait, when the driver has finished clearing the ballast. */
static int rank_of(const struct run *run) {
  if (probe_catalog[run->result.probe].group == GROUP_SM) {
    return 0;
  }
  return run->result.probe == PROBE_mem_write ? 2 - run->variant->on_request : 3;
}

size_t window_arrange(struct worker *worker, struct run *runs, size_t count) {
  if (!worker->window.placed || worker->request->variant[0]) {
    return count;
  }
  if (is_asked_for(worker->request, "retention")) {
    start(&runs[count++], worker, "retention");
  }
  probes_sort(runs, count, rank_of);
  return count;
}

/* Where a window must start to meet this fault again. Of two pages that are one it takes the
 * higher, since the lower is then in its ballast. Bad words may lie in either, or in both. */
static uint64_t start_for(const struct worker *worker, const struct bad_words *bad) {
  if (worker->request->extent == EXTENT_WINDOW || !bad->placed) {
    return worker->window.offset;
  }
  const uint64_t offset =
      bad->alias.known && bad->alias.offset > bad->highest ? bad->alias.offset : bad->highest;
  return offset - offset % PAGE_BYTES;
}

void window_report(struct worker *worker, const struct run *runs, size_t count) {
  bool tested = false;
  uint64_t bytes = 0;
  const struct result *wrong = NULL;
  for (const struct run *run = runs; run < runs + count; run++) {
    const enum outcome outcome = run->result.outcome;
    if (run->variant->check != march_check) {
      continue;
    }
    if (outcome != OUTCOME_PASS && outcome != OUTCOME_WRONG) {
      return;
    }
    tested |= run->result.elements > 0;
    /* The other variants give a bit only one of its values, so a stuck one may pass. */
    bytes = run->variant->enqueue == march_enqueue ? 4 * run->result.elements : bytes;
    wrong = !wrong && outcome == OUTCOME_WRONG ? &run->result : wrong;
  }
  if (tested) {
    struct window *window = &worker->window;
    window->bytes = device_cache_cannot_hold(&worker->device, bytes) ? bytes : 0;
    /* Bad memory is tested again, so that `clear` does not hide it for hours. */
    window->next = wrong ? start_for(worker, &wrong->bad_words) : window->next;
    SEND(RECORD_WINDOW, .window = *window);
  }
}

bool window_is_due(const struct worker *worker) {
  return clock_steady() >= worker->device.stored.time + worker->options.hold;
}

bool window_test(struct worker *worker) {
  struct run runs[TEST_VARIANTS];
  size_t count = 0;
  for (size_t i = worker->window.placed ? 0 : 1; i < TEST_VARIANTS; i++) {
    if (is_asked_for(worker->request, test_variants[i])) {
      start(&runs[count++], worker, test_variants[i]);
    }
  }
  const bool finished = reporter_run(worker, runs, count, 1);
  window_report(worker, runs, count);
  return finished;
}

bool window_next(struct worker *worker, uint64_t seed) {
  worker->window_seed = seed;
  if (!worker->window.placed) {
    worker->device.stored.time = clock_steady(); /* which sets the pace of window_is_due() */
    return true;
  }
  SEND(RECORD_START, .start = PROBE_mem_write);
  return worker->request->extent == EXTENT_ALL ? store(worker)
                                               : move_to(worker, worker->window.next);
}
