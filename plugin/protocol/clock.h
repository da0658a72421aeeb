/* The two clocks, in seconds. Decisions take the time as an argument and never call these. */
#ifndef PROTOCOL_CLOCK_H
#define PROTOCOL_CLOCK_H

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

static inline struct timespec clock_timespec(double seconds) {
  time_t whole = (time_t)seconds;
  return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

#endif
