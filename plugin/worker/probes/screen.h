/* The frame of the per-SM screen: it puts one block on every SM for each phase, compares each SM's
 * digest with the host's or with the majority's, and counts coverage and cycles. */
#ifndef WORKER_PROBES_SCREEN_H
#define WORKER_PROBES_SCREEN_H

#include "kernels/screen.h"
#include "worker/runner/trial.h"

struct phase {
  const char *name;
  const char *kernel;      /* NULL if the device cannot run it */
  struct screen_args args; /* screen_run() sets `seed` and `reports` */
  /* The digest that every SM must report; NULL to take a vote. Called while the device works. */
  uint64_t (*answer)(const struct phase *phase);
  /* Of one SM in one launch. The probe's last phase sets it, and is the one that is timed. */
  double operations;
  uint64_t digest; /* set by screen_run(): the answer, or the winner of the vote */
};

void screen_run(struct trial *trial, struct phase *phases, unsigned count);

/* Steps for a phase that takes `usual` at 2 GHz: fewer on a slower clock, or in a light cycle.
 * A multiple of `unit`, and not 0. */
uint32_t screen_steps(const struct trial *trial, uint32_t usual, uint32_t unit);

/* The digest of a block whose threads repeat these digests. */
uint64_t screen_digest(const uint64_t *digests, unsigned period);

#endif
