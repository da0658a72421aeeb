/* The first GPU of the host, entered through the worker's own code, for tests and benchmarks. */
#ifndef TESTS_GPU_RIG_H
#define TESTS_GPU_RIG_H

#include "worker/probes/probes.h"
#include "worker/runner/admission.h"

struct rig {
  struct gpu_identity gpu;
  struct device device;
  struct problem problem;
};

/* Takes `arena_bytes`, or most of the free memory if that is less. False, with the problem, if
 * there is no usable GPU. End with device_leave(). */
bool rig_open(struct rig *rig, uint64_t arena_bytes);

/* Those of a default cycle, on an idle card or beside a job. */
struct trial_options rig_options(const struct rig *rig, uint64_t seed, bool light);

struct result rig_run(struct rig *rig, enum probe_id probe, const struct trial_options *options);

/* How many steps a run of the probe takes in this thread of this SM. */
uint32_t rig_count_steps(struct rig *rig, enum probe_id probe, struct trial_options options,
                         uint32_t sm, uint32_t thread);

#endif
