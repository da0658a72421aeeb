#include "worker/nvml_api.h"

#include "worker/trouble.h"

static enum trouble_kind blame(nvmlReturn_t result) {
  switch (result) {
  case NVML_ERROR_DRIVER_NOT_LOADED:
  case NVML_ERROR_LIBRARY_NOT_FOUND:
    return TROUBLE_DRIVER_MISSING;
  case NVML_ERROR_GPU_IS_LOST:
    return TROUBLE_LOST;
  default:
    return TROUBLE_ERROR;
  }
}

bool nvml_check(const struct nvml_api *api, nvmlReturn_t result, const char *call,
                struct trouble *trouble) {
  return result == NVML_SUCCESS ||
         trouble_set(trouble, blame(result), "%s: %s", call, api->nvmlErrorString(result));
}

bool nvml_start(struct nvml_api *api, struct trouble *trouble) {
  void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (!library) {
    return trouble_set(trouble, TROUBLE_DRIVER_MISSING, "no NVIDIA driver: %s", dlerror());
  }
  const char *missing = NULL;
  NVML_FUNCTIONS(LIBRARY_BIND)
  if (missing) {
    return trouble_set(trouble, TROUBLE_ERROR, "the driver is too old: libnvidia-ml.so.1 lacks %s",
                       missing);
  }
  if (nvml_check(api, api->nvmlInit(), "nvmlInit", trouble)) {
    return true;
  }
  /* Whichever card made the library fail, it need not be the one that this worker is for. */
  if (trouble->kind == TROUBLE_LOST) {
    trouble->kind = TROUBLE_ERROR;
  }
  return false;
}
