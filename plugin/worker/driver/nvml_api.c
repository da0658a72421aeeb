#include "worker/driver/nvml_api.h"

#include "protocol/problem.h"

static enum problem_kind blame(nvmlReturn_t result) {
  switch (result) {
  case NVML_ERROR_DRIVER_NOT_LOADED:
  case NVML_ERROR_LIBRARY_NOT_FOUND:
    return PROBLEM_DRIVER_MISSING;
  case NVML_ERROR_GPU_IS_LOST:
    return PROBLEM_LOST;
  default:
    return PROBLEM_ERROR;
  }
}

bool nvml_check(const struct nvml_api *api, nvmlReturn_t result, const char *call,
                struct problem *problem) {
  return result == NVML_SUCCESS ||
         problem_set(problem, blame(result), "%s: %s", call, api->nvmlErrorString(result));
}

bool nvml_start(struct nvml_api *api, struct problem *problem) {
  void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (!library) {
    return problem_set(problem, PROBLEM_DRIVER_MISSING, "no NVIDIA driver: %s", dlerror());
  }
  const char *missing = NULL;
  NVML_FUNCTIONS(LIBRARY_BIND)
  if (missing) {
    return problem_set(problem, PROBLEM_ERROR, "the driver is too old: libnvidia-ml.so.1 lacks %s",
                       missing);
  }
  if (nvml_check(api, api->nvmlInit(), "nvmlInit", problem)) {
    return true;
  }
  /* Whichever card made the library fail, it need not be the one that this worker is for. */
  if (problem->kind == PROBLEM_LOST) {
    problem->kind = PROBLEM_ERROR;
  }
  return false;
}
