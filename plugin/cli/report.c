#include "cli/report.h"

#include <stdlib.h>

#include "protocol/clock.h"

bool report_open(struct report *report, struct invocation *invocation) {
  *report = (struct report){.invocation = invocation, .status = STATUS_UNKNOWN};
  if (!invocation_survey(invocation)) {
    return false;
  }
  report->findings = calloc(invocation->host.roster.count + 1, sizeof(struct finding *));
  report->arriving = calloc(invocation->host.roster.count + 1, sizeof *report->arriving);
  bool allocated = report->findings && report->arriving;
  report->count = allocated ? invocation->host.roster.count : 0;
  return allocated || complain("out of memory");
}

static void on_record(void *context, size_t place, const struct exam *exam,
                      const struct record *record) {
  struct report *report = context;
  if (record->kind == RECORD_RESULT && !variants_take(&report->arriving[place], &record->result)) {
    TEXT_SET(report->reason, "out of memory");
  }
  if (report->on_record) {
    report->on_record(report->context, report->invocation->host.roster.cards[place], exam, record);
  }
}

static void on_exam(void *context, size_t place, const struct exam *exam) {
  struct report *report = context;
  struct finding *finding = report->findings[place];
  if (finding && finding->exam.attempt == ATTEMPT_FAILED) {
    return;
  }
  finding = report->findings[place] = finding ? finding : calloc(1, sizeof *finding);
  if (!finding) {
    TEXT_SET(report->reason, "out of memory");
    return;
  }
  finding->card = *report->invocation->host.roster.cards[place];
  finding->exam = *exam;
  variants_free(&finding->variants);
  finding->variants = report->arriving[place];
  report->arriving[place] = (struct variants){0};
  /* A replay vouches for nothing in the stored history, but it does for itself. */
  struct history *history = &finding->card.history;
  history->attempt = exam->attempt ? exam->attempt : history->attempt;
  history->verified |= exam->attempt == ATTEMPT_PASSED;
  history->last_pass = exam->attempt == ATTEMPT_PASSED ? clock_wall() : history->last_pass;
  TEXT_SET(history->attempt_reason, "%s", exam->reason);
  /* A drill is for the pager; a health check that saw it would drain the node. */
  history->drill.until = 0;
  finding->card.settings.probes |= exam->reported;

  struct verdict verdict = verdict_of(&finding->card, clock_wall());
  finding->reason[0] = '\0';
  if (!verdict.conditions && exam->attempt == ATTEMPT_NONE) {
    TEXT_SET(finding->reason, "%s", exam->reason);
  } else {
    verdict_describe(finding->reason, sizeof finding->reason, &finding->card, verdict);
  }
  /* An earlier pass does not vouch for this run. */
  bool vouched = verdict.conditions || exam->attempt == ATTEMPT_PASSED;
  finding->health = vouched ? verdict.health : HEALTH_UNKNOWN;
}

void report_gather(struct report *report, enum task task) {
  struct cycle_options *cycle = &report->invocation->options.cycle;
  cycle->task = task;
  cycle_examine(&report->invocation->host, cycle,
                &(struct cycle_listener){report, on_record, on_exam});
}

enum status status_of(const size_t cards_by_health[HEALTH_COUNT], bool verified) {
  if (cards_by_health[HEALTH_FAILED]) {
    return STATUS_FAILED;
  }
  if (cards_by_health[HEALTH_DEGRADED]) {
    return STATUS_DEGRADED;
  }
  return verified && cards_by_health[HEALTH_OK] ? STATUS_OK : STATUS_UNKNOWN;
}

void report_conclude(struct report *report) {
  const struct host *host = &report->invocation->host;
  bool whole_host = report->invocation->options.cycle.selector_count == 0;
  size_t cards_by_health[HEALTH_COUNT] = {0};
  cards_by_health[HEALTH_FAILED] = whole_host && host_has_nameless_failure(host);
  const char *excuse = NULL;
  bool errors = false;
  bool passes = false;
  bool unsaved = false;
  for (size_t place = 0; place < report->count; place++) {
    const struct finding *finding = report->findings[place];
    if (finding) {
      bool error = finding->exam.attempt == ATTEMPT_ERROR;
      cards_by_health[finding->health]++;
      excuse = error || !excuse ? finding->reason : excuse;
      errors |= error;
      unsaved |= finding->card.storage.unsaved_latch;
      passes |= finding->health != HEALTH_UNKNOWN;
    }
  }

  if (invocation_interrupted()) {
    TEXT_SET(report->reason, "interrupted");
  } else if (host->inventory.status != INVENTORY_COMPLETE && (whole_host || !passes)) {
    TEXT_SET(report->reason, "%s", host->inventory.reason);
  } else if (!excuse) {
    TEXT_SET(report->reason, "the driver lists no GPU");
  } else if (errors || !passes) {
    TEXT_SET(report->reason, "%s: %s",
             passes ? "not every GPU was verified" : "nothing was verified", excuse);
  }
  report->status = status_of(cards_by_health, !report->reason[0]);
  if (report->reason[0]) {
    complain("%s", report->reason);
  }
  if (host->store.problem[0]) {
    complain("warning: %s", host->store.problem);
  } else if (unsaved) {
    complain("warning: the failure is not stored, since %s is missing or not writable",
             host->store.directory);
  }
}

void report_free(struct report *report) {
  for (size_t place = 0; place < report->count; place++) {
    if (report->findings[place]) {
      variants_free(&report->findings[place]->variants);
    }
    variants_free(&report->arriving[place]);
    free(report->findings[place]);
  }
  free(report->arriving);
  free(report->findings);
}
