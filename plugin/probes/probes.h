/* The probes of protocol/probe_table.h as tables of variants. */
#ifndef PROBES_PROBES_H
#define PROBES_PROBES_H

#include "worker/runner/run.h"

#define PROBE_DECLARATION(name, ...) extern const struct probe probe_##name;
PROBE_TABLE(PROBE_DECLARATION)

extern const struct probe *const probes[PROBE_COUNT];

/* Starts a run of each variant of the chosen probes, in order: of those with this name or, if it is
 * empty, of all that an exam has. The caller frees each run, and the array. NULL without memory. */
struct run *probes_start(struct device *device, probe_set chosen, const char *variant_name,
                         const struct run_options *options, size_t *count);

#endif
