/* sm_scatter. */
#include "probes/probes.h"
#include "probes/sm/instruction.h"

DEFINE_PROBE(sm_scatter, GLOBAL_ATOMIC_INSTRUCTIONS(INSTRUCTION_ROW));
