#include "worker/entry.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "protocol/problem.h"
#include "worker/driver/numa.h"
#include "worker/driver/nvlink.h"
#include "worker/driver/proc.h"
#include "worker/driver/sensors.h"
#include "worker/runner/lock.h"
#include "worker/window.h"

/* Of the free memory, where the host's kernel uses it too. */
#define SHARED_MEMORY_SHARE 0.9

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

bool worker_occupy(struct worker *worker) {
  if (worker->device.context) {
    return true;
  }
  if (lifeline_must_leave(worker->lifeline)) {
    return false;
  }
  watcher_expect_self(&worker->watcher);
  if (!device_make_context(&worker->device, &worker->problem)) {
    return false;
  }
  /* A job that began its context while we made ours is about to look at the free memory. */
  watcher_look(&worker->watcher);
  if (lifeline_must_leave(worker->lifeline)) {
    return false;
  }
  if (worker->request->yields && !worker->plan.busy) {
    const struct processes listed = card_processes(&worker->card);
    worker->sees_jobs = jobs_are_visible(&listed, (unsigned)getpid(), process_has_host_pids());
  }
  return window_open(worker);
}

static void adopt_plan(struct worker *worker) {
  const struct request *request = worker->request;
  struct plan *plan = &worker->plan;
  struct device *device = &worker->device;
  plan->no_dense_exam = !image_serves(&images[IMAGE_dense], device->capability);
  const uint64_t bytes = device_working_bytes(device, plan->buffer);
  worker->options = (struct run_options){.seed = request->seed,
                                         .buffer = plan->buffer,
                                         .bytes = bytes,
                                         .hold = request->hold,
                                         .light = plan->light,
                                         .smallest = plan_is_smallest(plan),
                                         .sized = request->elements > 0,
                                         .elements = request->elements,
                                         .excluded = &request->excluded};
  const bool usual = request->task != TASK_SWEEP && !request->variant[0] && !request->elements;
  device->arena_bytes = usual && plan_is_smallest(plan)
                            ? SMALLEST_ARENA
                            : (usual ? bytes : plan->buffer) + SPARE_BYTES;
  device->arena_may_grow =
      usual && plan_is_smallest(plan) && request->probes & PROBE_BIT(PROBE_mem_write);
  device->headroom = headroom_for(request, plan);
  SEND(RECORD_PLAN, .plan = *plan);
}

static void send_jobs(const struct processes *processes) {
  for (unsigned i = 0; i < at_most(processes->count, PROCESSES_MAX) && processes->pids[i]; i++) {
    SEND(RECORD_JOB, .job = process_describe(processes->pids[i]));
  }
}

static void send_ecc_rise(const struct worker *worker) {
  const struct ecc_rise rise = sensors_read_ecc_rise(&worker->card, &worker->properties);
  if (rise.corrected || rise.uncorrected) {
    SEND(RECORD_ECC_RISE, .ecc_rise = rise);
  }
}

static void work_inside(struct worker *worker, worker_task *task) {
  struct plan *plan = &worker->plan;
  adopt_plan(worker);
  const bool finished = task(worker);
  plan->yielded = lifeline_is_yielding(worker->lifeline);
  if (finished && !plan->yielded) {
    sensors_read_state(&worker->card, &worker->properties);
    SEND(RECORD_PROPERTIES, .properties = worker->properties);
  }
  /* Counted, not compared by pid: NVML's pids may be those of another namespace. */
  if (plan->yielded || (finished && !plan->busy && card_processes(&worker->card).count > 1)) {
    plan->busy = true;
    SEND(RECORD_PLAN, .plan = *plan);
  }
  if (plan->yielded && !finished && !worker->problem.text[0]) {
    problem_skip(&worker->problem, SKIP_YIELDED, "gave way to a job that was starting");
  }
  worker_send_problem(worker); /* before leaving, which can hang on a faulty card */
  device_leave(&worker->device);
  if (plan->yielded) {
    const struct processes processes = card_processes(&worker->card); /* ours is gone by now */
    send_jobs(&processes);
  }
  send_ecc_rise(worker);
}

static void read_ages(struct load *load) {
  for (unsigned i = 0; i < at_most(load->processes.count, PROCESSES_MAX); i++) {
    const double age = process_age(load->processes.pids[i]);
    if (age >= 0) {
      load->youngest = load->aged++ ? fmin(load->youngest, age) : age;
    }
  }
}

/* True if the card, as it is now, admits the worker. */
static bool look(struct worker *worker, struct load *load) {
  if (!card_read_load(&worker->card, load, &worker->problem)) {
    return false;
  }
  if (worker->request->settle > 0) {
    read_ages(load);
  }
  SEND(RECORD_OCCUPANCY, .occupancy = jobs_occupancy(load));
  send_jobs(&load->processes);
  worker->device.unified = load->unified;
  worker->shares_memory = load->host_pages || load->unified;
  worker->most_bytes =
      (uint64_t)((double)load->free_bytes * (worker->shares_memory ? SHARED_MEMORY_SHARE : 1));
  return admit(worker->request, load, &worker->plan, &worker->problem);
}

static bool watch_for_jobs(struct worker *worker, const struct load *admitted) {
  return !worker->request->yields ||
         watcher_start(&worker->watcher, &worker->card, &admitted->processes, worker->lifeline) ||
         problem_set(&worker->problem, PROBLEM_ERROR, "the worker cannot start a thread");
}

static void enter_if_allowed(struct worker *worker, worker_task *task) {
  const struct request *request = worker->request;
  const int lock = lock_take(request->gpu.uuid, request->patience, worker->lifeline);
  if (lock < 0 && errno == EADDRINUSE) {
    problem_skip(&worker->problem, SKIP_LOCKED, "another gpu-selftest worker is on the card");
    return;
  }
  if (lock < 0) {
    problem_set(&worker->problem, PROBLEM_ERROR, "cannot lock the card: %s", strerror(errno));
    return;
  }
  worker->lock = lock;
  numa_prefer_node_of(request->gpu.pci);
  /* The slow start of CUDA comes between two looks, so that the second is fresh when the context
   * is made, and the first keeps CUDA off a card that is not ours to enter. */
  struct load first;
  struct load second;
  if (look(worker, &first) && find_device(worker) && look(worker, &second) &&
      !lifeline_is_cut(worker->lifeline) && watch_for_jobs(worker, &first)) {
    work_inside(worker, task);
  }
  watcher_stop(&worker->watcher);
  lock_release(lock, request->gpu.uuid);
}

void worker_enter(const struct request *request, struct lifeline *lifeline, worker_task *task) {
  struct worker worker = {.request = request, .lifeline = lifeline};
  if (card_open(&worker.card, &request->gpu, send_driver_start, &worker.problem)) {
    sensors_read_fixed(&worker.card, &worker.properties);
    nvlink_read(&worker.card, &worker.properties);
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
