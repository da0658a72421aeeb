/* sm_special. These instructions are approximations that the host cannot replay, so the SMs vote,
 * and the sample must lie within each instruction's error bound. */
#include "kernels/sm/arithmetic.h"
#include "probes/probes.h"
#include "probes/sm/instruction.h"
#include "probes/sm/screen.h"

enum { TIMED_STEPS = 256 };

static void plan_rate(struct run *run) {
  struct screen *screen = screen_plan(run, TIMED, screen_steps(run, TIMED_STEPS, 2));
  screen->operations = (double)SCREEN_THREADS * screen->args.steps * SPECIAL_COUNT;
}

DEFINE_PROBE(sm_special,
             SPECIAL_INSTRUCTIONS(INSTRUCTION_ROW){"vote", "sm_special", SCREEN(plan_rate)});
