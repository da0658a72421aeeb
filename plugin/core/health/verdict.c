#include "core/health/verdict.h"

#include <math.h>
#include <string.h>

#include "core/config/text.h"

const char *const health_names[HEALTH_COUNT] = {
    [HEALTH_UNKNOWN] = "unknown",
    [HEALTH_OK] = "ok",
    [HEALTH_DEGRADED] = "degraded",
    [HEALTH_FAILED] = "failed",
};

const struct condition_info condition_table[CONDITION_COUNT] = {
    {"latched", CONDITION_LATCHED, HEALTH_FAILED},
    {"lost", CONDITION_LOST, HEALTH_FAILED},
    {"hung", CONDITION_HUNG, HEALTH_FAILED},
    {"crashed", CONDITION_CRASHED, HEALTH_FAILED},
    {"device_fault", CONDITION_DEVICE_FAULT, HEALTH_FAILED},
    {"memory_failed", CONDITION_MEMORY_FAILED, HEALTH_FAILED},
    {"needs_reset", CONDITION_NEEDS_RESET, HEALTH_FAILED},
    {"drill", CONDITION_DRILL, HEALTH_FAILED},
    {"state_damaged", CONDITION_DAMAGED, HEALTH_DEGRADED},
    {"ecc_errors", CONDITION_ECC, HEALTH_DEGRADED},
    {"maintenance", CONDITION_MAINTENANCE, HEALTH_DEGRADED},
    {"slowdown", CONDITION_SLOWDOWN, HEALTH_DEGRADED},
    {"peer_wrong", CONDITION_PEER_WRONG, HEALTH_DEGRADED},
    {"peer_stalled", CONDITION_PEER_STALLED, HEALTH_DEGRADED},
    {"nvlink_down", CONDITION_NVLINK_DOWN, HEALTH_DEGRADED},
    {"fabric_failed", CONDITION_FABRIC, HEALTH_DEGRADED},
    {"slow", CONDITION_SLOW, HEALTH_DEGRADED},
    {"peer_slow", CONDITION_PEER_SLOW, HEALTH_DEGRADED},
    {"link_narrowed", CONDITION_NARROWED, HEALTH_DEGRADED},
    {"stale", CONDITION_STALE, HEALTH_DEGRADED},
};

static unsigned failing_conditions(void) {
  unsigned failing = 0;
  for (size_t i = 0; i < CONDITION_COUNT; i++) {
    failing |= condition_table[i].health == HEALTH_FAILED
                   ? CONDITION_BIT(condition_table[i].condition)
                   : 0;
  }
  return failing;
}

static enum condition first_of(unsigned conditions) {
  size_t i = 0;
  while (i < CONDITION_COUNT - 1 && !(conditions & CONDITION_BIT(condition_table[i].condition))) {
    i++;
  }
  return condition_table[i].condition;
}

static const unsigned fault_conditions[FAULT_COUNT] = {
    [FAULT_HUNG] = CONDITION_BIT(CONDITION_HUNG),
    [FAULT_CRASHED] = CONDITION_BIT(CONDITION_CRASHED),
    [FAULT_DEVICE] = CONDITION_BIT(CONDITION_DEVICE_FAULT),
    [FAULT_LOST] = CONDITION_BIT(CONDITION_LOST),
};

static const struct speed_history *find_slow(const struct card *card) {
  return speeds_find_slow(&card->history.speeds, card->settings.probes, &card->settings);
}

/* A card that passed its latest exam is not stale merely because cycles are far apart, and none is
 * before this process has had a try at it. A failed card's silence is explained already. */
static bool is_stale(const struct card *card, double now) {
  const struct history *history = &card->history;
  double limit = card->settings.stale_after;
  if (history->attempt == ATTEMPT_PASSED) {
    limit = fmax(limit, 2 * (card->settings.interval + card->settings.timeout));
  }
  return history->attempt != ATTEMPT_NONE && !history->fault && !latch_count(&history->latch) &&
         now - fmax(history->last_pass, history->watched_since) > limit;
}

static unsigned when(bool holds, enum condition condition) {
  return holds ? CONDITION_BIT(condition) : 0;
}

/* Only the probe can end a stall or slowness, so these count only where it runs. */
static unsigned peer_conditions(const struct card *card) {
  const struct peers *peers = &card->history.peers;
  bool runs = card->settings.probes & PROBE_BIT(PROBE_peer);
  return when(peers_find_wrong(peers) != NULL, CONDITION_PEER_WRONG) |
         when(runs && peers_find_stalled(peers), CONDITION_PEER_STALLED) |
         when(runs && peers_find_slow(peers, &card->settings), CONDITION_PEER_SLOW);
}

struct verdict verdict_of(const struct card *card, double now) {
  const struct history *history = &card->history;
  bool watched = card->settings.enabled && !history->retired;
  unsigned conditions = when(latch_count(&history->latch), CONDITION_LATCHED) |
                        when(history->damage[0], CONDITION_DAMAGED);
  if (watched) {
    const struct signs *signs = &history->signs;
    double readings = card->settings.slow_cycles;
    conditions |= when(signs_need_reset(signs), CONDITION_NEEDS_RESET) |
                  when(signs_memory_failed(signs), CONDITION_MEMORY_FAILED) |
                  when(signs_need_maintenance(signs), CONDITION_MAINTENANCE) |
                  when(signs_new_ecc_errors(signs, now), CONDITION_ECC) |
                  when(signs_slowdown(signs, readings), CONDITION_SLOWDOWN);
    conditions |=
        when(nvlinks_are_missing(&history->nvlinks, card->nvlink_siblings), CONDITION_NVLINK_DOWN) |
        when(nvlinks_fabric_failed(&history->nvlinks), CONDITION_FABRIC);
    conditions |= fault_conditions[history->fault] | peer_conditions(card) |
                  when(now < history->drill.until, CONDITION_DRILL) |
                  when(find_slow(card) != NULL, CONDITION_SLOW) |
                  when(link_is_short(&history->link, card->siblings, readings) &&
                           !card->settings.narrow_link_ok,
                       CONDITION_NARROWED) |
                  when(is_stale(card, now), CONDITION_STALE);
  }
  if (conditions) {
    return (struct verdict){conditions & failing_conditions() ? HEALTH_FAILED : HEALTH_DEGRADED,
                            conditions};
  }
  bool vouched = history->attempt == ATTEMPT_PASSED || history->attempt == ATTEMPT_SKIPPED;
  return (struct verdict){watched && history->verified && vouched ? HEALTH_OK : HEALTH_UNKNOWN, 0};
}

bool verdict_is_failure(struct verdict verdict) {
  return verdict.conditions & failing_conditions() & ~CONDITION_BIT(CONDITION_DRILL);
}

bool verdict_is_repeat(const struct card *card, struct verdict verdict) {
  return verdict_is_failure(verdict) && card->history.past.failures_cleared > 0;
}

static void describe_slowness(char *buffer, size_t size, const struct card *card) {
  const struct speed_history *speed = find_slow(card);
  const char *probe = probe_catalog[speed->probe].name;
  text_add(buffer, size, "%s slow", probe);
  if (speed->slow_sm_readings >= card->settings.slow_cycles) {
    text_add(buffer, size, " on ");
    describe_sms(buffer, size, &speed->slow_sms);
    text_add(buffer, size, " in %u readings in a row", speed->slow_sm_readings);
  } else {
    text_add(buffer, size, " in %u readings in a row, now at %.0f%% of %s", speed->low_readings,
             100 * speed->share, speed->under_floor ? "the peak" : "its baseline");
  }
  if (strcmp(speed->variant, probe) != 0) {
    text_add(buffer, size, ", variant %s", speed->variant);
  }
}

static void describe_staleness(char *buffer, size_t size, const struct card *card) {
  text_add(buffer, size, "stale: no verified pass for over %s",
           quantity_spell(QUANTITY_DURATION, card->settings.stale_after).text);
  if (card->history.attempt_reason[0]) {
    text_add(buffer, size, " (%s)", card->history.attempt_reason);
  }
}

static void condition_describe(char *buffer, size_t size, const struct card *card,
                               enum condition condition) {
  const struct history *history = &card->history;
  switch (condition) {
  case CONDITION_LATCHED:
    evidence_brief(buffer, size, latch_clearest(&history->latch));
    if (!card->storage.unsaved_results) {
      text_add(buffer, size, "; latched until `gpu-selftest clear`");
    }
    break;
  case CONDITION_DRILL:
    text_add(buffer, size, "DRILL, not a real fault: %s", history->drill.text);
    break;
  case CONDITION_DAMAGED:
    text_add(buffer, size, "its stored state was damaged and may have held a failure: %s",
             history->damage);
    break;
  case CONDITION_SLOW:
    describe_slowness(buffer, size, card);
    break;
  case CONDITION_NARROWED:
    link_describe(buffer, size, &history->link, card->siblings);
    break;
  case CONDITION_NVLINK_DOWN:
    nvlinks_describe(buffer, size, &history->nvlinks, card->nvlink_siblings);
    break;
  case CONDITION_FABRIC:
    nvlinks_describe_fabric(buffer, size, &history->nvlinks);
    break;
  case CONDITION_PEER_WRONG:
    peers_describe_wrong(buffer, size, &history->peers, history->gpu.uuid);
    break;
  case CONDITION_PEER_STALLED:
    peers_describe_stall(buffer, size, &history->peers);
    break;
  case CONDITION_PEER_SLOW:
    peers_describe_slow(buffer, size, peers_find_slow(&history->peers, &card->settings));
    break;
  case CONDITION_NEEDS_RESET:
    text_add(buffer, size, "%s", signs_need_reset(&history->signs));
    break;
  case CONDITION_MEMORY_FAILED:
    text_add(buffer, size, "%s", signs_memory_failed(&history->signs));
    break;
  case CONDITION_MAINTENANCE:
    text_add(buffer, size, "%s", signs_need_maintenance(&history->signs));
    break;
  case CONDITION_ECC:
    text_add(buffer, size, "%s, to %.0f",
             signs_new_ecc_errors(&history->signs, history->signs.ecc_rose),
             history->signs.ecc_uncorrected);
    break;
  case CONDITION_SLOWDOWN:
    text_add(buffer, size, "%s", signs_slowdown(&history->signs, 0));
    break;
  case CONDITION_STALE:
    describe_staleness(buffer, size, card);
    break;
  default:
    text_add(buffer, size, "%s", history->fault_reason);
  }
}

void verdict_describe(char *buffer, size_t size, const struct card *card, struct verdict verdict) {
  const char *separator = "";
  for (size_t i = 0; i < CONDITION_COUNT; i++) {
    enum condition condition = condition_table[i].condition;
    if (verdict.conditions & CONDITION_BIT(condition)) {
      text_add(buffer, size, "%s", separator);
      condition_describe(buffer, size, card, condition);
      separator = "; ";
    }
  }
  enum attempt attempt = card->history.attempt;
  if (!verdict.conditions && (attempt == ATTEMPT_SKIPPED || attempt == ATTEMPT_ERROR)) {
    text_add(buffer, size, "%s: %s", attempt == ATTEMPT_SKIPPED ? "skipped" : "not tested",
             card->history.attempt_reason);
  } else if (verdict.health == HEALTH_UNKNOWN) {
    text_add(buffer, size, "not verified yet");
  }
}

struct announcement announcement_of(const struct card *card, struct verdict verdict) {
  const struct history *history = &card->history;
  unsigned causes =
      verdict.conditions & (verdict.health == HEALTH_FAILED ? failing_conditions() : ~0U);
  struct announcement announcement = {.announced = {verdict.health, causes}};
  if (verdict.health == HEALTH_UNKNOWN) {
    /* Not knowing is no news: staleness raises it if it lasts. */
    announcement.announced =
        (struct verdict){history->announced_health, history->announced_conditions};
    return announcement;
  }

  unsigned fresh = causes & ~history->announced_conditions;
  bool first_pass = verdict.health == HEALTH_OK && history->announced_health == HEALTH_UNKNOWN;
  announcement.due = fresh || (verdict.health != history->announced_health && !first_pass);
  char *message = announcement.message;
  const struct clearing *clearing = &history->past.clearing;
  if (causes) {
    enum condition cause = first_of(fresh ? fresh : causes);
    announcement.of_latch = cause == CONDITION_LATCHED;
    condition_describe(message, MESSAGE_SIZE, card, cause);
  } else if (history->announced_conditions == CONDITION_BIT(CONDITION_DRILL)) {
    text_add(message, MESSAGE_SIZE, "DRILL over; the card is healthy");
  } else if (!history->announced_conditions && history->cleared > 0) {
    /* Only `clear` takes the causes away from what was announced. */
    text_add(message, MESSAGE_SIZE, "cleared by %s%s%s",
             clearing->user[0] ? clearing->user : "an operator", clearing->reason[0] ? ": " : "",
             clearing->reason);
  } else {
    text_add(message, MESSAGE_SIZE,
             history->attempt == ATTEMPT_PASSED ? "recovered; it passed its exam" : "recovered");
  }
  return announcement;
}
