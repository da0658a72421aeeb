#include "probes/probes.h"

#include <stdlib.h>
#include <string.h>

#define PROBE_ADDRESS(name, ...) &probe_##name,
const struct probe *const probes[PROBE_COUNT] = {PROBE_TABLE(PROBE_ADDRESS)};

struct run *probes_start(struct device *device, probe_set chosen, const char *variant_name,
                         const struct run_options *options, size_t *count) {
  size_t most = 0;
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    most += probes[probe]->count;
  }
  struct run *runs = calloc(most, sizeof *runs);
  *count = 0;
  for (enum probe_id probe = 0; runs && probe < PROBE_COUNT; probe++) {
    for (size_t i = 0; chosen & PROBE_BIT(probe) && i < probes[probe]->count; i++) {
      const struct variant *variant = &probes[probe]->variants[i];
      if (variant_name[0] ? strcmp(variant->name, variant_name) == 0 : !variant->on_request) {
        run_start(&runs[(*count)++], device, probe, variant, options);
      }
    }
  }
  return runs;
}
