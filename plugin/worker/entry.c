#include "worker/entry.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "protocol/problem.h"
#include "worker/driver/numa.h"
#include "worker/driver/sensors.h"
#include "worker/runner/lock.h"

/* A sound card that is empty and in the default compute mode has no reason to refuse a context. */
static void explain_refusal(struct worker *worker) {
  struct problem *problem = &worker->problem;
  struct problem unused;
  struct load load;
  const bool empty = card_read_load(&worker->card, &load, &unused) && !load_is_busy(&load) &&
                     !load.exclusive && !load.prohibited && !load.mps && !load.partitioned;
  problem->kind = empty ? PROBLEM_RESET : PROBLEM_SKIP;
  const size_t length = strlen(problem->text);
  snprintf(problem->text + length, sizeof problem->text - length, "; %s",
           empty ? "the card is empty, and admits no context"
                 : "another process has the card to itself");
}

static void send_driver_start(double seconds) {
  SEND(RECORD_DRIVER, .driver = seconds);
}

void worker_send_problem(struct worker *worker) {
  if (worker->problem.kind == PROBLEM_REFUSED) {
    explain_refusal(worker);
  }
  if (worker->problem.text[0]) {
    SEND(RECORD_PROBLEM, .problem = worker->problem);
    worker->problem = (struct problem){0};
  }
}

static bool find_device(struct worker *worker) {
  if (!device_find(&worker->device, worker->request->gpu.uuid, &worker->problem)) {
    return false;
  }
  worker->device.peak = worker->properties.value[PROPERTY_PEAK];
  device_describe(&worker->device, &worker->properties);
  SEND(RECORD_PROPERTIES, .properties = worker->properties);
  return true;
}

static void work_inside(struct worker *worker, worker_task *task) {
  const struct request *request = worker->request;
  struct plan *plan = &worker->plan;
  const uint64_t bytes = device_working_bytes(&worker->device, plan->buffer);
  worker->options = (struct run_options){.seed = request->seed,
                                         .buffer = plan->buffer,
                                         .bytes = bytes,
                                         .light = plan->light,
                                         .sized = request->elements > 0,
                                         .elements = request->elements};
  SEND(RECORD_PLAN, .plan = *plan);

  const bool usual = request->task == TASK_EXAM && !request->variant[0] && !request->elements;
  const uint64_t arena = (usual ? bytes : plan->buffer) + SPARE_BYTES;
  if (device_enter(&worker->device, arena, plan->busy ? request->headroom : 0, &worker->problem) &&
      task(worker)) {
    sensors_read_state(&worker->card, &worker->properties);
    SEND(RECORD_PROPERTIES, .properties = worker->properties);
    if (!plan->busy && card_has_company(&worker->card)) {
      plan->busy = true;
      SEND(RECORD_PLAN, .plan = *plan);
    }
  }
  worker_send_problem(worker); /* before leaving, which can hang on a faulty card */
  device_leave(&worker->device);
}

static void enter_if_allowed(struct worker *worker, worker_task *task) {
  const struct request *request = worker->request;
  const int lock = lock_take(request->gpu.uuid, request->patience, worker->lifeline);
  if (lock < 0 && errno == EADDRINUSE) {
    problem_set(&worker->problem, PROBLEM_SKIP, "another gpu-selftest worker is on the card");
    return;
  }
  if (lock < 0) {
    problem_set(&worker->problem, PROBLEM_ERROR, "cannot lock the card: %s", strerror(errno));
    return;
  }
  numa_prefer_node_of(request->gpu.pci);
  /* The slow start of CUDA comes between two looks, so that the second is fresh when the context
   * is made, and the first keeps CUDA off a card that is not ours to enter. */
  struct load load;
  if (card_read_load(&worker->card, &load, &worker->problem) &&
      admit(request, &load, &worker->plan, &worker->problem) && find_device(worker) &&
      card_read_load(&worker->card, &load, &worker->problem) &&
      admit(request, &load, &worker->plan, &worker->problem) &&
      !lifeline_is_cut(worker->lifeline)) {
    work_inside(worker, task);
  }
  close(lock);
}

void worker_enter(const struct request *request, const struct lifeline *lifeline,
                  worker_task *task) {
  struct worker worker = {.request = request, .lifeline = lifeline};
  if (card_open(&worker.card, &request->gpu, send_driver_start, &worker.problem)) {
    sensors_read_fixed(&worker.card, &worker.properties);
    sensors_read_state(&worker.card, &worker.properties);
    SEND(RECORD_PROPERTIES, .properties = worker.properties);
    if (task) {
      enter_if_allowed(&worker, task);
    } else {
      find_device(&worker);
    }
    worker_send_problem(&worker); /* while the card is open, to explain a refusal */
    card_close(&worker.card);
  }
  worker_send_problem(&worker);
}
