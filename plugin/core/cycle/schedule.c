#include "core/cycle/schedule.h"

#include <math.h>
#include <stdint.h>

double schedule_offset(const char *host, double splay) {
  /* The shift folds high bits back, so that node001 and node002 land far apart. */
  uint64_t hash = 0;
  for (; *host; host++) {
    hash = (hash + (unsigned char)*host) * UINT64_C(0x9e3779b97f4a7c15);
    hash ^= hash >> 32;
  }
  return splay * (double)(hash >> 32) * 0x1p-32;
}

double schedule_next(double now, double interval, double offset) {
  double next = (floor((now - offset) / interval) + 1) * interval + offset;
  return next > now ? next : next + interval;
}

double schedule_drill_hold(double interval, double read_interval) {
  static const double MOST = 600; /* unless reads are rarer still */
  return fmax(fmin(2 * interval, MOST), 5 * fmax(read_interval, 1));
}
