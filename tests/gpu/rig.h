/* The first GPU of the host, entered through the worker's own code, for tests and benchmarks. */
#ifndef TESTS_GPU_RIG_H
#define TESTS_GPU_RIG_H

#include "probes/probes.h"
#include "worker/runner/admission.h"

struct rig {
  struct gpu_identity gpu;
  struct device device;
  struct problem problem;
  bool reruns; /* run a wrong variant again, as a worker does */
};

/* Takes `arena_bytes`, or most of the free memory if that is less. False, with the problem, if
 * there is no usable GPU. End with device_leave(). */
bool rig_open(struct rig *rig, uint64_t arena_bytes);

/* Those of a default cycle, on an idle card or beside a job. */
struct run_options rig_options(const struct rig *rig, uint64_t seed, bool light);

/* Runs one variant once. With an injection, every kernel of kernels/portable.cu has taps. */
struct result rig_run(struct rig *rig, enum probe_id probe, const struct variant *variant,
                      const struct run_options *options);

/* Whether the variant's kernels can take an injection. */
bool rig_has_taps(struct rig *rig, const struct variant *variant);

/* How many steps a run of the variant takes in this thread of this SM. */
uint32_t rig_count_steps(struct rig *rig, enum probe_id probe, const struct variant *variant,
                         struct run_options options, uint32_t sm, uint32_t thread);

/* The variant of monoid that runs the case of this name alone. It lasts until the next call. */
const struct variant *rig_monoid_case(const char *name);

#endif
