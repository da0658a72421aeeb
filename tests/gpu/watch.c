#include "tests/gpu/watch.h"

/* The driver's functions take no context argument, so their stand-ins share this. */
static struct {
  struct device *device;
  struct cuda_api driver;
  struct watch_hooks hooks;
  char kernel[CASE_SIZE];
} watch;

static CUresult tell(struct call call, CUresult result) {
  if (watch.hooks.after) {
    watch.hooks.after(call, watch.hooks.context);
  }
  return result;
}

#define PASS_ON(call, function, ...)                                                               \
  (watch.hooks.before(call, watch.hooks.context) ? tell(call, watch.driver.function(__VA_ARGS__))  \
                                                 : CUDA_SUCCESS)

static CUresult get_function(CUfunction *function, CUmodule module, const char *name) {
  snprintf(watch.kernel, sizeof watch.kernel, "%s", name);
  return watch.driver.cuModuleGetFunction(function, module, name);
}

static CUresult launch(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                       unsigned by, unsigned bz, unsigned shared, CUstream stream,
                       void **parameters, void **extra) {
  const struct call call = {watch.kernel,  parameters[0],          .blocks = gx,
                            .threads = bx, .shared_bytes = shared, .beside = stream != NULL};
  return PASS_ON(call, cuLaunchKernel, function, gx, gy, gz, bx, by, bz, shared, stream, parameters,
                 extra);
}

static CUresult launch_cooperative(CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                                   unsigned bx, unsigned by, unsigned bz, unsigned shared,
                                   CUstream stream, void **parameters) {
  const struct call call = {watch.kernel,  parameters[0],          .blocks = gx,
                            .threads = bx, .shared_bytes = shared, .beside = stream != NULL};
  return PASS_ON(call, cuLaunchCooperativeKernel, function, gx, gy, gz, bx, by, bz, shared, stream,
                 parameters);
}

static CUresult launch_early(const CUlaunchConfig *config, CUfunction function, void **parameters,
                             void **extra) {
  const struct call call = {watch.kernel,
                            parameters[0],
                            .blocks = config->gridDimX,
                            .threads = config->blockDimX,
                            .shared_bytes = config->sharedMemBytes,
                            .beside = config->hStream != NULL};
  return PASS_ON(call, cuLaunchKernelEx, config, function, parameters, extra);
}

static CUresult upload(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  const struct call call = {"upload", NULL, to - watch.device->arena < watch.device->arena_bytes,
                            .source = (uint64_t)from};
  return PASS_ON(call, cuMemcpyHtoDAsync, to, from, bytes, stream);
}

static CUresult download(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  const struct call call = {"download", NULL, true, .source = from};
  return PASS_ON(call, cuMemcpyDtoHAsync, to, from, bytes, stream);
}

static CUresult copy_to_peer(CUdeviceptr to, CUcontext receiver, CUdeviceptr from, CUcontext sender,
                             size_t bytes, CUstream stream) {
  const struct call call = {"peer copy", NULL, true, .source = from};
  return PASS_ON(call, cuMemcpyPeerAsync, to, receiver, from, sender, bytes, stream);
}

static CUresult set_words(CUdeviceptr address, unsigned word, size_t count, CUstream stream) {
  const struct call call = {.name = "memset"};
  return PASS_ON(call, cuMemsetD32Async, address, word, count, stream);
}

void watch_start(struct device *device, struct watch_hooks hooks) {
  watch.device = device;
  watch.driver = device->cuda;
  watch.hooks = hooks;
  device->cuda.cuModuleGetFunction = get_function;
  device->cuda.cuLaunchKernel = launch;
  device->cuda.cuLaunchKernelEx = launch_early;
  device->cuda.cuLaunchCooperativeKernel = launch_cooperative;
  device->cuda.cuMemcpyHtoDAsync = upload;
  device->cuda.cuMemcpyDtoHAsync = download;
  device->cuda.cuMemcpyPeerAsync = copy_to_peer;
  device->cuda.cuMemsetD32Async = set_words;
}

void watch_stop(void) {
  watch.device->cuda = watch.driver;
}

const struct cuda_api *watch_driver(void) {
  return &watch.driver;
}
