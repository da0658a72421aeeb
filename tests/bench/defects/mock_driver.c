/* As much of a driver as the shim's test needs. A module is its file's path, a function is its
 * module, and the one table that all modules share is in host memory. */
#include <cuda.h>
#include <stdint.h>
#include <string.h>

static char table[8];

CUresult cuModuleLoad(CUmodule *module, const char *fname) {
  *module = (CUmodule)strdup(fname);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
  (void)name;
  *hfunc = (CUfunction)hmod;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name) {
  (void)hmod;
  *dptr = (uintptr_t)table;
  *bytes = sizeof table;
  return strcmp(name, "defect_table") == 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount) {
  memcpy((void *)(uintptr_t)dstDevice, srcHost, ByteCount);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
  memcpy(dstHost, (const void *)(uintptr_t)srcDevice, ByteCount);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  (void)dev;
  return CUDA_SUCCESS;
}
