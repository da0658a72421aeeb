#include "core/herald.h"

#include "core/verdict.h"

/* The logfile and syslog plugins write notifications too, but only some hosts load them for it. */
static void proclaim(const struct herald *herald, enum health level, const char *subject,
                     const char *message) {
  herald->outlet.log(level, message);
  herald->outlet.notify(level, subject, message);
}

void herald_verdict(struct herald *herald, struct host *host, struct card *card, double now) {
  struct history *history = &card->history;
  struct verdict verdict = verdict_of(card, now);
  struct announcement announcement = announcement_of(card, verdict);
  if (announcement.due) {
    proclaim(herald, verdict.health, history->gpu.uuid, announcement.message);
  }
  /* Stored after it is sent: a crash in between repeats a notification rather than losing one. */
  if (announcement.announced.health != history->announced_health ||
      announcement.announced.conditions != history->announced_conditions) {
    store_begin(&host->store, card);
    history->announced_health = announcement.announced.health;
    history->announced_conditions =
        announcement.announced.conditions & verdict_of(card, now).conditions;
    store_commit(&host->store, card);
  }
}

void herald_farewell(const struct herald *herald, const struct card *card) {
  if (card->history.announced_health > HEALTH_OK) {
    char message[TEXT_SIZE];
    TEXT_SET(message, "%s: forgotten; it is no longer expected on this host",
             card->history.gpu.uuid);
    proclaim(herald, HEALTH_OK, card->history.gpu.uuid, message);
  }
}

void herald_result(const struct herald *herald, const struct card *card, const struct plan *plan,
                   const struct result *result) {
  const struct gpu_identity *gpu = &card->history.gpu;
  char message[MESSAGE_SIZE];
  TEXT_SET(message, "%s (GPU %d): %s", gpu->uuid, gpu->index, result->drill ? "DRILL: " : "");
  if (result->outcome == OUTCOME_WRONG) {
    evidence_brief(message, sizeof message, result);
    TEXT_ADD(message, "; ");
    evidence_detail(message, sizeof message, result);
    if (!result->drill) {
      TEXT_ADD(message, "; replay: ");
      evidence_replay(message, sizeof message, gpu->uuid, &(struct evidence){0, *plan, *result});
    }
    herald->outlet.log(HEALTH_FAILED, message);
  } else if (result->drill) {
    TEXT_ADD(message, "no alarm was raised: %s",
             result->outcome == OUTCOME_PASS ? "the flipped bit went unseen" : result->text);
    proclaim(herald, HEALTH_DEGRADED, gpu->uuid, message);
  }
}

void herald_attempt(const struct herald *herald, const struct card *card, enum attempt before) {
  const struct history *history = &card->history;
  if (history->attempt == before || history->attempt == ATTEMPT_FAILED) {
    return;
  }
  char message[MESSAGE_SIZE];
  TEXT_SET(message, "%s (GPU %d): ", history->gpu.uuid, history->gpu.index);
  if (history->attempt == ATTEMPT_PASSED) {
    TEXT_ADD(message, "passed");
  } else {
    TEXT_ADD(message, "not tested: %s", history->attempt_reason);
  }
  herald->outlet.log(history->attempt == ATTEMPT_ERROR ? HEALTH_DEGRADED : HEALTH_OK, message);
}

static void warn_of_unmatched(struct herald *herald, const struct host *host) {
  for (size_t i = 0; i < host->config->override_count; i++) {
    const struct selector *match = &host->config->overrides[i].match;
    bool unmatched = roster_count_matches(&host->roster, match) == 0;
    if (unmatched && !herald->unmatched[i]) {
      char message[MESSAGE_SIZE];
      TEXT_SET(message, "match \"%s\" finds no GPU on this host", match->text);
      herald->outlet.log(HEALTH_DEGRADED, message);
    }
    herald->unmatched[i] = unmatched;
  }
}

void herald_inventory(struct herald *herald, const struct host *host,
                      const struct host_facts *facts) {
  enum inventory_status status = host->inventory.status;
  if (status == INVENTORY_COMPLETE) {
    warn_of_unmatched(herald, host);
  }
  /* A known card that failed has had its own notification. */
  if (status == INVENTORY_NOT_TAKEN || status == herald->inventory ||
      (status == INVENTORY_CARD_FAILED && !facts->card_failed)) {
    return;
  }
  char message[MESSAGE_SIZE];
  if (status != INVENTORY_COMPLETE) {
    TEXT_SET(message, "cannot list %s: %s", facts->card_failed ? "a failed GPU" : "the GPUs",
             host->inventory.reason);
    proclaim(herald, facts->card_failed ? HEALTH_FAILED : HEALTH_DEGRADED, "host", message);
  } else if (herald->inventory != INVENTORY_NOT_TAKEN) {
    TEXT_SET(message, "the driver answers, and lists %zu GPUs", host->inventory.count);
    proclaim(herald, HEALTH_OK, "host", message);
  }
  herald->inventory = status;
}

void herald_host(struct herald *herald, const struct host *host, const struct host_facts *facts) {
  if (facts->paused != herald->facts.paused) {
    herald->outlet.log(HEALTH_OK, facts->paused ? "paused" : "resumed");
  }
  if (facts->state_unwritable != herald->facts.state_unwritable) {
    char message[MESSAGE_SIZE] = "state is being saved again";
    if (facts->state_unwritable) {
      TEXT_SET(message, "%s; testing goes on, but a restart would forget failures",
               host->store.problem);
    }
    herald->outlet.log(facts->state_unwritable ? HEALTH_DEGRADED : HEALTH_OK, message);
  }
  herald->facts = *facts;
}
