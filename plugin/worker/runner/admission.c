#include "worker/runner/admission.h"

#include <inttypes.h>

#include "protocol/problem.h"
#include "worker/runner/counts.h"

/* Less than any CUDA context takes. Memory gives away a job whose process is hidden, and unlike
 * utilisation it does not linger after our own last visit. */
#define IDLE_BYTES_MAX (128 * MEBIBYTE)
#define SOAK_SHARE 0.9

static const char *forbidden(const struct request *request, const struct load *load, bool busy) {
  if (load->partitioned) {
    return "the card is in MIG mode, where only instances can be tested";
  }
  if (load->prohibited) {
    return "the compute mode is prohibited";
  }
  if (load->mps) {
    return "the card is shared through MPS";
  }
  if (load->exclusive) {
    return "the compute mode is exclusive, so a context would lock a job out";
  }
  if (busy && request->when_busy == WHEN_BUSY_SKIP) {
    return "the card is busy with a job";
  }
  return NULL;
}

static uint64_t wanted_buffer(const struct request *request, const struct load *load, bool light) {
  switch (request->task) {
  case TASK_SOAK:
    return (uint64_t)((double)load->free_bytes * SOAK_SHARE);
  case TASK_SWEEP:
    return 1024 * MEBIBYTE;
  default:
    return light ? at_most(request->buffer, LIGHT_BUFFER) : request->buffer;
  }
}

bool load_is_busy(const struct load *load) {
  const uint64_t total = load->used_bytes + load->free_bytes;
  return load->processes > 0 || load->used_bytes > (load->host_pages ? total / 8 : IDLE_BYTES_MAX);
}

bool admit(const struct request *request, const struct load *load, struct plan *plan,
           struct problem *problem) {
  const bool busy = load_is_busy(load);
  const uint64_t headroom = busy ? request->headroom : 0;
  const uint64_t usable = load->free_bytes - at_most(load->free_bytes, headroom);
  const char *reason = forbidden(request, load, busy);
  if (reason) {
    problem_set(problem, PROBLEM_SKIP, "%s", reason);
  } else if (usable < CONTEXT_BYTES + SPARE_BYTES + BUFFER_MIN) {
    problem_set(problem, PROBLEM_SKIP,
                "too little free memory: %" PRIu64 " MiB, of which %" PRIu64 " MiB is headroom",
                load->free_bytes / MEBIBYTE, headroom / MEBIBYTE);
  } else {
    plan->busy = busy;
    plan->light = request->light ||
                  (busy && request->when_busy == WHEN_BUSY_LIGHT && request->task == TASK_EXAM);
    const uint64_t buffer =
        at_most(wanted_buffer(request, load, plan->light), usable - CONTEXT_BYTES - SPARE_BYTES);
    /* Whole mebibytes, so that a few bytes more or less free do not change the case. */
    plan->buffer = buffer < BUFFER_MIN ? BUFFER_MIN : buffer - buffer % MEBIBYTE;
    return true;
  }
  problem->busy = busy;
  return false;
}
