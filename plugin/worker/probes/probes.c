#include "worker/probes/probes.h"

#define PROBE_FUNCTION(name, group, bound, needs, description) probe_##name,
probe_function *const probe_functions[PROBE_COUNT] = {PROBE_TABLE(PROBE_FUNCTION)};
