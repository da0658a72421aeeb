/* The two clocks, in seconds. Decisions take the time as an argument and never call these. */
#ifndef PROTOCOL_CLOCK_H
#define PROTOCOL_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline double clock_seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* For schedules and whatever is stored. */
static inline double clock_wall(void) {
  return clock_seconds(CLOCK_REALTIME);
}

/* For deadlines. */
static inline double clock_steady(void) {
  return clock_seconds(CLOCK_MONOTONIC);
}

/* Both clocks at once. While `boot` is the same, a change in their difference is a step of the wall
 * clock. */
struct moment {
  double wall;
  double steady;
  uint64_t boot; /* a hash of the kernel's boot id; never 0 */
};

struct moment clock_now(void);

static inline struct timespec clock_timespec(double seconds) {
  time_t whole = (time_t)seconds;
  return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

#endif
