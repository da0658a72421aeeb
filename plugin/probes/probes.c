#include "probes/probes.h"

#include <string.h>

#include "probes/sm/frame/dense.h"
#include "probes/sm/frame/screen.h"
#include "probes/sm/movement/bulk.h"
#include "probes/sm/programs/program.h"
#include "protocol/variant_catalog.h"

#define PROBE_ADDRESS(name, ...) &probe_##name,
const struct probe *const probes[PROBE_COUNT] = {PROBE_TABLE(PROBE_ADDRESS)};

size_t probes_variant_count(void) {
  size_t count = 0;
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    count += probes[probe]->count;
  }
  return count;
}

const struct variant *probes_variant(enum probe_id probe, const char *name) {
  for (size_t i = 0; i < probes[probe]->count; i++) {
    if (strcmp(probes[probe]->variants[i].name, name) == 0) {
      return &probes[probe]->variants[i];
    }
  }
  return NULL;
}

bool probes_can_plan_ahead(const struct run *run) {
  const struct variant *variant = run->variant;
  /* These frames take addresses only as they enqueue, but a tensor map has one in it. */
  return (variant->enqueue == dense_enqueue || variant->enqueue == screen_enqueue ||
          variant->enqueue == program_enqueue) &&
         variant->plan != bulk_plan_tensor;
}

size_t probes_start(struct run *runs, struct device *device, probe_set chosen,
                    const char *variant_name, const struct run_options *options) {
  size_t count = 0;
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    for (size_t i = 0; chosen & PROBE_BIT(probe) && i < probes[probe]->count; i++) {
      const struct variant *variant = &probes[probe]->variants[i];
      if ((variant_name[0] ? strcmp(variant->name, variant_name) == 0 : !variant->on_request) &&
          !variant_set_names(options->excluded, probe, variant->name)) {
        run_start(&runs[count++], device, probe, variant, options);
      }
    }
  }
  return count;
}

void probes_sort(struct run *runs, size_t count, int (*rank_of)(const struct run *)) {
  for (size_t i = 1; i < count; i++) {
    const struct run run = runs[i];
    size_t place = i;
    for (; place > 0 && rank_of(&runs[place - 1]) > rank_of(&run); place--) {
      runs[place] = runs[place - 1];
    }
    runs[place] = run;
  }
}
