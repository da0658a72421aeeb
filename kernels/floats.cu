// The dense exam of floating-point and matrix arithmetic.
#include "kernels/sm/instructions/forms.cuh"
#include "kernels/sm/instructions/fp32.h"
#include "kernels/sm/instructions/fp64.h"
#include "kernels/sm/instructions/half.h"
#include "kernels/sm/instructions/special.h"
#include "kernels/sm/mma.cuh"

FP32_INSTRUCTIONS(INSTRUCTION_KERNEL)
FP64_INSTRUCTIONS(INSTRUCTION_KERNEL)
HALF_INSTRUCTIONS(INSTRUCTION_KERNEL)
SPECIAL_INSTRUCTIONS(INSTRUCTION_KERNEL)
MMA_INSTRUCTIONS(MMA_KERNEL)
