// The one kernel that only the probe peer needs. It moves its data with those of portable.cu.
#include "kernels/peer/reduction.cuh"
