#include "core/health/history.h"

#include <math.h>
#include <string.h>

#include "core/config/text.h"

static const double CLOCK_STEP_MIN = 0.5; /* seconds */

size_t latch_count(const struct latch *latch) {
  size_t count = 0;
  while (count < EVIDENCE_MAX && latch->evidence[count].time > 0) {
    count++;
  }
  return count;
}

bool latch_has(const struct latch *latch, enum probe_id probe) {
  bool found = false;
  for (size_t i = 0; i < latch_count(latch); i++) {
    found |= latch->evidence[i].result.probe == probe;
  }
  return found;
}

const struct result *latch_clearest(const struct latch *latch) {
  size_t count = latch_count(latch);
  size_t best = 0;
  while (best < count && sm_set_count(&latch->evidence[best].result.bad_sms) == 0) {
    best++;
  }
  return &latch->evidence[best < count ? best : 0].result;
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

void latch_unite(struct latch *latch, const struct latch *other) {
  uint64_t wrong_results = latch->wrong_results;
  if (latch_count(other) && (!latch_count(latch) || other->suspect_since < latch->suspect_since)) {
    latch->suspect_since = other->suspect_since;
  }
  for (size_t i = 0; i < latch_count(other); i++) {
    latch_add(latch, &other->evidence[i]);
  }
  sm_set_unite(&latch->bad_sms, &other->bad_sms);
  latch->wrong_results =
      wrong_results > other->wrong_results ? wrong_results : other->wrong_results;
  latch->latest = fmax(latch->latest, other->latest);
}

void latch_amend(struct latch *latch, const struct result *result, bool rerun) {
  sm_set_unite(&latch->bad_sms, &result->bad_sms);
  for (size_t i = 0; i < latch_count(latch); i++) {
    struct result *kept = &latch->evidence[i].result;
    if (rerun) {
      evidence_amend(kept, result);
    } else if (kept->probe == result->probe && kept->seed == result->seed) {
      sm_set_unite(&kept->bad_sms, &result->bad_sms);
    }
  }
}

static void take_probes(struct history *history, const struct exam *exam, bool replay) {
  for (enum probe_id id = 0; id < PROBE_COUNT; id++) {
    struct probe_history *probe = &history->probes[id];
    if (exam->completed[id]) {
      probe->runs += exam->completed[id];
      probe->errors += exam->wrong[id];
      probe->bad = exam->wrong[id] > 0 || (replay && probe->bad);
    }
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

void history_take_memory(struct history *history, const struct properties *properties, double now) {
  for (enum property which = PROPERTY_ECC_ENABLED; which <= PROPERTY_RECOVERY_ACTION; which++) {
    if (properties->known[which]) {
      history->memory = history->memory_read == now ? history->memory : (struct properties){0};
      history->memory_read = now;
      property_set(&history->memory, which, properties->value[which]);
    }
  }
}

void history_take_identity(struct history *history, const struct gpu_identity *gpu) {
  const struct gpu_identity known = history->gpu;
  if (strcmp(known.pci, gpu->pci) != 0) {
    history->link = (struct link){0}; /* another slot may be another width */
    nvlinks_forget_wiring(&history->nvlinks);
  }
  history->gpu = *gpu;
  TEXT_SET(history->gpu.serial, "%s", gpu->serial[0] ? gpu->serial : known.serial);
  TEXT_SET(history->gpu.board_part, "%s", gpu->board_part[0] ? gpu->board_part : known.board_part);
  TEXT_SET(history->gpu.module, "%s", gpu->module[0] ? gpu->module : known.module);
}

void history_take(struct history *history, const struct exam *exam, const struct settings *settings,
                  const struct circumstances *circumstances) {
  take_probes(history, exam, circumstances->replay);
  /* Only a finished worker has said whether a job arrived meanwhile. */
  if (exam->finished && !exam->plan.yielded && circumstances->judge_speed) {
    speeds_take(&history->speeds, exam, settings, circumstances->speed);
  }
  peers_take(&history->peers, &exam->peers);
  courtesy_take(&history->courtesy, exam, circumstances->now);
  link_take(&history->link, &exam->properties);
  nvlinks_take(&history->nvlinks, &exam->properties);
  if (exam->skip == SKIP_MIG) {
    nvlinks_clear(&history->nvlinks); /* they are down by design now, and are not read */
  }
  signs_take(&history->signs, &exam->properties, circumstances->now);
  history_take_memory(history, &exam->properties, circumstances->now);
  if (exam->drilled) {
    take_drill(&history->drill, &exam->drill, circumstances->now + circumstances->drill_hold);
  }
  if (exam->attempt == ATTEMPT_NONE || (circumstances->replay && exam->attempt != ATTEMPT_FAILED)) {
    return;
  }
  bool error = exam->attempt == ATTEMPT_ERROR;
  bool unanswered = exam->has_problem && exam->problem.kind == PROBLEM_UNANSWERED;
  history->errors_in_a_row = error ? history->errors_in_a_row + 1 : 0;
  history->unanswered = unanswered || exam->fault == FAULT_LOST ? history->unanswered + 1 : 0;
  history->attempt = exam->attempt;
  history->skip = exam->skip;
  history->attempted = circumstances->now;
  TEXT_SET(history->attempt_reason, "%s", exam->reason);
  if (is_whole_pass(exam, circumstances)) {
    history->last_whole_pass = circumstances->now;
  }
  if (exam->attempt == ATTEMPT_PASSED) {
    history->verified = true;
    history->last_pass = circumstances->now;
  } else if (exam->attempt == ATTEMPT_FAILED) {
    history->verified = false;
  }

  bool worked = exam->ran_through && exam->attempt != ATTEMPT_SKIPPED && !circumstances->partial &&
                !circumstances->replay;
  bool found = exam->card_answers && (history->fault == FAULT_LOST || history->fault_outside);
  if (exam->fault || worked || found) {
    history->fault = exam->fault;
    history->fault_outside = exam->fault_outside;
    TEXT_SET(history->fault_reason, "%s", exam->fault ? exam->reason : "");
  }
}

const char *history_skip_reason(const struct history *history) {
  /* A restart forgets the attempt. */
  return skip_names[history->attempt == ATTEMPT_NONE ? SKIP_NONE : history->skip];
}

void history_follow_clock(struct history *history, struct moment now) {
  double *times[] = {&history->watched_since,       &history->last_pass,
                     &history->attempted,           &history->drill.until,
                     &history->signs.ecc_rose,      &history->courtesy.changed,
                     &history->courtesy.last_larger};
  double lead = now.wall - now.steady;
  double step = lead - history->clock_lead;
  bool same_boot = history->boot == now.boot;
  if (same_boot && fabs(step) < CLOCK_STEP_MIN) {
    return;
  }
  for (size_t i = 0; history->boot && i < sizeof times / sizeof *times; i++) {
    /* Across a reboot nothing tells how far the clock moved, but the past is never ahead. */
    double moved = same_boot ? *times[i] + step : fmin(*times[i], now.wall);
    *times[i] = *times[i] > 0 ? fmax(moved, 1) : 0;
  }
  /* Never forward: the step may mend a clock that went wrong only after that pass. */
  if (same_boot && step < 0 && history->last_whole_pass > 0) {
    history->last_whole_pass = fmax(history->last_whole_pass + step, 1);
  }
  history->boot = now.boot;
  history->clock_lead = lead;
}

void history_clear(struct history *history, double now) {
  history->cleared = fmax(now, history->cleared + 1);
  history->verified &= !latch_count(&history->latch) && !signs_need_reset(&history->signs) &&
                       !signs_memory_failed(&history->signs);
  history->unanswered = 0;
  signs_clear(&history->signs);
  nvlinks_clear(&history->nvlinks);
  memset(&history->latch, 0, sizeof history->latch);
  history->drill = (struct drill){0};
  history->fault = FAULT_NONE;
  history->fault_reason[0] = history->damage[0] = '\0';
  history->watched_since = now;
  history->announced_conditions = 0;
  history->journaled = (struct journaled){0};
  for (struct probe_history *probe = history->probes; probe < history->probes + PROBE_COUNT;
       probe++) {
    probe->bad = false;
  }
  speeds_release(&history->speeds);
  peers_release(&history->peers);
}

void history_forget_baselines(struct history *history) {
  memset(&history->speeds, 0, sizeof history->speeds);
  memset(&history->link, 0, sizeof history->link);
  peers_forget_baselines(&history->peers);
  nvlinks_forget_wiring(&history->nvlinks);
}
