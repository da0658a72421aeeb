/* The CUDA driver's functions, and what their errors say about a card. */
#ifndef WORKER_DRIVER_CUDA_API_H
#define WORKER_DRIVER_CUDA_API_H

#include <cuda.h>

#include "protocol/record.h"
#include "worker/driver/library.h"

/* clang-format off */
#define CUDA_FUNCTIONS(F)                                                                          \
  F(cuDriverGetVersion) F(cuGetErrorName) F(cuInit)                                                \
  F(cuDeviceGet) F(cuDeviceGetAttribute) F(cuDeviceGetUuid_v2)                                     \
  F(cuDevicePrimaryCtxSetFlags) F(cuDevicePrimaryCtxRetain) F(cuDevicePrimaryCtxRelease)           \
  F(cuCtxSetCurrent) F(cuCtxSetLimit) F(cuStreamQuery) F(cuStreamWriteValue32)                     \
  F(cuModuleLoadData) F(cuModuleGetFunction) F(cuFuncSetAttribute)                                 \
  F(cuOccupancyMaxActiveBlocksPerMultiprocessor) F(cuLaunchKernel) F(cuLaunchCooperativeKernel)    \
  F(cuMemGetInfo) F(cuMemAlloc) F(cuMemFree) F(cuMemHostAlloc) F(cuMemFreeHost)                    \
  F(cuMemsetD32Async) F(cuMemsetD2D32Async) F(cuMemcpyHtoDAsync) F(cuMemcpyDtoHAsync)              \
  F(cuTensorMapEncodeTiled) F(cuTensorMapEncodeIm2col)                                             \
  F(cuEventCreate) F(cuEventDestroy) F(cuEventRecord) F(cuEventSynchronize)                        \
  F(cuEventElapsedTime) F(cuCtxSynchronize) F(cuStreamCreate) F(cuLaunchKernelEx)                  \
  F(cuDeviceCanAccessPeer) F(cuCtxEnablePeerAccess) F(cuMemcpyPeerAsync) F(cuStreamWaitEvent)
/* clang-format on */

struct cuda_api {
  CUDA_FUNCTIONS(LIBRARY_POINTER)
};

/* Loads and initialises the driver, which then sees only the GPUs with these UUIDs, joined by
 * commas, and in their order. Once a process. */
bool cuda_start(struct cuda_api *api, const char *uuids, struct problem *problem);

/* True on success; otherwise describes the failed call and whom it blames. */
bool cuda_check(const struct cuda_api *api, CUresult result, const char *call,
                struct problem *problem);

#define CUDA_CALL(api, problem, function, ...)                                                     \
  cuda_check(api, (api)->function(__VA_ARGS__), #function, problem)

#endif
