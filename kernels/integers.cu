// The dense exam of integer arithmetic, conversions and atomics.
#include "kernels/sm/instructions/convert.h"
#include "kernels/sm/instructions/forms.cuh"
#include "kernels/sm/instructions/global_atomic.h"
#include "kernels/sm/instructions/integer.h"
#include "kernels/sm/instructions/shared_atomic.h"

INTEGER_INSTRUCTIONS(INSTRUCTION_KERNEL)
CONVERT_INSTRUCTIONS(INSTRUCTION_KERNEL)
GLOBAL_ATOMIC_INSTRUCTIONS(INSTRUCTION_KERNEL)
SHARED_ATOMIC_INSTRUCTIONS(INSTRUCTION_KERNEL)
