// The simulated libcuda.so.1. Device memory is host memory, calls complete at once, and events read
// a clock that advances by the work done, so that speeds are the same on any machine.
#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <cuda.h>
#include <deque>
#include <dlfcn.h>
#include <iterator>
#include <sstream>
#include <sys/mman.h>
#include <sys/resource.h>

#include "bad_lane.h"
#include "grid.h"
#include "memory.h"
#include "remote.h"
#include "spec.h"

namespace {

constexpr double MEMORY_RATE = 0.92 * sim::MEMORY_MEGAHERTZ * 1e6 * 2 * sim::BUS_BITS / 8;
constexpr double LANE_RATE = 0.85 * 250e6;

// A card that CUDA_VISIBLE_DEVICES names. Its address stands for its context.
struct Device {
  const sim::Card *card = nullptr;
  std::atomic<bool> has_context = false;
  bool reaches_other = false;
  unsigned queued = 0;  // pieces of work so far
  unsigned awaited = 0; // those of the other card that are known to be over
  sim::Memory memory;
  uint64_t reserve = 0; // what a new context holds until its limits are lowered
  std::vector<std::pair<void *, size_t>> mappings; // of pinned memory
};

struct Event {
  const Device *device;
  double seconds;
  unsigned queued;
};

struct Driver {
  Device devices[2];
  Device *current = devices;
  double seconds = 0;
  unsigned launches = 0;
  bool heating = false;           // a launch on a second stream has yet to be waited for
  CUresult stream = CUDA_SUCCESS; // otherwise the stream has stopped for good
  std::deque<Event> events;

  Device &other() { return devices[current == devices]; }
};

Driver &driver() {
  static Driver state;
  return state;
}

bool card_is(const char *word) {
  return driver().current->card->is(word);
}

Event &event_of(CUevent event) {
  return *reinterpret_cast<Event *>(event);
}

CUresult map(void **address, size_t bytes) {
  *address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (*address == MAP_FAILED) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  driver().current->mappings.emplace_back(*address, bytes);
  return CUDA_SUCCESS;
}

// Real cards work side by side, so work that has not waited for the other card's is a race. Here it
// is refused.
bool queue_work() {
  Device &current = *driver().current;
  const Device &other = driver().other();
  current.queued++;
  sim::remote = {};
  if (const auto [arena, bytes] = other.memory.first(); arena) {
    sim::remote = {arena, bytes, other.card->is("badlink"), card_is("badlink"), 0, 0};
  }
  return current.awaited == other.queued;
}

// Charges the work in hand, with what it has moved across the link.
CUresult finish_work(double local_seconds) {
  const double crossed = static_cast<double>(sim::remote.loaded + sim::remote.stored);
  double link_seconds = 0;
  if (crossed > 0) {
    const sim::Card &other = *driver().other().card;
    if (!driver().current->reaches_other) {
      return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    if (card_is("hanglink") || other.is("hanglink")) {
      sim::hang();
    }
    link_seconds = crossed / std::min(driver().current->card->peer_rate(), other.peer_rate());
  }
  driver().seconds += std::max(local_seconds, link_seconds);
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
                void **parameters, bool cooperative, CUstream stream) {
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
  if (!queue_work()) {
    return CUDA_ERROR_ILLEGAL_STATE;
  }
  if (driver().stream) {
    return CUDA_SUCCESS;
  }
  if (cooperative && grid.x > std::size(sim::SM_IDS)) {
    return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  }
  Device &device = *driver().current;
  device.memory.before_work(*device.card);
  driver().heating |= stream != nullptr;
  const bool wrong =
      card_is("wrong") || (stream ? card_is("badheater") : card_is("sags") && driver().heating);
  const sim::Work work = sim::run({reinterpret_cast<sim::Kernel>(function), parameters, grid,
                                   threads, shared_bytes, cooperative, wrong, card_is("slowsm")});
  device.memory.after_work(*device.card);
  // A grid of several rows reads the same words again, from L2, which runs on the SM clock.
  const double clock_share = card_is("capped") ? 0.5 : 1;
  const double rate = MEMORY_RATE * (grid.y > 1 ? 2 * clock_share : 1) *
                      (card_is("slow") ? 0.4 : 1) / (card_is("mig") ? sim::MIG_INSTANCES : 1);
  return finish_work(shared_bytes == sim::SHARED_BYTES ? static_cast<double>(work.cycles) /
                                                             (sim::SM_MEGAHERTZ * 1e6 * clock_share)
                                                       : static_cast<double>(work.bytes) / rate);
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
ANSWER(cuDeviceCanAccessPeer,
       one != other && !driver().devices[one].card->is("nopeer") &&
           !driver().devices[other].card->is("nopeer"),
       int *value, CUdevice one, CUdevice other)
ANSWER(cuModuleLoadData, reinterpret_cast<CUmodule>(&driver()), CUmodule *value, const void *)
ANSWER(cuOccupancyMaxActiveBlocksPerMultiprocessor, 1, int *value, CUfunction, int, size_t)
ANSWER(cuEventCreate,
       reinterpret_cast<CUevent>(&driver().events.emplace_back(Event{driver().current, 0, 0})),
       CUevent *value, unsigned)
ANSWER(cuStreamCreate, reinterpret_cast<CUstream>(&driver()), CUstream *value, unsigned)
ANSWER(cuEventElapsedTime,
       static_cast<float>(1e3 * (event_of(end).seconds - event_of(start).seconds)), float *value,
       CUevent start, CUevent end)
ACCEPT(cuDevicePrimaryCtxSetFlags, CUdevice, unsigned)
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
bool sim_has_context(unsigned position);
bool sim_has_context(unsigned position) {
  return std::any_of(std::begin(driver().devices), std::end(driver().devices),
                     [=](const Device &device) {
                       return device.has_context && device.card->position == position;
                     });
}

CUresult cuGetErrorName(CUresult error, const char **name) {
  *name = error == CUDA_ERROR_ECC_UNCORRECTABLE ? "CUDA_ERROR_ECC_UNCORRECTABLE"
          : error == CUDA_ERROR_OUT_OF_MEMORY   ? "CUDA_ERROR_OUT_OF_MEMORY"
                                                : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  ENTER(CUresult)
  const char *variable = getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream visible(variable ? variable : "");
  std::string uuid;
  for (Device &device : driver().devices) {
    if (!std::getline(visible, uuid, ',')) {
      break;
    }
    for (const auto *cards : {&sim::host().cards, &sim::host().instances}) {
      for (const sim::Card &card : *cards) {
        if (card.uuid() == uuid && !card.is("lost")) {
          device.card = &card;
        }
      }
    }
    if (device.card && device.card->is("nofabric")) {
      return CUDA_ERROR_SYSTEM_NOT_READY;
    }
  }
  return driver().current->card ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER(CUresult)
  *device = ordinal;
  return ordinal < 2 && driver().devices[ordinal].card ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice handle) {
  ENTER(CUresult)
  Device &device = driver().devices[handle];
  if (device.card->is("refuses")) {
    return CUDA_ERROR_DEVICE_UNAVAILABLE;
  }
  device.has_context = true;
  device.reserve = device.card->is("reserves") ? 256 * sim::MEBIBYTE : 0;
  *context = reinterpret_cast<CUcontext>(&device);
  return CUDA_SUCCESS;
}

CUresult cuCtxSetLimit(CUlimit /*limit*/, size_t /*value*/) {
  ENTER(CUresult)
  driver().current->reserve = 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  ENTER(CUresult)
  driver().current = reinterpret_cast<Device *>(context);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  ENTER(CUresult)
  const std::string text = driver().devices[device].card->uuid();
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
  const card_model &model = driver().current->card->model();
  const std::pair<CUdevice_attribute, unsigned> attributes[] = {
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, model.sms},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, model.sm_threads},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, model.capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, model.capability % 10},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
       card_is("bigcache") ? sim::BIG_L2_BYTES : model.l2_kibibytes << 10},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, model.shared_kibibytes << 10},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, model.sm_megahertz * 1000},
      {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, model.fp64_ratio},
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

CUresult cuDevicePrimaryCtxRelease(CUdevice handle) {
  ENTER(CUresult)
  Device &device = driver().devices[handle];
  device.has_context = false;
  for (const auto &[address, bytes] : device.mappings) {
    munmap(address, bytes);
  }
  device.mappings.clear();
  device.memory.free_all();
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
                        CUstream stream, void **parameters, void ** /*extra*/) {
  ENTER(CUresult)
  return launch(function, {blocks, rows}, threads, shared_bytes, parameters, false, stream);
}

// Launches never overlap here, so this is one more of the usual ones.
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra) {
  return cuLaunchKernel(function, config->gridDimX, config->gridDimY, config->gridDimZ,
                        config->blockDimX, config->blockDimY, config->blockDimZ,
                        config->sharedMemBytes, config->hStream, parameters, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned blocks, unsigned rows,
                                   unsigned /*z*/, unsigned threads, unsigned /*y*/, unsigned /*z*/,
                                   unsigned shared_bytes, CUstream stream, void **parameters) {
  ENTER(CUresult)
  return launch(function, {blocks, rows}, threads, shared_bytes, parameters, true, stream);
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
  ENTER(CUresult)
  const Device &device = *driver().current;
  *free_bytes = device.card->free_bytes() - device.reserve - device.memory.used_bytes();
  *total_bytes = device.card->total_bytes();
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  ENTER(CUresult)
  *address = driver().current->memory.allocate(*driver().current->card, bytes);
  return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr address) {
  ENTER(CUresult)
  driver().current->memory.free(address);
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned /*flags*/) {
  ENTER(CUresult)
  return map(address, bytes);
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned word, size_t count, CUstream /*stream*/) {
  ENTER(CUresult)
  if (!queue_work()) {
    return CUDA_ERROR_ILLEGAL_STATE;
  }
  std::fill_n(reinterpret_cast<unsigned *>(address), count, word);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD2D32Async(CUdeviceptr address, size_t pitch, unsigned word, size_t width,
                            size_t height, CUstream /*stream*/) {
  ENTER(CUresult)
  for (size_t row = 0; row < height; row++) {
    std::fill_n(reinterpret_cast<unsigned *>(address + row * pitch), width, word);
  }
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
    driver().other().awaited = driver().current->queued; // the host goes on only after this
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
  if (event_of(event).device != driver().current) {
    return CUDA_ERROR_INVALID_HANDLE;
  }
  event_of(event) = {driver().current, driver().seconds, driver().current->queued};
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  ENTER(CUresult)
  driver().heating &= stream != nullptr;
  if (event_of(event).device != driver().current) {
    driver().current->awaited = event_of(event).queued;
  }
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  ENTER(CUresult)
  if (driver().stream == CUDA_ERROR_NOT_READY) {
    sim::hang();
  }
  return driver().stream;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned /*flags*/) {
  ENTER(CUresult)
  if (reinterpret_cast<Device *>(peer) != &driver().other()) {
    return CUDA_ERROR_INVALID_CONTEXT;
  }
  driver().current->reaches_other = true;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext /*receiver*/, CUdeviceptr from,
                           CUcontext /*sender*/, size_t bytes, CUstream /*stream*/) {
  ENTER(CUresult)
  if (!queue_work()) {
    return CUDA_ERROR_ILLEGAL_STATE;
  }
  void *target = reinterpret_cast<void *>(to);
  const void *source = reinterpret_cast<void *>(from);
  memcpy(target, source, driver().stream ? 0 : bytes);
  if (sim::remote.holds(target) || sim::remote.holds(source)) {
    sim::remote.carry(target, target, bytes, sim::remote.holds(target));
  }
  return finish_work(2 * static_cast<double>(bytes) / MEMORY_RATE);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop

bool sim::has_bad_lane() {
  return card_is("badlane");
}
