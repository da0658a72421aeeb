// The kernels that move data, and those that mix several units. The simulator runs some of them.
#pragma once

#include "kernels/sm/bulk.cuh"
#include "kernels/sm/copy.cuh"
#include "kernels/sm/ensemble.cuh"
#include "kernels/sm/mixed.cuh"
#include "kernels/sm/registers.cuh"
#include "kernels/sm/remote.cuh"
#include "kernels/sm/scatter.cuh"
