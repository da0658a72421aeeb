#include "worker/driver/nvml_api.h"

#include "protocol/clock.h"
#include "worker/driver/codes.h"

bool nvml_check(const struct nvml_api *api, nvmlReturn_t result, const char *call,
                struct problem *problem) {
  if (result == NVML_SUCCESS) {
    return true;
  }
  const struct code code = nvml_code((int)result);
  return problem_set(problem, code.kind, "%s: %s%s%s", call, api->nvmlErrorString(result),
                     code.advice ? "; " : "", code.advice ? code.advice : "");
}

bool nvml_start(struct nvml_api *api, struct problem *problem) {
  const double started = clock_steady();
  api->start_seconds = 0;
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
  NVML_OPTIONAL_FUNCTIONS(LIBRARY_BIND_OPTIONAL)
  if (!nvml_check(api, api->nvmlInit(), "nvmlInit", problem)) {
    return false;
  }
  api->start_seconds = clock_steady() - started;
  return true;
}
