/* Stands in for the worker in test_plans.py. It enters the card as a worker does, plans and queues
 * every variant, and prints each launch as a line of JSON in place of making it.
 *
 *   plans full|light|smallest|soak */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/memory/march.h"
#include "probes/memory/march.h"
#include "probes/probes.h"
#include "probes/sm/frame/dense.h"
#include "probes/sm/frame/heater.h"
#include "probes/sm/frame/screen.h"
#include "probes/sm/programs/program.h"
#include "tests/gpu/watch.h"
#include "worker/driver/inventory.h"
#include "worker/round.h"
#include "worker/runner/runner.h"

/* How much one launch does, in the terms of its frame. */
static void print_work(const struct run *run, struct call call) {
  const struct variant *variant = run->variant;
  if (strstr(call.name, "_heater")) {
    printf("\"heater\": %s", call.beside ? "\"beside\"" : "\"alone\"");
  } else if (probe_catalog[run->result.probe].group != GROUP_SM) {
    const bool part = variant->check == march_check && strcmp(call.name, "send_back") != 0;
    printf("\"bytes\": %" PRIu64,
           part ? 4 * ((const struct march_args *)call.args)->count : run->scratch_bytes);
  } else if (strncmp(call.name, variant->kernel, strlen(variant->kernel)) != 0) {
    printf("\"bytes\": 0"); /* the runner's, which sends outputs back */
  } else if (variant->enqueue == dense_enqueue) {
    const struct dense *dense = run->state;
    printf("\"results\": %" PRIu64 ", \"shared_needed\": %u, \"scratch\": %" PRIu64
           ", \"waits_first\": %u",
           (uint64_t)dense->args.tiles * dense->subject.questions * DENSE_LANES,
           dense->args.table_bytes > DENSE_TABLE_BYTES_MAX ? UINT32_MAX : DENSE_SHARED_BYTES_MIN,
           run->scratch_bytes, ((const struct dense_args *)call.args)->has_scratch);
  } else if (variant->enqueue == program_enqueue) {
    printf("\"rounds\": %u, \"doubles\": %u", ((const struct program_args *)call.args)->rounds,
           ((const struct program_size *)variant->detail)->doubles);
  } else if (variant->enqueue == screen_enqueue && ((struct screen *)run->state)->operations > 0) {
    printf("\"operations\": %.0f", ((struct screen *)run->state)->operations);
  } else {
    printf("\"steps\": %u", ((const struct screen_args *)call.args)->steps);
  }
}

static bool print_launch(struct call call, void *context) {
  const struct run *run = *(const struct run **)context;
  if (call.args) {
    printf("{\"launch\": \"%s\", \"probe\": \"%s\", \"variant\": \"%s\", \"instruction\": \"%s\", "
           "\"blocks\": %u, \"threads\": %u, \"shared\": %u, ",
           call.name, probe_catalog[run->result.probe].name, run->variant->name,
           run->variant->instruction ? run->variant->instruction : "", call.blocks, call.threads,
           call.shared_bytes);
    print_work(run, call);
    puts("}");
  }
  return false;
}

static void take_in_hand(void *context, const struct run *run) {
  *(const struct run **)context = run;
}

static CUresult find_any_kernel(CUfunction *function, CUmodule module, const char *name) {
  (void)name;
  *function = (CUfunction)module;
  return CUDA_SUCCESS;
}

/* Nothing has run, so of the outcomes only "skipped" and "unsupported" mean anything. */
static bool queue_batch(struct worker *worker, struct run *runs, size_t count) {
  const struct run *in_hand = NULL;
  struct runner runner = {.window = 1, .listener = {&in_hand, .on_enqueue = take_in_hand}};
  watch_start(&worker->device, (struct watch_hooks){print_launch, .context = &in_hand});
  const bool finished = runner_run(&runner, runs, count);
  watch_stop();
  worker->problem = runner.problem;
  for (struct run *run = runs; run < runs + count; run++) {
    printf("{\"run\": \"%s/%s\", \"since\": %u, \"outcome\": \"%s\"}\n",
           probe_catalog[run->result.probe].name, run->variant->name, run->variant->since,
           outcome_names[run->result.outcome]);
    run_free(run);
  }
  return finished;
}

static bool queue_exam(struct worker *worker) {
  struct run *runs = calloc(probes_variant_count(), sizeof *runs);
  const bool finished =
      runs && queue_batch(worker, runs,
                          probes_start(runs, &worker->device, ALL_PROBES, "", &worker->options));
  free(runs);
  return finished;
}

static bool queue_soak(struct worker *worker) {
  const unsigned capability = worker->device.capability;
  const enum probe_id heater = capability == 90   ? PROBE_sm_wgmma
                               : capability >= 80 ? PROBE_sm_tensor
                                                  : PROBE_sm_fp32;
  struct round round = round_plan(worker, probe_select("sm"), heater, 1);
  bool going = round.runs != NULL;
  for (size_t end = 1; going && end <= round.count; end++) {
    if (!round.runs[end - 1].options.heater) {
      going = queue_batch(worker, round.runs + round.done, end - round.done);
      round.done = end;
    }
  }
  round_free(&round);
  return going;
}

static bool task_print(struct worker *worker) {
  struct device *device = &worker->device;
  printf("{\"capability\": %u, \"sms\": %u, \"sm_threads\": %u, \"shared\": %u, \"hertz\": %u000, "
         "\"fp64_ratio\": %u, \"peak\": %.0f}\n",
         device->capability, device->sms, device->sm_threads, device->shared_bytes,
         device->kilohertz, device->fp64_ratio, device->peak);
  fflush(stdout); /* the worker's records go to the same file */
  device->cuda.cuModuleGetFunction = find_any_kernel;
  const bool finished = worker_occupy(worker) &&
                        (worker->request->task == TASK_SOAK ? queue_soak : queue_exam)(worker);
  printf("{\"finished\": %s}\n", finished ? "true" : "false");
  fflush(stdout);
  return finished;
}

static void take_gpu(const struct record *record, void *context) {
  if (record->kind == RECORD_GPU) {
    ((struct request *)context)->gpu = record->gpu;
  }
}

int main(int argc, char **argv) {
  const char *size = argc == 2 ? argv[1] : "";
  static struct lifeline lifeline;
  struct request request = {.task = strcmp(size, "soak") == 0 ? TASK_SOAK : TASK_EXAM,
                            .probes = ALL_PROBES,
                            .seed = 1,
                            .buffer = 1024 * MEBIBYTE,
                            .light = strcmp(size, "light") == 0,
                            .frugal = strcmp(size, "smallest") == 0};
  inventory_list(take_gpu, &request);
  worker_enter(&request, &lifeline, task_print);
  return EXIT_SUCCESS;
}
