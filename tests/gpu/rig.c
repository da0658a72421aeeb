#include "tests/gpu/rig.h"

#include "protocol/problem.h"
#include "worker/driver/inventory.h"
#include "worker/driver/sensors.h"

static void take_first(const struct record *record, void *context) {
  struct rig *rig = context;
  if (record->kind == RECORD_PROBLEM) {
    rig->problem = record->problem;
  } else if (!rig->gpu.uuid[0]) {
    rig->gpu = record->gpu;
  }
}

bool rig_open(struct rig *rig, uint64_t arena_bytes) {
  *rig = (struct rig){0};
  problem_set(&rig->problem, PROBLEM_SKIP, "the driver lists no GPU");
  inventory_list(take_first, rig);
  struct nvml_card card;
  if (!rig->gpu.uuid[0] || !card_open(&card, &rig->gpu, &rig->problem)) {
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
  return device_enter(&rig->device, arena_bytes < most ? arena_bytes : most, 0, &rig->problem);
}

struct trial_options rig_options(const struct rig *rig, uint64_t seed, bool light) {
  const uint64_t bytes = device_working_bytes(&rig->device, light ? LIGHT_BUFFER : 1024 * MEBIBYTE);
  return (struct trial_options){.seed = seed, .bytes = bytes, .light = light};
}

struct result rig_run(struct rig *rig, enum probe_id probe, const struct trial_options *options) {
  struct result result;
  trial_run(&rig->device, probe, probe_functions[probe], options, &result, &rig->problem);
  return result;
}

uint32_t rig_count_steps(struct rig *rig, enum probe_id probe, struct trial_options options,
                         uint32_t sm, uint32_t thread) {
  struct fault never = {.sm = sm, .thread = thread, .step = INT32_MAX};
  options.fault = &never;
  rig_run(rig, probe, &options);
  return never.steps_seen;
}
