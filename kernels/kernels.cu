// All the kernels, as one module.
#include "kernels/arithmetic.cuh"
#include "kernels/memory.cuh"
#include "kernels/monoid.cuh"
#include "kernels/sharing.cuh"
#include "kernels/sums.cuh"
#include "kernels/tensor.cuh"
