// The kernels that need instructions of compute capability 9.0 alone (sm_90a).
#include "kernels/sm/wgmma.cuh"
#include "kernels/sm/wgmma_rate.cuh"

WGMMA_INSTRUCTIONS(WGMMA_KERNEL)
