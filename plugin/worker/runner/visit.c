#include "worker/runner/visit.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "protocol/problem.h"
#include "worker/driver/numa.h"
#include "worker/driver/sensors.h"
#include "worker/runner/lock.h"

/* Cards behind one PCIe switch share its uplink, so workers take turns at the link. */
#define LINK_PATIENCE 1.0

static bool run_on_link(struct visit *visit, enum probe_id probe, probe_function *function,
                        const struct trial_options *options, struct result *result) {
  const int lock = options->light ? -1 : lock_take("link", LINK_PATIENCE, visit->lifeline);
  const bool finished =
      trial_run(&visit->device, probe, function, options, result, &visit->problem);
  if (lock >= 0) {
    close(lock);
  } else {
    result->speed = 0;
  }
  if (result->outcome == OUTCOME_PASS) {
    const double peak = sensors_read_link(&visit->card, &visit->properties);
    /* A faster path than PCIe, such as NVLink-C2C, has no peak that we can compute. */
    result->peak_bytes_per_second = peak >= result->bytes_per_second ? peak : 0;
  }
  return finished;
}

/* The failure is already certain, so it is sent before a second run can hang or crash. */
static bool gather_evidence(struct visit *visit, probe_function *function,
                            struct trial_options options, struct result *result) {
  struct properties state = {0};
  sensors_read_state(&visit->card, &state);
  result->temperature = state.value[PROPERTY_TEMPERATURE];
  result->sm_clock = state.value[PROPERTY_SM_CLOCK];
  result->memory_clock = state.value[PROPERTY_MEMORY_CLOCK];
  SEND(RECORD_MISMATCH, .mismatch = *result);

  options.fault = NULL;
  options.stage = STAGE_WHOLE;
  struct result again;
  const bool finished =
      trial_run(&visit->device, result->probe, function, &options, &again, &visit->problem);
  result->repeatable = again.outcome == OUTCOME_WRONG;
  result->rerun_failed = !result->repeatable && again.outcome != OUTCOME_PASS;
  return finished;
}

bool visit_probe(struct visit *visit, enum probe_id probe, probe_function *function,
                 const struct trial_options *options) {
  if (lifeline_is_cut(visit->lifeline)) {
    return false;
  }
  SEND(RECORD_START, .start = probe);
  struct record record = {.kind = RECORD_RESULT};
  struct result *result = &record.result;
  bool finished =
      probe_catalog[probe].bound == BOUND_LINK
          ? run_on_link(visit, probe, function, options, result)
          : trial_run(&visit->device, probe, function, options, result, &visit->problem);
  result->drill = options->fault != NULL;
  if (finished && options->fault && !options->fault->fired) {
    *result = (struct result){.probe = probe, .outcome = OUTCOME_ERROR, .drill = true};
    snprintf(result->text, sizeof result->text, "the card has no SM %u", options->fault->sm);
  }
  result->rerun_failed = result->outcome == OUTCOME_WRONG; /* until one has answered */
  if (finished && result->outcome == OUTCOME_WRONG) {
    finished = gather_evidence(visit, function, *options, result);
  }
  lifeline_send(&record);
  if (!finished && visit->problem.kind == PROBLEM_SKIP) {
    visit->problem = (struct problem){0}; /* memory ran out for this probe alone */
    return true;
  }
  return finished;
}

static bool find_device(struct visit *visit) {
  if (!device_find(&visit->device, visit->request->gpu.uuid, &visit->problem)) {
    return false;
  }
  visit->device.peak = visit->properties.value[PROPERTY_PEAK];
  device_describe(&visit->device, &visit->properties);
  SEND(RECORD_PROPERTIES, .properties = visit->properties);
  return true;
}

static void work_inside(struct visit *visit, visit_task *task) {
  const struct request *request = visit->request;
  struct plan *plan = &visit->plan;
  const uint64_t bytes = device_working_bytes(&visit->device, plan->buffer);
  visit->options =
      (struct trial_options){.seed = request->seed, .bytes = bytes, .light = plan->light};
  SEND(RECORD_PLAN, .plan = *plan);

  const uint64_t arena = (request->task == TASK_EXAM ? bytes : plan->buffer) + SPARE_BYTES;
  if (device_enter(&visit->device, arena, plan->busy ? request->headroom : 0, &visit->problem) &&
      task(visit)) {
    sensors_read_state(&visit->card, &visit->properties);
    SEND(RECORD_PROPERTIES, .properties = visit->properties);
    if (!plan->busy && card_has_company(&visit->card)) {
      plan->busy = true;
      SEND(RECORD_PLAN, .plan = *plan);
    }
  }
  /* Before leaving, which can hang on a faulty card. */
  if (visit->problem.text[0]) {
    SEND(RECORD_PROBLEM, .problem = visit->problem);
    visit->problem = (struct problem){0};
  }
  device_leave(&visit->device);
}

static void enter_if_allowed(struct visit *visit, visit_task *task) {
  const struct request *request = visit->request;
  const int lock = lock_take(request->gpu.uuid, request->patience, visit->lifeline);
  if (lock < 0 && errno == EADDRINUSE) {
    problem_set(&visit->problem, PROBLEM_SKIP, "another gpu-selftest worker is on the card");
    return;
  }
  if (lock < 0) {
    problem_set(&visit->problem, PROBLEM_ERROR, "cannot lock the card: %s", strerror(errno));
    return;
  }
  numa_prefer_node_of(request->gpu.pci);
  /* The slow start of CUDA comes between two looks, so that the second is fresh when the context
   * is made, and the first keeps CUDA off a card that is not ours to enter. */
  struct load load;
  if (card_read_load(&visit->card, &load, &visit->problem) &&
      admit(request, &load, &visit->plan, &visit->problem) && find_device(visit) &&
      card_read_load(&visit->card, &load, &visit->problem) &&
      admit(request, &load, &visit->plan, &visit->problem) && !lifeline_is_cut(visit->lifeline)) {
    work_inside(visit, task);
  }
  close(lock);
}

void visit_gpu(const struct request *request, const struct lifeline *lifeline, visit_task *task) {
  struct visit visit = {.request = request, .lifeline = lifeline};
  if (card_open(&visit.card, &request->gpu, &visit.problem)) {
    sensors_read_fixed(&visit.card, &visit.properties);
    sensors_read_state(&visit.card, &visit.properties);
    SEND(RECORD_PROPERTIES, .properties = visit.properties);
    if (task) {
      enter_if_allowed(&visit, task);
    } else {
      find_device(&visit);
    }
    card_close(&visit.card);
  }
  if (visit.problem.text[0]) {
    SEND(RECORD_PROBLEM, .problem = visit.problem);
  }
}
