/* What the plugin's cycles ask of a worker so that jobs notice them less, and what is remembered
 * for that. Pure; times are on the wall clock. */
#ifndef CORE_HEALTH_COURTESY_H
#define CORE_HEALTH_COURTESY_H

#include "core/config/settings.h"
#include "core/health/exam.h"

struct courtesy {
  struct occupancy occupancy; /* at the latest look */
  double changed;             /* when a look first found it so */
  double last_larger;         /* the latest whole exam at more than the smallest size */
};

void courtesy_take(struct courtesy *courtesy, const struct exam *exam, double now);

/* Adds to the request of a scheduled cycle. `untested_since` is when staleness began to count. */
void courtesy_ask(const struct courtesy *courtesy, const struct settings *settings,
                  double untested_since, double now, struct request *request);

#endif
