/* What one worker's records add up to. Pure. */
#ifndef CORE_EXAM_H
#define CORE_EXAM_H

#include "core/supervisor.h"

/* How an exam went, leaving aside wrong results and faults. */
enum attempt {
  ATTEMPT_NONE,    /* none was made, or it was stopped */
  ATTEMPT_PASSED,  /* it ran to its end, and everything that ran was right */
  ATTEMPT_FAILED,  /* a wrong result or a fault */
  ATTEMPT_SKIPPED, /* the card was left alone on purpose */
  ATTEMPT_ERROR,   /* the host or its driver prevented it; no fault of the card */
  ATTEMPT_COUNT,
};

enum fault { FAULT_NONE, FAULT_HUNG, FAULT_CRASHED, FAULT_DEVICE, FAULT_LOST, FAULT_COUNT };

/* Starts zeroed. */
struct exam {
  struct properties properties;
  bool planned;
  struct plan plan; /* `busy` if the card was so at any moment */
  bool has_problem;
  struct problem problem; /* the gravest */
  struct progress progress;

  /* The latest result of each probe, except that a wrong one stays. */
  probe_set reported;
  struct result results[PROBE_COUNT];
  uint64_t completed[PROBE_COUNT]; /* runs that passed or were wrong */
  uint64_t wrong[PROBE_COUNT];
  bool drilled;
  struct result drill;

  bool answered; /* the worker sent something */
  bool garbled;
  bool running;
  enum probe_id running_probe;
  bool rerunning; /* the worker has found `mismatch`, and has yet to send it as a result */
  struct result mismatch;
  bool finished;
  bool stopped;

  /* Set by exam_conclude. */
  enum attempt attempt;
  enum fault fault;
  char reason[TEXT_SIZE]; /* for the fault, the skip or the error */
  double seconds;
};

/* `record` is NULL for a line that was no record. */
void exam_take(struct exam *exam, const struct record *record);

/* Also gives each probe that an exam asked for and did not get a result that says why. */
void exam_conclude(struct exam *exam, const struct job *job, const char *worker);

/* Concludes an exam for which no worker is started. */
void exam_forgo(struct exam *exam, probe_set probes, enum attempt attempt, const char *reason);

/* The SMs that reported in every probe of group sm that completed, as a percentage of all. Negative
 * if there was no such probe. */
double exam_coverage(const struct exam *exam, struct sm_set *seen);

#endif
