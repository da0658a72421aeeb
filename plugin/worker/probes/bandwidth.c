#include "worker/probes/bandwidth.h"

#include "kernels/memory.h"

/* In a shorter launch, starting and draining the grid hide the memory's own rate. */
#define JUDGED_SECONDS_MIN 100e-6

void bandwidth_read(struct trial *trial, CUdeviceptr words, uint64_t count, unsigned passes,
                    CUdeviceptr total) {
  const uint64_t blocks = blocks_for(count / READ_TILE, READ_TILES_PER_BLOCK);
  trial_launch(trial, (struct launch){"read_words", blocks, passes, .threads = READ_THREADS},
               &(struct read_args){words, count, total});
}

static uint64_t eviction_bytes(const struct device *device) {
  return UINT64_C(3) * device->l2_bytes & ~UINT64_C(15);
}

uint64_t bandwidth_bytes(const struct trial *trial) {
  const uint64_t bytes = trial->options->bytes;
  return trial->options->light ? at_most(bytes, eviction_bytes(trial->device)) : bytes;
}

static bool can_evict(const struct trial *trial) {
  return trial->device->arena_bytes - trial->arena_used >= eviction_bytes(trial->device) + 16;
}

bool bandwidth_evict(struct trial *trial) {
  if (!can_evict(trial)) {
    return false;
  }
  const struct device *device = trial->device;
  const CUdeviceptr start = device->arena + device->arena_bytes - eviction_bytes(device);
  bandwidth_read(trial, start, eviction_bytes(device) / 4, 1, start - 16);
  return true;
}

bool bandwidth_lap(struct trial *trial, unsigned lap, uint64_t bytes) {
  const bool more = trial_lap(trial, lap);
  if (more && bytes < eviction_bytes(trial->device)) {
    bandwidth_evict(trial);
  }
  return more;
}

void bandwidth_report(struct trial *trial, uint64_t bytes) {
  const struct device *device = trial->device;
  struct result *result = trial->result;
  if (bytes >= eviction_bytes(device) || can_evict(trial)) {
    result->bytes_per_second = (double)bytes / trial_fastest_lap(trial);
    result->peak_bytes_per_second = device->peak;
    result->speed =
        (double)bytes >= device->peak * JUDGED_SECONDS_MIN ? result->bytes_per_second : 0;
  }
}
