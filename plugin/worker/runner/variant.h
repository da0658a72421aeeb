/* A probe is a table of variants. Each is run in three steps, once each and in this order:
 *
 *   plan      says what memory it needs, makes its inputs and works out its answers
 *   enqueue   queues its launches, and never waits for them
 *   check     judges its outputs, which are in host memory by then
 *
 * The runner (runner.h) does everything between them. run.h is what the steps can call. */
#ifndef WORKER_RUNNER_VARIANT_H
#define WORKER_RUNNER_VARIANT_H

#include <stdbool.h>
#include <stddef.h>

struct run;

struct variant {
  const char *name;   /* public, and the source of its seed; protocol/result.h has the rules */
  const char *kernel; /* the variant is unsupported where the build has no such kernel */
  void (*plan)(struct run *run);
  void (*enqueue)(struct run *run);
  void (*check)(struct run *run);
  const void *detail; /* for steps that serve several variants */

  unsigned revision; /* raise it when the speed or the data changes: baselines start afresh */
  unsigned since;    /* the first compute capability that can run it, such as 80; 0 for any */
  bool cooperative;  /* it needs cooperative launches */
  bool on_request;   /* it runs only when it is asked for by name */
  /* Where the answers rest on a model of the hardware: the compute capability on which the model
   * has been seen to hold. See run_model_disagrees(). */
  unsigned seen_on;
  const char *instruction; /* in PTX, if the variant examines just one */
  /* May be NULL. True only if all outputs of a run are in host memory. Such runs can follow one
   * another with no stamp between them, which would leave the card idle for a moment. */
  bool (*has_reported)(const struct run *run);
};

struct probe {
  const struct variant *variants;
  size_t count;
};

/* Defines the probe of this name in protocol/probe_table.h from its rows. */
#define DEFINE_PROBE(name, ...)                                                                    \
  static const struct variant name##_variants[] = {__VA_ARGS__};                                   \
  const struct probe probe_##name = {name##_variants,                                              \
                                     sizeof name##_variants / sizeof *name##_variants}

#endif
