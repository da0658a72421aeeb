/* What speaks against accepting a card or the host. This is stricter than a card's health: whatever
 * any stage found counts, though it has ended since, and so does whatever was not tested. */
#include <string.h>

#include "cli/accept/acceptance.h"

/* Workers leave room for a context, and a tenth of memory that the host shares. */
static const double MEMORY_SHARE_MIN = 0.8;
static const double MEMORY_SPARED = 1 << 30;

static const char *const stage_names[STAGE_COUNT] = {"the exam", "the soak", "the last look"};

struct lists {
  json_t *objections;
  json_t *notes;
};

static struct lists lists_of(json_t *json) {
  return (struct lists){json_object_get(json, "objections"), json_object_get(json, "notes")};
}

static struct objection of_links(struct objection objection) {
  objection.links = true;
  return objection;
}

static bool is_latched_by_peer_alone(const struct latch *latch) {
  return latch_count(latch) == 1 && latch_has(latch, PROBE_peer);
}

static void take_conditions(struct lists lists, const struct card *card, unsigned conditions) {
  /* Neither says anything of the card that has just been examined. */
  conditions &= ~(CONDITION_BIT(CONDITION_STALE) | CONDITION_BIT(CONDITION_DRILL));
  EACH_CONDITION(row) {
    if (conditions & CONDITION_BIT(row->condition)) {
      char cause[MESSAGE_SIZE] = "";
      row->holds(card, 0, cause);
      struct objection objection = objection_for(row);
      objection.links |=
          (row->condition == CONDITION_LATCHED || row->condition == CONDITION_OBSERVED_WRONG) &&
          is_latched_by_peer_alone(&card->account.latch);
      object(lists.objections, objection, "%s", cause);
    }
  }
}

static void take_attempt(struct lists lists, enum stage stage, const struct finding *finding) {
  const char *name = stage_names[stage];
  const struct exam *exam = finding ? &finding->exam : NULL;
  if (!exam || exam->attempt == ATTEMPT_NONE) {
    object(lists.objections, UNVERIFIED("unfinished"), "%s was not finished", name);
  } else if (exam->fault || exam->attempt == ATTEMPT_FAILED) {
    /* A condition has said so, unless the card is disabled or only its links are in doubt. */
    if (exam->fault || !(finding->conditions & CONDITION_BIT(CONDITION_PEER_WRONG))) {
      object(lists.objections, FAILED("failed"), "%s failed: %s", name,
             exam->fault ? exam->reason : "a result was wrong");
    }
  } else if (exam->attempt == ATTEMPT_ERROR) {
    struct objection objection = UNVERIFIED("error");
    objection.links = strncmp(exam->reason, "peer: ", strlen("peer: ")) == 0;
    objection.code = objection.links ? "unpaired" : objection.code;
    object(lists.objections, objection, "%s met an error: %s", name, exam->reason);
  } else if (exam->attempt == ATTEMPT_SKIPPED && stage != STAGE_LAST_LOOK) {
    object(lists.objections, UNVERIFIED("skipped"), "%s was skipped: %s", name, exam->reason);
  } else if (exam->plan.busy) {
    object(lists.objections, UNVERIFIED("skipped"), "a job came onto the card during %s", name);
  } else if (stage == STAGE_EXAM && exam->reach.variants.skipped) {
    object(lists.objections, UNVERIFIED("skipped"),
           "`buffer` was too small for %u of the variants of %s", exam->reach.variants.skipped,
           name);
  }
}

static void take_links(struct lists lists, const struct exam *exam, bool chosen) {
  const struct result *result = &exam->results[PROBE_peer];
  if (exam->attempt != ATTEMPT_PASSED || !(exam->reported & PROBE_BIT(PROBE_peer))) {
    return;
  }
  if (result->outcome == OUTCOME_UNSUPPORTED || (result->outcome == OUTCOME_SKIPPED && chosen)) {
    note(lists.notes, "no link was tested: %s", result->text);
  } else if (result->outcome == OUTCOME_SKIPPED) {
    object(lists.objections, of_links(UNVERIFIED("unpaired")), "no link was tested: %s",
           result->text);
  }
  for (const struct pair_finding *pair = exam->peers.pairs;
       pair < exam->peers.pairs + exam->peers.count; pair++) {
    if (pair->state == TRANSFER_ERROR || pair->state == TRANSFER_SKIPPED) {
      object(lists.objections, of_links(UNVERIFIED("unpaired")),
             "the link to GPU %d was not tested: %s", pair->index, pair->reason);
    }
  }
}

static void take_memory(struct lists lists, const struct finding *soak, double free_bytes) {
  const double covered = (double)coverage_best(&soak->exam.memory).bytes;
  if (soak->exam.attempt == ATTEMPT_PASSED &&
      covered < MEMORY_SHARE_MIN * free_bytes - MEMORY_SPARED &&
      !variant_set_names(&soak->card.settings.exclude, PROBE_mem_write, "march")) {
    object(lists.objections, UNVERIFIED("memory_untested"), "only %s of %s of memory were tested",
           spell_bytes(covered).text, spell_bytes(free_bytes).text);
  }
}

static double rise_of(const struct properties *before, const struct properties *after,
                      enum property which) {
  const double rise = after->value[which] - before->value[which];
  return before->known[which] && after->known[which] && rise > 0 ? rise : 0;
}

static void take_counters(struct lists lists, const struct properties *before,
                          const struct properties *after) {
  const double remapped = rise_of(before, after, PROPERTY_ROWS_REMAPPED_CORRECTED) +
                          rise_of(before, after, PROPERTY_ROWS_REMAPPED_UNCORRECTED);
  const double uncorrected = rise_of(before, after, PROPERTY_ECC_UNCORRECTED);
  const double corrected = rise_of(before, after, PROPERTY_ECC_CORRECTED);
  const double recoveries = rise_of(before, after, PROPERTY_NVLINK_RECOVERIES);
  const double mended = rise_of(before, after, PROPERTY_NVLINK_REPLAYS) +
                        rise_of(before, after, PROPERTY_NVLINK_CRC_ERRORS);
  if (uncorrected > 0) {
    object(lists.objections, DEGRADED("ecc_errors"), "%.0f uncorrected ECC errors during the test",
           uncorrected);
  }
  if (remapped > 0) {
    object(lists.objections, DEGRADED("rows_remapped"),
           "%.0f rows of memory were remapped during the test", remapped);
  }
  if (recoveries > 0) {
    object(lists.objections, of_links(DEGRADED("nvlink_errors")),
           "its NVLinks had to recover %.0f times during the test", recoveries);
  }
  if (corrected > 0) {
    note(lists.notes, "%.0f ECC errors were corrected during the test", corrected);
  }
  if (mended > 0) {
    note(lists.notes, "%.0f replays and CRC errors on its NVLinks during the test", mended);
  }
}

static void take_past(struct lists lists, const struct trial *trial, const struct card *card) {
  const double *value = trial->before.value;
  const double remapped =
      value[PROPERTY_ROWS_REMAPPED_CORRECTED] + value[PROPERTY_ROWS_REMAPPED_UNCORRECTED];
  if (value[PROPERTY_ECC_UNCORRECTED] > 0) {
    note(lists.notes, "%.0f uncorrected ECC errors before the test, since the driver was loaded",
         value[PROPERTY_ECC_UNCORRECTED]);
  }
  if (remapped > 0) {
    note(lists.notes, "%.0f rows of memory had been remapped before the test", remapped);
  }
  if (trial->xids_before.hardware) {
    note(lists.notes, "a hardware Xid, %u, before the test",
         trial->xids_before.latest_hardware.code);
  }
  if (failures_last_ended(&card->account.failures)->time > 0) {
    note(lists.notes, "it has failed before; `gpu-selftest history` says how");
  }
  if (trial->before.known[PROPERTY_ECC_ENABLED] && value[PROPERTY_ECC_ENABLED] == 0) {
    note(lists.notes, "ECC is off");
  }
  if (value[PROPERTY_POWER_LIMIT] > 0 &&
      value[PROPERTY_POWER_LIMIT] < value[PROPERTY_POWER_LIMIT_DEFAULT]) {
    note(lists.notes, "its power is capped at %.0f W of %.0f", value[PROPERTY_POWER_LIMIT],
         value[PROPERTY_POWER_LIMIT_DEFAULT]);
  }
}

static void take_xids(struct lists lists, const struct xids *before, const struct xids *after) {
  if (after->hardware > before->hardware) {
    object(lists.objections, DEGRADED("xid"), "Xid %u during the test: %s",
           after->latest_hardware.code, after->latest_hardware.text);
  } else if (after->application > before->application) {
    note(lists.notes, "an application's Xid, %u, during the test", after->latest.code);
  }
}

/* No exam follows the last look, so its signs are judged on a copy of the card. */
static void take_last_look(struct lists lists, const struct trial *trial,
                           const struct finding *finding) {
  const double now = clock_wall();
  struct card card = finding->card;
  signs_take(&card.account.signs, &finding->exam.properties, now);
  nvlinks_take(&card.account.nvlinks, &finding->exam.properties);
  take_counters(lists, &trial->before, &finding->exam.properties);
  take_conditions(lists, &card, verdict_of(&card, now).conditions);
  take_xids(lists, &trial->xids_before, &card.account.xids);
}

void assess_card(const struct acceptance *acceptance, size_t place, json_t *gpu) {
  const struct lists lists = lists_of(gpu);
  const struct trial *trial = &acceptance->trials[place];
  const struct finding *exam = acceptance_finding(acceptance, STAGE_EXAM, place);
  const struct finding *soak = acceptance_finding(acceptance, STAGE_SOAK, place);
  const struct finding *last = acceptance_finding(acceptance, STAGE_LAST_LOOK, place);
  take_conditions(lists, &exam->card, exam->conditions);
  if (soak) {
    take_conditions(lists, &soak->card, soak->conditions);
    take_memory(lists, soak, trial->before.value[PROPERTY_MEMORY_FREE]);
  }
  if (last) {
    take_last_look(lists, trial, last);
  }
  for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
    if (objections_health(lists.objections) != HEALTH_FAILED) {
      take_attempt(lists, stage, acceptance_finding(acceptance, stage, place));
    }
  }
  take_links(lists, &exam->exam, acceptance->invocation->options.cycle.selector_count > 0);
  take_past(lists, trial, &exam->card);
}

static void take_host_verdict(struct lists lists, const struct acceptance *acceptance) {
  const struct host *host = &acceptance->invocation->host;
  const struct host_verdict *verdict = &host->verdict;
  const struct inventory *inventory = &host->inventory;
  if (host_health(verdict) == HEALTH_FAILED) {
    object(lists.objections, FAILED(host_has(verdict, HOST_LOST) ? "missing" : "hung"), "%s",
           verdict->reason);
  } else if (host_has(verdict, HOST_UNCLAIMED)) {
    object(lists.objections, DEGRADED("unclaimed"), "%s", verdict->reason);
  }
  if (host_has(verdict, HOST_SWITCH)) {
    object(lists.objections, of_links(DEGRADED("switch_error")), SWITCH_ERROR_FORMAT,
           verdict->switches.latest.code, verdict->switches.latest.text);
  }
  if (inventory->empty_cards) {
    object(lists.objections, UNVERIFIED("skipped"),
           "%zu GPUs are in MIG mode with no instance, and cannot be tested",
           inventory->empty_cards);
  }
  if (host->roster.count > acceptance->count) {
    object(lists.objections, UNVERIFIED("appeared"), "a GPU appeared during the test");
  }
  if (!acceptance->expected) {
    note(lists.notes, "no number of GPUs was expected; --expect-gpus finds one that is absent");
  }
}

void assess_host(const struct acceptance *acceptance, json_t *report) {
  const struct lists lists = lists_of(report);
  const struct invocation *invocation = acceptance->invocation;
  const struct options *options = &invocation->options;
  const struct inventory *inventory = &invocation->host.inventory;
  if (invocation_interrupted()) {
    object(lists.objections, UNVERIFIED("interrupted"), "the test was interrupted");
  } else if (inventory->status != INVENTORY_COMPLETE) {
    object(lists.objections, UNVERIFIED("unlisted"), "cannot list the GPUs: %s", inventory->reason);
  } else if (!acceptance->count) {
    object(lists.objections, UNVERIFIED("no_gpus"), "the driver lists no GPU");
  }
  if (options->cycle.selector_count) {
    note(lists.notes, "only the GPUs that --gpu names were tested");
  } else {
    take_host_verdict(lists, acceptance);
  }
  if (ALL_PROBES & ~options->cycle.probes) {
    char names[MESSAGE_SIZE] = "";
    for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
      if (options->cycle.probes & PROBE_BIT(probe)) {
        TEXT_ADD(names, "%s%s", names[0] ? ", " : "", probe_catalog[probe].name);
      }
    }
    note(lists.notes, "only these probes were asked for: %s", names);
  }
  if (options->no_links) {
    note(lists.notes, "the links between GPUs were left out");
  }
  if (inventory->kernel_log.unreadable[0]) {
    note(lists.notes, "Xids could not be seen, since the kernel's log cannot be read: %s",
         inventory->kernel_log.unreadable);
  }
}
