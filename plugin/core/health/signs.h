/* What the driver says of a card's hardware. It is read from outside, so it counts beside a job and
 * on a card that is skipped. A sign lasts until it is read again. Pure. */
#ifndef CORE_HEALTH_SIGNS_H
#define CORE_HEALTH_SIGNS_H

#include "protocol/gpu.h"

#include <stddef.h>

struct signs {
  unsigned recovery; /* an enum recovery, or a higher number */
  bool remap_failed;
  bool sram_threshold;
  bool remap_pending;
  bool retirement_pending;
  bool inforom_corrupt;

  bool ecc_counted;
  double ecc_uncorrected; /* since the driver was loaded */
  double ecc_rose;        /* when it last did; 0 if not since the count was last zero */

  unsigned slowdowns; /* readings in a row in which the card held its own clocks down */
  bool slowdown_thermal;
};

void signs_take(struct signs *signs, const struct properties *properties, double now);

/* Keeps only the count that a new error is noticed by. */
void signs_clear(struct signs *signs);

/* Each gives the cause in words, or NULL if there is none. The first two fail a card. */
const char *signs_need_reset(const struct signs *signs);
const char *signs_memory_failed(const struct signs *signs);
const char *signs_need_maintenance(const struct signs *signs);
const char *signs_new_ecc_errors(const struct signs *signs, double now);
const char *signs_slowdown(const struct signs *signs, double readings);

#endif
