/* Programs: many kinds of instruction together, on every warp slot of every SM.
 *
 * Two blocks fill an SM, which leaves a thread 32 registers. The block in the lower slots has rank
 * 0 and the other rank 1. A thread's number follows from its block's rank and its warp's slot, and
 * its data from that number. So each slot has work of its own, and the same work on every SM: all
 * blocks of one rank must report the same digest, wherever they happen to run.
 *
 * A program runs in rounds. Each starts from fresh inputs, and values pass only among the four
 * warps of a team, so an error stays within one round of one team. */
#ifndef KERNELS_SM_PROGRAMS_PROGRAMS_H
#define KERNELS_SM_PROGRAMS_PROGRAMS_H

#include "kernels/sm/frame/screen.h"

/* ROW(name, rounds, doubles): the rounds of a launch at 2 GHz, and the percentage of its time that
 * goes to fp64 on a card that does fp64 at half the rate of fp32. */
#define JOB_PROGRAMS(ROW)                                                                          \
  ROW(attention, 22, 0)                                                                            \
  ROW(optimiser, 11, 0)                                                                            \
  ROW(normalisation, 17, 0)                                                                        \
  ROW(activation, 14, 0)                                                                           \
  ROW(elementwise, 19, 0)                                                                          \
  ROW(scaling, 32, 0)                                                                              \
  ROW(indexing, 12, 0)                                                                             \
  ROW(refinement, 9, 50)                                                                           \
  ROW(solver, 14, 90)                                                                              \
  ROW(transform, 14, 90)                                                                           \
  ROW(particles, 16, 90)

/* The same for the random sequences, by number. Each has two kernels, which take turns. */
#define SEQUENCES(ROW)                                                                             \
  ROW(1, 10, 15)                                                                                   \
  ROW(2, 10, 15)                                                                                   \
  ROW(3, 10, 15)                                                                                   \
  ROW(4, 10, 15)                                                                                   \
  ROW(5, 10, 15)                                                                                   \
  ROW(6, 10, 15)                                                                                   \
  ROW(7, 10, 15)                                                                                   \
  ROW(8, 4, 10)

enum {
  DIVIDING_SEQUENCE = 8, /* it has the divisions and roots */

  PROGRAM_RANKS = 2,
  PROGRAM_THREADS_MAX = 1024,
  PROGRAM_WARPS_MAX = PROGRAM_THREADS_MAX / SCREEN_LANES,
  PROGRAM_TEAM = 4 * SCREEN_LANES,
  PROGRAM_STEPS_MAX = 512, /* of a thread in a round; a test sees to it that they fit */
  PROGRAM_SHARED_BYTES = 24576,
  PROGRAM_CELL_BYTES = 8, /* of device memory for each thread */

  FIRST_BLOCK = 0xffff, /* in place of a witness's SM */
  NO_SLOT = 0xff,
};

/* Only witnesses write more than their report: the blocks of one rank on two chosen SMs, or else
 * the first block. They write of `threads` threads, each witness in its own half of a buffer. */
struct witnesses {
  uint32_t sms[2];
  uint32_t rank;
  uint32_t first_thread; /* within the block */
  uint32_t threads;
  uint32_t traced_rounds;
  uint64_t trace;      /* the term of each traced round, as [round][thread] */
  uint64_t transcript; /* the first round's steps, as [thread][PROGRAM_STEPS_MAX]; or 0 */
};

struct program_args {
  uint64_t seed;
  uint64_t reports; /* a struct program_report for each block */
  uint64_t cells;
  uint32_t first_round;
  uint32_t rounds;
  struct witnesses witnesses;
};

/* The sums by warp and by lane place an error even if it never comes back. */
struct program_report {
  struct sm_report sm;
  uint32_t rank;
  uint16_t warps[PROGRAM_WARPS_MAX];
  uint16_t lanes[SCREEN_LANES];
  uint8_t slots[PROGRAM_WARPS_MAX]; /* NO_SLOT for a warp that was moved while it ran */
};

/* A step describes itself, so the host can judge it and show it without knowing the program. Its
 * values are three operands and the result. `high` is written only if one of them has two words. */
struct step_record {
  uint32_t step; /* an enum step (steps.h) */
  uint32_t low[4];
  uint32_t high[4];
};

/* All of a thread's data in a round comes from this. `thread` counts through both ranks. */
EVERYWHERE uint32_t program_start(uint64_t seed, uint32_t round, uint32_t thread) {
  return mix32(mix32((uint32_t)seed + round) + (uint32_t)(seed >> 32) + thread * 0x632be5abU);
}

#endif
