/* Judges a probe's speed against the card's own baseline and the floor under its peak. Pure.
 *
 * A baseline is the highest pace that the card has held for BASELINE_READINGS idle readings in a
 * row. One fast reading cannot raise it, and nothing lowers it, so a card that decays slowly is
 * still measured against what it once did. */
#ifndef CORE_PACE_H
#define CORE_PACE_H

#include "core/exam.h"
#include "core/settings.h"

enum { BASELINE_READINGS = 5, BASELINE_SIZES = 3 };

struct baseline {
  uint64_t elements; /* paces are comparable only at equal sizes */
  double pace;       /* 0 until learned */
  double lowest;     /* of the readings that count towards the next rise */
  unsigned readings;
};

struct pace_history {
  struct baseline baselines[BASELINE_SIZES]; /* the most recently used first */
  unsigned low_readings;                     /* in a row */
  double share;                              /* of the mark that the last low reading missed */
  bool under_floor;                          /* that mark was the peak, not the baseline */
  struct sm_set slow_sms;                    /* slow in each of the last `slow_sm_readings` */
  unsigned slow_sm_readings;
};

/* Takes a probe's passing result. A reading that contention or an operator's limit may explain
 * counts neither way. `link_quiet` says that no GPU of the host may have had a job. */
void pace_judge(struct pace_history *history, const struct exam *exam, enum probe_id probe,
                const struct settings *settings, bool link_quiet);

bool pace_is_slow(const struct pace_history *history, const struct settings *settings);

#endif
