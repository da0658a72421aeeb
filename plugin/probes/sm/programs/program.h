/* The host's side of the programs (kernels/sm/programs/programs.h).
 *
 * A run passes if the blocks of each rank report one digest, and a few threads' steps in one round
 * are right by the host's models and are what went into the digest. After a mismatch, the second
 * run traces the suspect block and a sound one to a round and a team, and the third transcribes
 * that team's steps. */
#ifndef PROBES_SM_PROGRAMS_PROGRAM_H
#define PROBES_SM_PROGRAMS_PROGRAM_H

#include "probes/sm/programs/step.h"
#include "worker/runner/run.h"

/* A variant's detail: a row of JOB_PROGRAMS or SEQUENCES. */
struct program_size {
  unsigned rounds;
  unsigned doubles;
  const char *other_kernel; /* that takes turns with the variant's own; may be NULL */
};

enum program_stage { SAMPLING, TRACING, TRANSCRIBING };

struct program {
  enum program_stage stage;
  struct program_args args;
  unsigned threads; /* of a block */
  unsigned blocks;
  unsigned launches;
  unsigned witnessed_launch;
  struct buffer *cells;
  struct buffer *reports;
  struct buffer *trace;
  struct buffer *transcript;
  /* What check has learned for the next run. */
  struct {
    bool found;
    unsigned launch;
    uint32_t sms[2]; /* the suspect, and one that won the vote */
    uint32_t rank;
    uint32_t round;
    uint32_t thread;
  } clue;
};

void program_plan(struct run *run);
void program_enqueue(struct run *run);
void program_check(struct run *run);

/* For check: what the blocks wrote. */

static inline const struct program_report *program_reports(const struct program *program,
                                                           unsigned launch) {
  return (const struct program_report *)program->reports->host + (size_t)launch * program->blocks;
}

/* `half` is 0 for the first block or the suspect, and 1 for the sound one. */
static inline const struct step_record *program_step(const struct program *program, unsigned half,
                                                     unsigned row, unsigned column) {
  return (const struct step_record *)program->transcript->host +
         (size_t)(half * program->args.witnesses.threads + column) * PROGRAM_STEPS_MAX + row;
}

#endif
