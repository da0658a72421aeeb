// The simulated libcuda.so.1. Device memory is host memory, calls complete at once, and events read
// a clock that advances by the work done, so that speeds are the same on any machine.
#include <atomic>
#include <csignal>
#include <cstring>
#include <cuda.h>
#include <deque>
#include <dlfcn.h>
#include <iterator>
#include <sys/mman.h>
#include <sys/resource.h>

#include "grid.h"
#include "spec.h"

namespace {

constexpr double MEMORY_RATE = 0.92 * sim::MEMORY_MEGAHERTZ * 1e6 * 2 * sim::BUS_BITS / 8;
constexpr double LANE_RATE = 0.85 * 250e6;

struct Driver {
  const sim::Card *card = nullptr;
  std::atomic<bool> has_context = false;
  double seconds = 0;
  unsigned launches = 0;
  CUresult stream = CUDA_SUCCESS; // otherwise the stream has stopped for good
  std::deque<double> events;
  std::vector<std::pair<void *, size_t>> mappings;
};

Driver &driver() {
  static Driver state;
  return state;
}

bool card_is(const char *word) {
  return driver().card->is(word);
}

CUresult map(void **address, size_t bytes) {
  *address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (*address == MAP_FAILED) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  driver().mappings.emplace_back(*address, bytes);
  return CUDA_SUCCESS;
}

// GPU_SIM_WEDGE=N:CODE. As on a real card, the Nth launch and all later work are accepted, and only
// a wait for them shows that they never ran.
void count_launch() {
  const char *wedge = getenv("GPU_SIM_WEDGE");
  char *code = nullptr;
  if (wedge && strtoul(wedge, &code, 10) == ++driver().launches) {
    driver().stream = static_cast<CUresult>(strtoul(code + 1, nullptr, 10));
  }
}

CUresult transfer(void *to, const void *from, size_t bytes) {
  memcpy(to, from, driver().stream ? 0 : bytes);
  driver().seconds += static_cast<double>(bytes) / (LANE_RATE * (card_is("narrow") ? 8 : 16));
  return CUDA_SUCCESS;
}

CUresult launch(CUfunction function, sim::Index grid, unsigned threads, unsigned shared_bytes,
                void **parameters, bool cooperative) {
  if (card_is("hang")) {
    sim::hang();
  } else if (card_is("stuck")) {
    raise(SIGSTOP);
  } else if (card_is("crash")) {
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    signal(SIGSEGV, SIG_DFL); // a sanitizer would report the planned crash as a bug
    raise(SIGSEGV);
  } else if (card_is("ecc")) {
    return CUDA_ERROR_ECC_UNCORRECTABLE;
  }
  count_launch();
  if (driver().stream) {
    return CUDA_SUCCESS;
  }
  if (cooperative && grid.x > std::size(sim::SM_IDS)) {
    return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  }
  const sim::Work work =
      sim::run({reinterpret_cast<sim::Kernel>(function), parameters, grid, threads, shared_bytes,
                cooperative, card_is("wrong"), card_is("slowsm")});
  // A grid of several rows reads the same words again, from L2, which runs on the SM clock.
  const double clock_share = card_is("capped") ? 0.5 : 1;
  const double rate = MEMORY_RATE * (grid.y > 1 ? 2 * clock_share : 1) *
                      (card_is("slow") ? 0.4 : 1) / (card_is("mig") ? sim::MIG_INSTANCES : 1);
  driver().seconds +=
      shared_bytes == sim::SHARED_BYTES
          ? static_cast<double>(work.cycles) / (sim::SM_MEGAHERTZ * 1e6 * clock_share)
          : static_cast<double>(work.bytes) / rate;
  return CUDA_SUCCESS;
}

} // namespace

#define ACCEPT(function, ...)                                                                      \
  CUresult function(__VA_ARGS__) {                                                                 \
    ENTER(CUresult)                                                                                \
    return CUDA_SUCCESS;                                                                           \
  }

#define ANSWER(function, expression, ...)                                                          \
  CUresult function(__VA_ARGS__) {                                                                 \
    ENTER(CUresult)                                                                                \
    *value = (expression);                                                                         \
    return CUDA_SUCCESS;                                                                           \
  }

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ANSWER(cuDriverGetVersion, sim::host().driver == "olddriver" ? 11040 : CUDA_VERSION, int *value)
ANSWER(cuDeviceGet, 0, CUdevice *value, int /*ordinal*/)
ANSWER(cuModuleLoadData, reinterpret_cast<CUmodule>(&driver()), CUmodule *value, const void *)
ANSWER(cuOccupancyMaxActiveBlocksPerMultiprocessor, 1, int *value, CUfunction, int, size_t)
ANSWER(cuEventCreate, reinterpret_cast<CUevent>(&driver().events.emplace_back()), CUevent *value,
       unsigned)
ANSWER(cuEventElapsedTime,
       static_cast<float>(1e3 *
                          (*reinterpret_cast<double *>(end) - *reinterpret_cast<double *>(start))),
       float *value, CUevent start, CUevent end)
ACCEPT(cuDevicePrimaryCtxSetFlags, CUdevice, unsigned)
ACCEPT(cuCtxSetCurrent, CUcontext)
ACCEPT(cuCtxSetLimit, CUlimit, size_t)
ACCEPT(cuMemFree, CUdeviceptr)
ACCEPT(cuMemFreeHost, void *)
ACCEPT(cuEventDestroy, CUevent)
ACCEPT(cuFuncSetAttribute, CUfunction, CUfunction_attribute, int)
// No simulated card runs a kernel that takes a tensor map.
ACCEPT(cuTensorMapEncodeTiled, CUtensorMap *, CUtensorMapDataType, cuuint32_t, void *,
       const cuuint64_t *, const cuuint64_t *, const cuuint32_t *, const cuuint32_t *,
       CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion, CUtensorMapFloatOOBfill)
ACCEPT(cuTensorMapEncodeIm2col, CUtensorMap *, CUtensorMapDataType, cuuint32_t, void *,
       const cuuint64_t *, const cuuint64_t *, const int *, const int *, cuuint32_t, cuuint32_t,
       const cuuint32_t *, CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
       CUtensorMapFloatOOBfill)

// For the simulated NVML, which lists this process while it has a context.
bool sim_has_context();
bool sim_has_context() {
  return driver().has_context;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
  *name = error == CUDA_ERROR_ECC_UNCORRECTABLE ? "CUDA_ERROR_ECC_UNCORRECTABLE"
          : error == CUDA_ERROR_OUT_OF_MEMORY   ? "CUDA_ERROR_OUT_OF_MEMORY"
                                                : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  ENTER(CUresult)
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  for (const auto *cards : {&sim::host().cards, &sim::host().instances}) {
    for (const sim::Card &card : *cards) {
      if (visible && card.uuid() == visible && !card.is("lost")) {
        driver().card = &card;
      }
    }
  }
  if (driver().card && card_is("nofabric")) {
    return CUDA_ERROR_SYSTEM_NOT_READY;
  }
  return driver().card ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice /*device*/) {
  ENTER(CUresult)
  if (card_is("refuses")) {
    return CUDA_ERROR_DEVICE_UNAVAILABLE;
  }
  driver().has_context = true;
  *context = reinterpret_cast<CUcontext>(&driver());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice /*device*/) {
  ENTER(CUresult)
  const std::string text = driver().card->uuid();
  size_t at = strlen("GPU");
  for (char &byte : uuid->bytes) {
    at += text[at] == '-';
    byte = static_cast<char>(std::stoi(text.substr(at, 2), nullptr, 16));
    at += 2;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice /*device*/) {
  ENTER(CUresult)
  const std::pair<CUdevice_attribute, unsigned> attributes[] = {
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, std::size(sim::SM_IDS)},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 7},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, sim::L2_BYTES},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, sim::SHARED_BYTES},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, sim::SM_MEGAHERTZ * 1000},
      {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
  };
  for (const auto &[known, answer] : attributes) {
    if (known == attribute) {
      *value = static_cast<int>(answer);
      return CUDA_SUCCESS;
    }
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  ENTER(CUresult)
  driver().has_context = false;
  for (const auto &[address, bytes] : driver().mappings) {
    munmap(address, bytes);
  }
  driver().mappings.clear();
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule /*module*/, const char *name) {
  ENTER(CUresult)
  static void *self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  *function = static_cast<CUfunction>(dlsym(self, (std::string("kernel_") + name).c_str()));
  return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned rows, unsigned /*z*/,
                        unsigned threads, unsigned /*y*/, unsigned /*z*/, unsigned shared_bytes,
                        CUstream /*stream*/, void **parameters, void ** /*extra*/) {
  ENTER(CUresult)
  return launch(function, {blocks, rows}, threads, shared_bytes, parameters, false);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned blocks, unsigned rows,
                                   unsigned /*z*/, unsigned threads, unsigned /*y*/, unsigned /*z*/,
                                   unsigned shared_bytes, CUstream /*stream*/, void **parameters) {
  ENTER(CUresult)
  return launch(function, {blocks, rows}, threads, shared_bytes, parameters, true);
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
  ENTER(CUresult)
  *free_bytes = driver().card->free_bytes();
  *total_bytes = driver().card->total_bytes();
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  ENTER(CUresult)
  void *mapped = nullptr;
  const CUresult result =
      bytes > driver().card->free_bytes() ? CUDA_ERROR_OUT_OF_MEMORY : map(&mapped, bytes);
  *address = reinterpret_cast<CUdeviceptr>(mapped);
  return result;
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned /*flags*/) {
  ENTER(CUresult)
  return map(address, bytes);
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned word, size_t count, CUstream /*stream*/) {
  ENTER(CUresult)
  std::fill_n(reinterpret_cast<unsigned *>(address), count, word);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream /*stream*/) {
  ENTER(CUresult)
  return transfer(reinterpret_cast<void *>(to), from, bytes);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream /*stream*/) {
  ENTER(CUresult)
  return transfer(to, reinterpret_cast<void *>(from), bytes);
}

CUresult cuStreamWriteValue32(CUstream /*stream*/, CUdeviceptr address, cuuint32_t value,
                              unsigned /*flags*/) {
  ENTER(CUresult)
  if (!driver().stream) {
    *reinterpret_cast<cuuint32_t *>(address) = value;
  }
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream /*stream*/) {
  ENTER(CUresult)
  return driver().stream;
}

CUresult cuEventSynchronize(CUevent /*event*/) {
  ENTER(CUresult)
  return driver().stream == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : driver().stream;
}

CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
  ENTER(CUresult)
  *reinterpret_cast<double *>(event) = driver().seconds;
  return CUDA_SUCCESS;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
