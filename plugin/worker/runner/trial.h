/* One run of one probe. A probe makes data, launches kernels and states the answers; the trial
 * owns its memory, poison, timing and evidence.
 *
 * No trial_ function returns from a failure: it leaves the probe, and trial_run() reports why. All
 * that a trial hands out is freed when it ends. */
#ifndef WORKER_RUNNER_TRIAL_H
#define WORKER_RUNNER_TRIAL_H

#include <setjmp.h>

#include "kernels/fault.h"
#include "worker/driver/device.h"
#include "worker/runner/counts.h"

struct trial;
typedef void probe_function(struct trial *trial);

/* The size of the pinned buffer. */
enum { PINNED_BYTES = 16 << 20 };

/* Beside a job, each wait for the device costs the job a switch of contexts. A light cycle
 * therefore runs each probe's function twice: first to queue its work, leaving at its first wait,
 * and after all have done so, to judge the outputs with the queueing calls doing nothing. This
 * works for any probe that reads back only its outputs, and only once it has queued everything. */
enum stage { STAGE_WHOLE, STAGE_QUEUE, STAGE_JUDGE };

struct trial_options {
  enum stage stage;
  uint64_t seed;
  uint64_t bytes; /* of data, for the probes that scale with the device */
  bool light;
  unsigned laps; /* launches of a timed kernel, with the warm-up; 0 for the usual number */

  bool sized; /* use `elements` in place of the probe's own size */
  uint64_t elements;
  const char *case_name; /* run just this case, in a probe that rotates through many */

  struct fault *fault; /* inject this, and write back what became of it */

  /* Called before each lap, for a benchmark to time its peer on the same buffers. */
  void (*before_lap)(struct trial *trial, void *context);
  void *context;
};

struct trial {
  struct device *device;
  const struct trial_options *options;
  struct result *result;
  uint64_t seed; /* this probe's own, made from the cycle's */
  unsigned laps; /* a probe may change it before its first lap; with one, nothing is timed */
  CUdeviceptr arrays[2]; /* the first two that trial_array() gave */

  /* The rest is the trial's own. */
  uint64_t arena_used;
  uint64_t stash_used;
  struct host_block *host_blocks;
  CUdeviceptr fault;
  unsigned laps_timed;
  struct problem *problem;
  jmp_buf escape;
};

/* Runs `function` once as `probe`. False, with the problem, if a call failed; the result then
 * says so, unless it was already wrong. */
bool trial_run(struct device *device, enum probe_id probe, probe_function *function,
               const struct trial_options *options, struct result *result, struct problem *problem);

/* Waits for the work that the probe queued in STAGE_QUEUE. */
bool trial_await(struct device *device, enum probe_id probe, struct problem *problem);

/* Leaves the probe unless the driver's function succeeds. */
void trial_check(struct trial *trial, CUresult result, const char *call);
#define TRIAL_CALL(trial, function, ...)                                                           \
  trial_check(trial, (trial)->device->cuda.function(__VA_ARGS__), #function)

/* The number of elements to use, given the probe's own choice. */
uint64_t trial_elements(struct trial *trial, uint64_t usual);

/* Memory. */
CUdeviceptr trial_array(struct trial *trial, uint64_t bytes);  /* for the probe to fill */
CUdeviceptr trial_output(struct trial *trial, uint64_t bytes); /* poisoned: all ones */
CUdeviceptr trial_zeroed(struct trial *trial, uint64_t bytes);
CUdeviceptr trial_bare_output(struct trial *trial, uint64_t bytes); /* for the probe to set */
void trial_poison(struct trial *trial, CUdeviceptr address, uint64_t bytes);
void *trial_host(struct trial *trial, uint64_t bytes); /* zeroed */
void *trial_pinned(struct trial *trial);
/* `from` is ordinary memory, and may be reused at once. Upload before launching anything: each
 * change from kernels to transfers and back costs a job a switch of contexts. */
void trial_upload(struct trial *trial, CUdeviceptr to, const void *from, uint64_t bytes);
/* Waits for the device and returns a copy. */
void *trial_fetch(struct trial *trial, CUdeviceptr from, uint64_t bytes);
void trial_wait(struct trial *trial);
/* For a probe to call before long work on the host; waiting implies it. */
void trial_all_queued(struct trial *trial);

struct launch {
  const char *kernel;
  uint64_t blocks; /* 0 means 1, so that a kernel also meets empty input */
  unsigned rows;   /* of the grid; 0 means 1 */
  unsigned threads;
  unsigned shared_bytes; /* 0 for SCRATCH_BYTES */
  bool cooperative;
};

CUfunction trial_kernel(struct trial *trial, const char *name);
void trial_launch(struct trial *trial, struct launch launch, const void *args);

/* Timing: for (lap = 0; trial_lap(trial, lap); lap++) { ...; start; launch; stop; ... }
 * The first lap warms up. Every lap's output must be checked. */
bool trial_lap(struct trial *trial, unsigned lap);
void trial_start_clock(struct trial *trial);
void trial_stop_clock(struct trial *trial);
/* This needs the device to have finished. Interference only ever adds time, so the fastest
 * lap is the one that shows what the card can do. */
double trial_fastest_lap(struct trial *trial);

/* Answers. */
enum notation { DECIMAL, HEXADECIMAL, DOUBLE_BITS };

/* Compares bits. The first mismatch of a trial becomes its evidence, under the given case name. */
__attribute__((format(printf, 5, 6))) bool trial_expect(struct trial *trial, enum notation notation,
                                                        uint64_t expected, uint64_t got,
                                                        const char *case_format, ...);

#endif
