#include "probes/sm/frame/screen.h"

#include <math.h>

enum { LIGHT_DIVISOR = 4, LIGHT_RATE_DIVISOR = 3 };

uint32_t screen_scale(const struct device *device, uint32_t usual) {
  return (uint32_t)fmax(1, usual * fmin(1, device->kilohertz / 2e6));
}

/* Before 8.6 an SM has 64 lanes for fp32, and not 128. */
unsigned screen_float_divisor(const struct device *device) {
  return device->capability < 86 ? 2 : 1;
}

/* The chips that are also made for graphics have the small matrix units. */
unsigned screen_matrix_divisor(const struct device *device) {
  const unsigned capability = device->capability;
  return capability == 80 || capability / 10 == 9 || capability / 10 == 10 ? 1 : 2;
}

uint32_t screen_steps(const struct run *run, uint32_t usual, uint32_t unit) {
  const uint32_t steps =
      screen_scale(run->device, usual) / (run->options.light ? LIGHT_DIVISOR : 1);
  return steps < unit ? unit : steps - steps % unit;
}

uint32_t screen_rate_steps(const struct run *run, uint32_t usual, uint32_t unit) {
  return screen_steps(run, usual / (run->options.light ? LIGHT_RATE_DIVISOR : 1), unit);
}

uint64_t screen_digest(const uint64_t *digests, unsigned period) {
  uint64_t sum = 0;
  for (uint32_t thread = 0; thread < SCREEN_THREADS; thread++) {
    sum += screen_term(digests[thread % period], thread);
  }
  return sum;
}

struct screen *screen_plan(struct run *run, enum timing timing, uint32_t steps) {
  struct screen *screen = RUN_STATE(run, struct screen);
  run->laps = timing == TIMED ? run->laps : 1;
  run->result.elements = steps;
  screen->args = (struct screen_args){.seed = run->seed, .steps = steps};
  screen->threads = SCREEN_THREADS;
  screen->reports = reports_plan(run, run->laps);
  return screen;
}

void screen_answer(struct screen *screen, uint64_t digest) {
  screen->answered = true;
  screen->digest = digest;
}

void screen_enqueue(struct run *run) {
  const struct screen *screen = run->state;
  struct screen_args args = screen->args;
  args.memory = screen->memory ? screen->memory->device : 0;
  for (unsigned lap = 0; lap < run->laps; lap++) {
    args.reports = reports_address(run, screen->reports, lap);
    run_start_clock(run);
    reports_launch(run, screen->threads, &args);
    run_stop_clock(run);
  }
}

void screen_check(struct run *run) {
  const struct screen *screen = run->state;
  const unsigned sms = run->device->sms;
  const struct sm_report *reports = reports_of(run, screen->reports, 0);
  const size_t count = (size_t)run->laps * sms;
  reports_judge(run, reports, count, screen->answered ? &screen->digest : NULL);
  if (screen->operations > 0) {
    run->result.operations_per_second = screen->operations * sms / run_fastest_lap(run);
    reports_time(run, reports, count, screen->operations);
  }
}
