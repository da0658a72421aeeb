#include "worker/driver/cuda_api.h"

#include <stdlib.h>

#include "protocol/problem.h"

/* Only errors that the device itself raises blame it; an unfamiliar one pages nobody. */
static enum problem_kind blame(CUresult result) {
  switch (result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
  case CUDA_ERROR_DEVICE_UNAVAILABLE:
    return PROBLEM_SKIP;
  case CUDA_ERROR_ECC_UNCORRECTABLE:
  case CUDA_ERROR_NVLINK_UNCORRECTABLE:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
    return PROBLEM_FAULT;
  default:
    return PROBLEM_ERROR;
  }
}

static const char *explanation(CUresult result) {
  switch (result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
    return "; there is too little free memory";
  case CUDA_ERROR_DEVICE_UNAVAILABLE:
    return "; another process has the card to itself";
  case CUDA_ERROR_NO_BINARY_FOR_GPU:
    return "; this build has no kernels for the card: build with a toolkit that supports it";
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
  case CUDA_ERROR_INVALID_IMAGE:
    return "; the driver is too old for the built kernels: upgrade it";
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    return "; the driver's library and kernel module differ, as during an upgrade";
  case CUDA_ERROR_SYSTEM_NOT_READY:
    return "; is the fabric manager running?";
  default:
    return "";
  }
}

bool cuda_check(const struct cuda_api *api, CUresult result, const char *call,
                struct problem *problem) {
  if (result == CUDA_SUCCESS) {
    return true;
  }
  const char *name = NULL;
  api->cuGetErrorName(result, &name);
  problem_set(problem, blame(result), "%s: %s (%d)%s", call, name ? name : "error", (int)result,
              explanation(result));
  problem->from_cuda = true;
  return false;
}

bool cuda_start(struct cuda_api *api, const char *uuid, struct problem *problem) {
  /* CUDA and NVML number cards differently, so only the UUID chooses one. */
  setenv("CUDA_VISIBLE_DEVICES", uuid, 1);
  /* One channel and kernels loaded on first use make a context quick and small. */
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
  setenv("CUDA_MODULE_LOADING", "LAZY", 1);
  /* Never become a client of MPS: that would start its server, and share a job's faults. */
  setenv("CUDA_MPS_PIPE_DIRECTORY", "/nonexistent", 1);

  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) {
    return problem_set(problem, PROBLEM_DRIVER_MISSING, "no NVIDIA driver: %s", dlerror());
  }
  const char *missing = NULL;
  CUDA_FUNCTIONS(LIBRARY_BIND)
  int version = 0;
  if (api->cuDriverGetVersion && api->cuDriverGetVersion(&version) == CUDA_SUCCESS &&
      version / 1000 < CUDA_VERSION / 1000) {
    return problem_set(problem, PROBLEM_ERROR,
                       "the driver is too old: it supports CUDA %d.%d and the kernels were built "
                       "with CUDA %d; upgrade it or install a build for the older CUDA",
                       version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
  }
  if (missing) {
    return problem_set(problem, PROBLEM_ERROR, "the driver is too old: libcuda.so.1 lacks %s",
                       missing);
  }
  return CUDA_CALL(api, problem, cuInit, 0);
}
