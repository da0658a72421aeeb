/* The probes of protocol/probe_table.h as tables of variants. */
#ifndef PROBES_PROBES_H
#define PROBES_PROBES_H

#include "worker/runner/run.h"

#define PROBE_DECLARATION(name, ...) extern const struct probe probe_##name;
PROBE_TABLE(PROBE_DECLARATION)

extern const struct probe *const probes[PROBE_COUNT];

/* Of all probes together. */
size_t probes_variant_count(void);

/* NULL if the probe has none of this name. */
const struct variant *probes_variant(enum probe_id probe, const char *name);

/* Starts a run of each variant of the chosen probes, in order: of those with this name or, if it is
 * empty, of all that an exam has. Returns their number. */
size_t probes_start(struct run *runs, struct device *device, probe_set chosen,
                    const char *variant_name, const struct run_options *options);

/* Whether the run is fit for runner_plan_ahead(). */
bool probes_can_plan_ahead(const struct run *run);

/* Lowest rank first. Runs of one rank keep their order. */
void probes_sort(struct run *runs, size_t count, int (*rank_of)(const struct run *));

#endif
