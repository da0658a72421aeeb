#include "core/history.h"

#include <math.h>
#include <string.h>

#include "core/text.h"

size_t latch_count(const struct latch *latch) {
  size_t count = 0;
  while (count < EVIDENCE_MAX && latch->evidence[count].time > 0) {
    count++;
  }
  return count;
}

/* EVIDENCE_MAX if this result adds too little to be kept. */
static size_t slot_for(const struct latch *latch, const struct result *result) {
  size_t count = latch_count(latch);
  size_t vaguest = EVIDENCE_MAX;
  for (size_t i = 0; i < count; i++) {
    const struct result *kept = &latch->evidence[i].result;
    if (kept->probe == result->probe) {
      return EVIDENCE_MAX;
    }
    vaguest = i > 0 && sm_set_count(&kept->bad_sms) == 0 ? i : vaguest;
  }
  return count == EVIDENCE_MAX && sm_set_count(&result->bad_sms) ? vaguest : count;
}

void latch_add(struct latch *latch, const struct evidence *evidence) {
  size_t slot = slot_for(latch, &evidence->result);
  if (slot < EVIDENCE_MAX) {
    /* What follows the slot moves up, to keep the order of arrival. */
    for (; slot + 1 < latch_count(latch); slot++) {
      latch->evidence[slot] = latch->evidence[slot + 1];
    }
    latch->evidence[slot] = *evidence;
  }
  sm_set_unite(&latch->bad_sms, &evidence->result.bad_sms);
  latch->wrong_results++;
  latch->latest = fmax(latch->latest, evidence->time);
}

static void take_probes(struct history *history, const struct exam *exam,
                        const struct settings *settings,
                        const struct circumstances *circumstances) {
  for (enum probe_id id = 0; id < PROBE_COUNT; id++) {
    struct probe_history *probe = &history->probes[id];
    if (exam->completed[id]) {
      probe->runs += exam->completed[id];
      probe->errors += exam->wrong[id];
      probe->bad = exam->wrong[id] > 0;
      /* Only a finished worker has said whether a job arrived meanwhile. */
      if (!probe->bad && exam->finished && circumstances->judge_pace) {
        pace_judge(&probe->pace, exam, id, settings, circumstances->link_quiet);
      }
    }
  }
}

static void take_link(struct history *history, const struct properties *properties) {
  double width = properties->value[PROPERTY_PCIE_WIDTH];
  double most = properties->value[PROPERTY_PCIE_WIDTH_MAX];
  if (width >= 1 && most >= 1) {
    history->link_width = (unsigned)fmin(width, UINT16_MAX);
    history->link_width_max = (unsigned)fmin(most, UINT16_MAX);
  }
}

static void take_drill(struct drill *drill, const struct result *result, double until) {
  drill->requested = false;
  if (result->outcome == OUTCOME_WRONG) {
    drill->until = until;
    drill->text[0] = '\0';
    evidence_brief(drill->text, sizeof drill->text, result);
  }
}

void history_take(struct history *history, const struct exam *exam, const struct settings *settings,
                  const struct circumstances *circumstances) {
  take_probes(history, exam, settings, circumstances);
  take_link(history, &exam->properties);
  if (exam->drilled) {
    take_drill(&history->drill, &exam->drill, circumstances->now + circumstances->drill_hold);
  }
  if (exam->attempt == ATTEMPT_NONE) {
    return;
  }
  history->attempt = exam->attempt;
  TEXT_SET(history->attempt_reason, "%s", exam->reason);
  if (exam->attempt == ATTEMPT_PASSED) {
    history->verified = true;
    history->last_pass = circumstances->now;
  } else if (exam->attempt == ATTEMPT_FAILED) {
    history->verified = false;
  }

  bool worked = exam->finished && !circumstances->partial &&
                (exam->attempt == ATTEMPT_PASSED || exam->attempt == ATTEMPT_FAILED);
  bool found = history->fault == FAULT_LOST && exam->planned && exam->finished;
  if (exam->fault || worked || found) {
    history->fault = exam->fault;
    TEXT_SET(history->fault_reason, "%s", exam->fault ? exam->reason : "");
  }
}

void history_clear(struct history *history, double now) {
  memset(&history->latch, 0, sizeof history->latch);
  history->drill = (struct drill){0};
  history->fault = FAULT_NONE;
  history->fault_reason[0] = history->damage[0] = '\0';
  history->watched_since = now;
  history->announced_conditions = 0;
  for (struct probe_history *probe = history->probes; probe < history->probes + PROBE_COUNT;
       probe++) {
    probe->bad = false;
    probe->pace.low_readings = probe->pace.slow_sm_readings = 0;
  }
}

void history_forget_baselines(struct history *history) {
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    memset(&history->probes[probe].pace, 0, sizeof history->probes[probe].pace);
  }
}
