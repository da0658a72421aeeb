#include "tests/gpu/rig.h"

#include <string.h>

#include "probes/reductions/monoid_cases.h"
#include "worker/driver/inventory.h"
#include "worker/driver/sensors.h"
#include "worker/runner/runner.h"

/* The product has taps in the drill's kernel only. This image takes the place of that one. */
extern const char tapped_kernels[];
__asm__(".pushsection .rodata\n.balign 64\ntapped_kernels:\n.incbin "
        "\"kernels/tapped.fatbin\"\n.popsection");

static void take_first(const struct record *record, void *context) {
  struct rig *rig = context;
  if (record->kind == RECORD_PROBLEM) {
    rig->problem = record->problem;
  } else if (record->kind == RECORD_GPU && !rig->gpu.uuid[0]) {
    rig->gpu = record->gpu;
  }
}

bool rig_open(struct rig *rig, uint64_t arena_bytes) {
  *rig = (struct rig){0};
  problem_set(&rig->problem, PROBLEM_SKIP, "the driver lists no GPU");
  inventory_list(take_first, rig);
  struct nvml_card card;
  if (!rig->gpu.uuid[0] || !card_open(&card, &rig->gpu, NULL, &rig->problem)) {
    return false;
  }
  struct properties properties = {0};
  sensors_read_fixed(&card, &properties);
  card_close(&card);
  if (!device_find(&rig->device, rig->gpu.uuid, &rig->problem)) {
    return false;
  }
  rig->device.peak = properties.value[PROPERTY_PEAK];
  const uint64_t most = (uint64_t)(0.8 * properties.value[PROPERTY_MEMORY_FREE]) & -MEBIBYTE;
  struct device *device = &rig->device;
  device->arena_bytes = at_most(arena_bytes, most);
  return device_enter(device, &rig->problem) &&
         CUDA_CALL(&device->cuda, &rig->problem, cuModuleLoadData, &device->modules[IMAGE_drill],
                   tapped_kernels);
}

struct run_options rig_options(const struct rig *rig, uint64_t seed, bool light) {
  const uint64_t bytes = device_working_bytes(&rig->device, light ? LIGHT_BUFFER : 1024 * MEBIBYTE);
  return (struct run_options){
      .seed = seed, .buffer = 3 * bytes / 2, .bytes = bytes, .light = light};
}

static void take_rerun(void *context, const struct result *result) {
  (void)context;
  (void)result; /* it is the run's own, which rig_run() returns */
}

struct result rig_run(struct rig *rig, enum probe_id probe, const struct variant *variant,
                      const struct run_options *options) {
  struct run run;
  struct runner runner = {.window = 1, .listener.on_rerun = rig->reruns ? take_rerun : NULL};
  run_start(&run, &rig->device, probe, variant, options);
  if (!runner_run(&runner, &run, 1) && !run.result.text[0]) {
    memcpy(run.result.text, runner.problem.text, TEXT_SIZE);
  }
  run_free(&run);
  return run.result;
}

bool rig_has_taps(struct rig *rig, const struct variant *variant) {
  char name[2 * CASE_SIZE];
  snprintf(name, sizeof name, "%s_injected", variant->kernel);
  CUfunction function = NULL;
  return device_kernel(&rig->device, name, &function, &rig->problem) && function;
}

uint32_t rig_count_steps(struct rig *rig, enum probe_id probe, const struct variant *variant,
                         struct run_options options, uint32_t sm, uint32_t thread) {
  struct injection never = {.sm = sm, .thread = thread, .step = INT32_MAX};
  options.injection = &never;
  rig_run(rig, probe, variant, &options);
  return never.steps_seen;
}

const struct variant *rig_monoid_case(const char *name) {
  static unsigned number;
  static struct variant variant;
  struct monoid_case found;
  for (number = 0; number < monoid_case_limit; number++) {
    if (monoid_case(number, &found) && strcmp(found.name, name) == 0) {
      variant = probe_monoid.variants[0];
      variant.detail = &number;
      return &variant;
    }
  }
  return NULL;
}
