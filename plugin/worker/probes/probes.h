/* The probes of protocol/probe_table.h as functions. */
#ifndef WORKER_PROBES_PROBES_H
#define WORKER_PROBES_PROBES_H

#include "worker/runner/trial.h"

#define PROBE_DECLARATION(name, group, bound, needs, description) probe_function probe_##name;
PROBE_TABLE(PROBE_DECLARATION)

extern probe_function *const probe_functions[PROBE_COUNT];

/* For a soak: writes a pattern over all its elements before it reads any back. */
probe_function probe_all_memory;

#endif
