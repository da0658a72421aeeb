/* The steps that most per-SM variants share. One block runs on every SM, all on the same seed, and
 * each reports a digest of everything that it computed. */
#ifndef PROBES_SM_FRAME_SCREEN_H
#define PROBES_SM_FRAME_SCREEN_H

#include "probes/sm/frame/reports.h"

/* A full cycle asks this many launches' questions, where a light one asks one's. */
enum { FULL_LAUNCHES = 6 };

/* A variant's plan gets this from screen_plan(), and fills in the rest. */
struct screen {
  struct screen_args args;
  bool answered; /* without an answer from the host, the SMs vote */
  uint64_t digest;
  double operations; /* of one SM in one launch, if it is timed */
  unsigned threads;
  struct buffer *memory; /* for the kernel's own use; may be NULL */
  struct buffer *reports;
};

enum timing { UNTIMED, TIMED };

struct screen *screen_plan(struct run *run, enum timing timing, uint32_t steps);
void screen_answer(struct screen *screen, uint64_t digest);
void screen_enqueue(struct run *run);
void screen_check(struct run *run);

/* The steps of a row. */
#define SCREEN(its_plan) .plan = its_plan, .enqueue = screen_enqueue, .check = screen_check

/* How much to do of what takes a launch `usual` at 2 GHz: less on a slower clock, but not 0. */
uint32_t screen_scale(const struct device *device, uint32_t usual);

/* What to divide work by where an SM's units are narrower than on compute capability 9.0, so that
 * no launch takes a millisecond. tests/gpu/test_plans.py has the arithmetic. */
unsigned screen_float_divisor(const struct device *device);
unsigned screen_matrix_divisor(const struct device *device);

/* Steps for a launch that takes `usual` at 2 GHz: fewer on a slower clock, or in a light cycle.
 * A multiple of `unit`, and not 0. */
uint32_t screen_steps(const struct run *run, uint32_t usual, uint32_t unit);
/* The same for a rate whose full laps take hundreds of microseconds. It asks few distinct
 * questions, so beside a job it runs only for as long as it takes to tell a slow SM. */
uint32_t screen_rate_steps(const struct run *run, uint32_t usual, uint32_t unit);

/* The digest of a block whose threads repeat these digests. */
uint64_t screen_digest(const uint64_t *digests, unsigned period);

#endif
