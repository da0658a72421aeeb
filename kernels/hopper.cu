// The kernels that need instructions of compute capability 9.0 alone (sm_90a).
#include "kernels/sm/attention_wgmma.cuh"
#include "kernels/sm/exchange.cuh"
#include "kernels/sm/wgmma.cuh"
#include "kernels/sm/wgmma_rate.cuh"

WGMMA_INSTRUCTIONS(WGMMA_KERNEL)
