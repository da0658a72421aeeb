/* One GPU as CUDA sees it: its limits, and while a worker is inside, a context with the kernels
 * and one arena of memory. Everything runs in order on the default stream. */
#ifndef WORKER_DRIVER_DEVICE_H
#define WORKER_DRIVER_DEVICE_H

#include "worker/driver/cuda_api.h"

enum { LAPS_MAX = 128, STASH_BYTES = 1 << 20 };

struct device {
  struct cuda_api cuda;
  CUdevice handle;
  unsigned sms;
  unsigned capability; /* 90 for 9.0 */
  unsigned l2_bytes;
  unsigned shared_bytes; /* the most that a block can have */
  unsigned kilohertz;    /* the SM clock's nominal rate */
  unsigned fp64_ratio;   /* how many times slower than fp32 */
  unsigned cooperative;
  double peak; /* of the memory in bytes a second, or 0; set by the caller, from NVML */

  CUcontext context;
  CUmodule plain;
  CUdeviceptr arena;
  uint64_t arena_bytes;
  CUdeviceptr stashes; /* STASH_BYTES for each probe, where outputs outlast other probes' runs */

  /* Made by trials on first use; they go with the context. */
  CUmodule injected;
  CUevent events[2 * LAPS_MAX];
  CUevent queued[PROBE_COUNT];
  void *pinned;
};

/* Reads the limits. This makes no context. */
bool device_find(struct device *device, const char *uuid, struct problem *problem);

void device_describe(const struct device *device, struct properties *properties);

/* How much data a memory probe needs here to reach the full rate in a short launch. */
uint64_t device_working_bytes(const struct device *device, uint64_t buffer);

/* Makes the context and the arena, unless that leaves under `headroom` free. Whatever it returns,
 * end with device_leave(). */
bool device_enter(struct device *device, uint64_t arena_bytes, uint64_t headroom,
                  struct problem *problem);
void device_leave(struct device *device);

#endif
