/* A worker's stay on one GPU: taking its lock, looking before entering, running probes with their
 * evidence, and leaving nothing behind. */
#ifndef WORKER_RUNNER_VISIT_H
#define WORKER_RUNNER_VISIT_H

#include "worker/driver/nvml_card.h"
#include "worker/runner/lifeline.h"
#include "worker/runner/trial.h"

struct visit {
  const struct request *request;
  const struct lifeline *lifeline;
  struct nvml_card card;
  struct device device;
  struct plan plan;
  struct properties properties;
  struct trial_options options; /* those of an ordinary probe on this visit */
  struct problem problem;
};

/* What is done inside the card; false if it met problem. */
typedef bool visit_task(struct visit *visit);

/* Sends every record but the last. With no task it only describes the GPU, and makes no context. */
void visit_gpu(const struct request *request, const struct lifeline *lifeline, visit_task *task);

/* Runs a probe and sends its start and its result; a wrong one is run again at once, to tell
 * whether it repeats. False if the visit cannot go on, or has been asked to stop. */
bool visit_probe(struct visit *visit, enum probe_id probe, probe_function *function,
                 const struct trial_options *options);

#endif
