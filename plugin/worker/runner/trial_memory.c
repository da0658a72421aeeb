/* A trial's memory, on the device and on the host. */
#include <stdlib.h>

#include "protocol/problem.h"
#include "worker/runner/trial_private.h"

enum { ALIGNMENT = 512 };

struct host_block {
  struct host_block *next;
  max_align_t data[];
};

static _Noreturn void run_out_of(struct trial *trial, const char *what) {
  problem_set(trial->problem, PROBLEM_SKIP, "too little %s for this size", what);
  longjmp(trial->escape, FAILED);
}

static uint64_t claim(struct trial *trial, uint64_t *used, uint64_t limit, uint64_t bytes) {
  const uint64_t start = *used;
  *used += (bytes / ALIGNMENT + 1) * ALIGNMENT;
  if (*used > limit) {
    run_out_of(trial, "device memory");
  }
  return start;
}

CUdeviceptr trial_carve(struct trial *trial, uint64_t bytes) {
  return trial->device->arena + claim(trial, &trial->arena_used, trial->device->arena_bytes, bytes);
}

CUdeviceptr trial_bare_output(struct trial *trial, uint64_t bytes) {
  if (trial->options->stage == STAGE_WHOLE) {
    return trial_carve(trial, bytes);
  }
  return trial->device->stashes + (uint64_t)trial->result->probe * STASH_BYTES +
         claim(trial, &trial->stash_used, STASH_BYTES, bytes);
}

static CUdeviceptr set_words(struct trial *trial, CUdeviceptr address, uint64_t bytes,
                             uint32_t word) {
  if (bytes > 0 && queues(trial)) {
    TRIAL_CALL(trial, cuMemsetD32Async, address, word, blocks_for(bytes, 4), NULL);
  }
  return address;
}

CUdeviceptr trial_array(struct trial *trial, uint64_t bytes) {
  const CUdeviceptr address = trial_carve(trial, bytes);
  if (!trial->arrays[1]) {
    trial->arrays[trial->arrays[0] ? 1 : 0] = address;
  }
  return address;
}

CUdeviceptr trial_output(struct trial *trial, uint64_t bytes) {
  return set_words(trial, trial_bare_output(trial, bytes), bytes, UINT32_MAX);
}

CUdeviceptr trial_zeroed(struct trial *trial, uint64_t bytes) {
  return set_words(trial, trial_bare_output(trial, bytes), bytes, 0);
}

void trial_poison(struct trial *trial, CUdeviceptr address, uint64_t bytes) {
  set_words(trial, address, bytes, UINT32_MAX);
}

void *trial_host(struct trial *trial, uint64_t bytes) {
  struct host_block *block = calloc(1, sizeof *block + bytes);
  if (!block) {
    run_out_of(trial, "host memory");
  }
  block->next = trial->host_blocks;
  trial->host_blocks = block;
  return block->data;
}

void *trial_pinned(struct trial *trial) {
  if (!trial->device->pinned) {
    TRIAL_CALL(trial, cuMemHostAlloc, &trial->device->pinned, PINNED_BYTES, 0);
  }
  return trial->device->pinned;
}

void trial_upload(struct trial *trial, CUdeviceptr to, const void *from, uint64_t bytes) {
  if (bytes > 0 && queues(trial)) {
    TRIAL_CALL(trial, cuMemcpyHtoDAsync, to, from, bytes, NULL);
  }
}

void *trial_fetch(struct trial *trial, CUdeviceptr from, uint64_t bytes) {
  trial_all_queued(trial);
  void *copy = trial_host(trial, bytes);
  if (bytes > 0) {
    TRIAL_CALL(trial, cuMemcpyDtoHAsync, copy, from, bytes, NULL);
  }
  trial_wait(trial);
  return copy;
}

void trial_free(struct trial *trial) {
  while (trial->host_blocks) {
    struct host_block *next = trial->host_blocks->next;
    free(trial->host_blocks);
    trial->host_blocks = next;
  }
}
