/* One run of one variant, and what its steps (variant.h) can call.
 *
 * The steps handle no errors. The first call that fails is kept in the run, later ones do nothing,
 * and the runner leaves out the remaining steps. All that a run hands out is freed with it. */
#ifndef WORKER_RUNNER_RUN_H
#define WORKER_RUNNER_RUN_H

#include "kernels/injection.h"
#include "worker/driver/device.h"
#include "worker/runner/counts.h"
#include "worker/runner/lifeline.h"
#include "worker/runner/variant.h"

struct variant_set;

struct run_options {
  uint64_t seed;
  uint64_t buffer; /* the plan's */
  uint64_t bytes;  /* of data, for the probes that scale with the device */
  double hold;     /* seconds that the data of retention rests */
  bool light;
  bool smallest; /* too little data for a rate of the memory or the cache */
  unsigned laps; /* launches of a timed kernel, with the warm-up; 0 for the usual number */
  bool sized;    /* use `elements` in place of the variant's own size */
  uint64_t elements;
  const struct variant_set *excluded; /* which probes_start() leaves out; may be NULL */
  /* Runs the kernels that have taps, and writes back what became of the injection. */
  struct injection *injection;
  /* Of the probe peer: the other card, with an arena of the same size. NULL for the card itself. */
  struct device *sender;
  /* A run of the same batch, which heats the SMs beside this one (probes/sm/frame/heater.h). */
  const struct run *heater;
  uint32_t
      step_nanoseconds; /* of a heater: the period in which it works and rests; 0 for no rest */
};

enum place {
  PLACE_SCRATCH, /* device memory that holds nothing at first, and that the next run overwrites */
  PLACE_INPUT,   /* device memory that starts as plan left `host` */
  PLACE_OUTPUT,  /* the same, and `host` holds its final contents for check */
  PLACE_HOST,    /* pinned host memory, all ones at first, which kernels reach across the link */
};

/* `device` is set before enqueue. `host` moves then too, so keep no pointer into it from plan. */
struct buffer {
  CUdeviceptr device;
  void *host;
  uint64_t bytes;
  enum place place;
  struct buffer *next;
};

struct run {
  struct device *device;
  const struct variant *variant;
  struct run_options options;
  struct result result;
  uint64_t seed; /* this variant's own, made from the cycle's */
  unsigned laps; /* plan may change it; with one lap, nothing is timed */
  void *state;   /* plan's, for the later steps */

  /* A wrong run is run again. That run finds the wrong one here, and its check may ask for a
   * further one, which finds it here in turn. */
  const struct run *earlier;
  bool once_more;

  /* For enqueue: the run before has `has_reported` too, and no stamp follows its launches. */
  bool follows_closely;

  /* The rest is the runner's. */
  const struct lifeline *lifeline; /* may be NULL */
  bool planned_ahead;
  bool halted; /* by the problem, or with none by a request to stop */
  struct problem problem;
  struct buffer *buffers;
  struct buffer *injection;
  struct allocation *allocations;
  uint64_t scratch_bytes;
  CUevent *events; /* two a lap */
  unsigned laps_timed;
};

/* For the runner and its callers. */
void run_start(struct run *run, struct device *device, enum probe_id probe,
               const struct variant *variant, const struct run_options *options);
void run_free(struct run *run);

/* Plan. */

/* The number of elements to use, given the variant's own choice. */
uint64_t run_elements(struct run *run, uint64_t usual);

/* Zeroed host memory. Never NULL: without any, the worker reports an error and exits. */
void *run_allocate(struct run *run, uint64_t bytes);
#define RUN_STATE(run, type) ((type *)((run)->state = run_allocate(run, sizeof(type))))

struct buffer *run_scratch(struct run *run, uint64_t bytes);
uint64_t run_scratch_left(const struct run *run);
struct buffer *run_input(struct run *run, uint64_t bytes);  /* zeros */
struct buffer *run_output(struct run *run, uint64_t bytes); /* poisoned: all ones */
struct buffer *run_zeroed(struct run *run, uint64_t bytes); /* an output that starts as zeros */
struct buffer *run_pinned(struct run *run, uint64_t bytes);

/* Enqueue. */

/* True if the driver's function succeeds. It is not called once the run has halted. */
#define RUN_CALL(run, function, ...)                                                               \
  (run_may_call(run) && run_called(run, (run)->device->cuda.function(__VA_ARGS__), #function))
bool run_may_call(struct run *run);
bool run_called(struct run *run, CUresult result, const char *call);

struct launch {
  const char *kernel;
  uint64_t blocks; /* 0 means 1, so that a kernel also meets empty input */
  unsigned rows;   /* of the grid; 0 means 1 */
  unsigned threads;
  unsigned shared_bytes; /* 0 for SCRATCH_BYTES */
  bool untapped;         /* an injection does not reach it */
  bool cooperative;
  bool early;      /* its blocks start as the last launch's end; see await_earlier_launch() */
  bool shares_sm;  /* with a block of another kernel, so the SM must offer all its shared memory */
  CUstream stream; /* NULL for the one on which all else runs */
};

CUfunction run_kernel(struct run *run, const char *name); /* NULL if the build has none */
void run_launch(struct run *run, struct launch launch, const void *args);
void run_poison(struct run *run, CUdeviceptr address, uint64_t bytes);

/* The one wait that an enqueue step may make, for data that has to rest. Steady clock. */
void run_wait_until(struct run *run, double time);

/* Later calls go to this card, whose work starts once that of the card in hand is over. An enqueue
 * step must end on the card that it began on. */
void run_hand_over(struct run *run, struct device *device);

/* Around the timed part of each lap. The first lap warms up, and check must judge every lap. */
void run_start_clock(struct run *run);
void run_stop_clock(struct run *run);

/* Check. */

/* A DIGEST is hexadecimal, and the bits in which two differ mean nothing. */
enum notation { DECIMAL, HEXADECIMAL, DOUBLE_BITS, DIGEST };

/* Compares bits. The first mismatch of a run becomes its evidence, under the given case name. A run
 * that compares nothing does not pass. */
__attribute__((format(printf, 5, 6))) bool run_expect(struct run *run, enum notation notation,
                                                      uint64_t expected, uint64_t got,
                                                      const char *case_format, ...);

/* Call it after a mismatch in which every SM agreed, and only the host differed. On a kind of card
 * where the variant has never been seen to pass, that turns the result into an error. */
void run_model_disagrees(struct run *run);

/* In seconds; infinite if nothing was timed. Interference only ever adds time, so the fastest lap
 * is the one that shows what the card can do. */
double run_fastest_lap(struct run *run);

#endif
