#include "core/health/courtesy.h"

/* Beside a job a memory reading is not judged on the host. Its one use is the fleet's alert, which
 * takes a card's best reading of an hour, so this gives that alert two. */
static const double LARGER_EVERY = 1800;

/* Cycles do not start to the second. A wait that is all but over must not cost another interval. */
static const double NEARLY = 0.98;

void courtesy_take(struct courtesy *courtesy, const struct exam *exam, double now) {
  if (exam->occupancy.known) {
    if (occupancy_differs(courtesy->occupancy, exam->occupancy)) {
      courtesy->changed = now;
    }
    courtesy->occupancy = exam->occupancy;
  }
  if (exam->ran_through && !plan_is_smallest(&exam->plan)) {
    courtesy->last_larger = now;
  }
}

void courtesy_ask(const struct courtesy *courtesy, const struct settings *settings,
                  double untested_since, double now, struct request *request) {
  const double next_chance = now + settings->interval + settings->timeout;
  request->settle = settings->settle;
  request->occupancy = courtesy->occupancy;
  request->occupancy_settled = now - courtesy->changed >= NEARLY * settings->settle;
  request->overdue = next_chance - untested_since >= settings->stale_after / 2;
  request->frugal = now - courtesy->last_larger < NEARLY * LARGER_EVERY;
}
