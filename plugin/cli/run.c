/* `run`: one cycle now. */
#include "cli/report.h"

enum { REPEATS_MAX = 9 };

/* The low readings in a row of variants that are not yet called slow; 0 if a repeat would hang. */
static unsigned count_doubts(const struct roster *roster) {
  unsigned doubts = 0;
  for (size_t i = 0; i < roster->count; i++) {
    const struct card *card = roster->cards[i];
    if (card->history.fault == FAULT_HUNG) {
      return 0;
    }
    for (size_t k = 0; k < TIMED_VARIANTS_MAX; k++) {
      const struct speed_history *speed = &card->history.speeds.variants[k];
      doubts +=
          speed_is_slow(speed, &card->settings) ? 0 : speed->low_readings + speed->slow_sm_readings;
    }
  }
  return doubts;
}

/* One low reading is no verdict, and the command may have no state to remember it in. So it repeats
 * the cycle until the reading recovers or has been low `slow.cycles` times. */
static void gather_until_sure(struct report *report) {
  const struct roster *roster = &report->invocation->host.roster;
  unsigned before = 0;
  unsigned after = count_doubts(roster);
  int repeats = 0;
  do {
    before = after;
    report_gather(report, TASK_EXAM);
    after = count_doubts(roster);
  } while (after > 0 && after != before && repeats++ < REPEATS_MAX && !invocation_interrupted());
}

enum status command_run(struct invocation *invocation) {
  static void (*const printers[FORMAT_COUNT])(const struct report *) = {
      [FORMAT_TEXT] = report_print_text,
      [FORMAT_JSON] = report_print_json,
      [FORMAT_LINES] = report_print_lines,
  };
  struct report report;
  if (report_open(&report, invocation, true)) {
    gather_until_sure(&report);
    report_conclude(&report);
    printers[invocation->options.format](&report);
  }
  report_free(&report);
  return report.status;
}
