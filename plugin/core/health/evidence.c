#include "core/health/evidence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/config/text.h"

enum { SMS_NAMED = 4 };

void evidence_amend(struct result *wrong, const struct result *rerun) {
  if (wrong->outcome == OUTCOME_WRONG && wrong->probe == rerun->probe &&
      wrong->drill == rerun->drill && wrong->seed == rerun->seed &&
      wrong->elements == rerun->elements && strcmp(wrong->variant, rerun->variant) == 0 &&
      wrong->rerun_failed) {
    wrong->rerun_failed = rerun->rerun_failed;
    wrong->repeatable = rerun->repeatable;
    wrong->question = rerun->question;
    wrong->lane = rerun->lane.known ? rerun->lane : wrong->lane;
    memcpy(wrong->instruction, rerun->instruction, sizeof wrong->instruction);
  }
}

uint64_t evidence_bits(const struct result *result) {
  const struct question *question = &result->question;
  return question->operands[0]
             ? strtoull(question->expected, NULL, 0) ^ strtoull(question->got, NULL, 0)
             : result->differing_bits;
}

void describe_sms(char *buffer, size_t size, const struct sm_set *set) {
  unsigned count = sm_set_count(set);
  unsigned named = 0;
  text_add(buffer, size, count == 1 ? "SM" : "SMs");
  for (unsigned sm = 0; sm < SM_ID_LIMIT && named < SMS_NAMED; sm++) {
    if (sm_set_has(set, sm)) {
      text_add(buffer, size, "%s %u", named++ ? "," : "", sm);
    }
  }
  if (count > named) {
    text_add(buffer, size, " and %u more", count - named);
  }
}

void evidence_place(char *buffer, size_t size, const struct result *result) {
  text_add(buffer, size, "%s wrong", result_probe_name(result));
  if (sm_set_count(&result->bad_sms)) {
    text_add(buffer, size, " on ");
    describe_sms(buffer, size, &result->bad_sms);
  }
}

static void describe_bad_words(char *buffer, size_t size, const struct bad_words *bad) {
  static const char *const meanings[REREAD_COUNT] = {
      [REREAD_UNKNOWN] = "",
      [REREAD_WRONG] = ", bad cell",
      [REREAD_RIGHT] = ", bad read",
      [REREAD_VARIES] = ", unsteady",
  };
  text_add(buffer, size, ", %" PRIu64 " bad word%s 0x%" PRIx64, bad->count,
           bad->count == 1 ? " at" : "s from", bad->lowest);
  if (bad->alias.known) {
    text_add(buffer, size, ", 0x%" PRIx64 " has the data of 0x%" PRIx64, bad->samples[0].offset,
             bad->alias.offset);
  } else {
    text_add(buffer, size, "%s", meanings[bad->reread]);
  }
}

void describe_ecc_rise(char *buffer, size_t size, struct ecc_rise rise) {
  text_add(buffer, size, "ECC errors during the exam: %" PRIu64 " corrected, %" PRIu64 " not",
           rise.corrected, rise.uncorrected);
}

void evidence_mismatch(char *buffer, size_t size, const struct result *result) {
  evidence_place(buffer, size, result);
  if (result->partner[0]) {
    text_add(buffer, size, " %s", result->text);
  }
  if (!result->expected[0] && result->text[0]) {
    text_add(buffer, size, ", seed %" PRIu64 ": %s", result->seed, result->text);
    return;
  }
  /* A question says more than a digest, and there is no room for both. */
  const struct question *question = &result->question;
  bool asked = question->operands[0];
  text_add(buffer, size, ": ");
  if (asked) {
    text_add(buffer, size,
             "%.24s of %.56s: ", result->instruction[0] ? result->instruction : "result",
             question->operands);
  }
  text_add(buffer, size, "expected %s, got %s, seed %" PRIu64,
           asked ? question->expected : result->expected, asked ? question->got : result->got,
           result->seed);
  if (result->lane.known) {
    text_add(buffer, size, ", lane %u of scheduler %u", result->lane.id, result->lane.scheduler);
  }
  if (result->lane.slot_known) {
    text_add(buffer, size, ", warp slot %u", result->lane.slot);
  }
  if (question->step) {
    text_add(buffer, size, ", step %u", question->step);
  }
  if (result->bad_words.count) {
    describe_bad_words(buffer, size, &result->bad_words);
  }
  if (result->variant[0] && strcmp(result->variant, result_probe_name(result)) != 0) {
    text_add(buffer, size, ", variant %s", result->variant);
  }
  if (result->instruction[0] && !asked && strcmp(result->instruction, result->variant) != 0) {
    text_add(buffer, size, ", instruction %s", result->instruction);
  }
}

void evidence_brief(char *buffer, size_t size, const struct result *result) {
  evidence_mismatch(buffer, size, result);
  if (!result->expected[0]) {
    return;
  }
  const char *nature = result->repeatable ? "repeatable" : "transient";
  text_add(buffer, size, ", %s", result->rerun_failed ? "rerun unfinished" : nature);
}

void evidence_detail(char *buffer, size_t size, const struct result *result) {
  if (result->question.operands[0]) {
    text_add(buffer, size, "question %s %s, digest %s for %s, ", result->instruction,
             result->question.operands, result->got, result->expected);
  }
  if (result->case_name[0] && strcmp(result->case_name, result->variant) != 0) {
    text_add(buffer, size, "case %s, ", result->case_name);
  }
  if (evidence_bits(result)) {
    text_add(buffer, size, "differing bits 0x%" PRIx64, evidence_bits(result));
  } else {
    text_add(buffer, size, "differing bits not known");
  }
  if (result->has_offset) {
    text_add(buffer, size, " at byte %" PRIu64, result->offset);
  }
  const struct bad_words *bad = &result->bad_words;
  if (bad->count > 1) {
    text_add(buffer, size,
             ", last bad word at 0x%" PRIx64 ", bits wrong in all 0x%" PRIx64
             " and in any 0x%" PRIx64,
             bad->highest, bad->shared_bits, bad->any_bits);
  }
  if (result->ecc_rise.corrected || result->ecc_rise.uncorrected) {
    text_add(buffer, size, ", ");
    describe_ecc_rise(buffer, size, result->ecc_rise);
  }
  if (result->temperature > 0) {
    text_add(buffer, size, ", %.0f C", result->temperature);
  }
  if (result->sm_clock > 0) {
    text_add(buffer, size, ", SM clock %.0f MHz", result->sm_clock / 1e6);
  }
  if (result->memory_clock > 0) {
    text_add(buffer, size, ", memory clock %.0f MHz", result->memory_clock / 1e6);
  }
}

static void add_quoted(char *buffer, size_t size, const char *word) {
  if (!word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789._:")]) {
    text_add(buffer, size, "%s", word);
    return;
  }
  text_add(buffer, size, "'");
  for (; *word; word++) {
    text_add(buffer, size, *word == '\'' ? "'\\%c'" : "%c", *word);
  }
  text_add(buffer, size, "'");
}

void evidence_replay(char *buffer, size_t size, const char *uuid, const struct plan *plan,
                     const struct result *result) {
  text_add(buffer, size, "gpu-selftest %s --gpu %s%s%s --probe %s --seed %" PRIu64,
           result->heated ? "soak --duration 10s" : "run", uuid,
           result->partner[0] ? " --gpu " : "", result->partner, result_probe_name(result),
           result->seed);
  /* A heater that is asked for by name runs alone, and not as it did when it was wrong. */
  if (result->heated ? !result->on_request : result->on_request) {
    text_add(buffer, size, " --variant ");
    add_quoted(buffer, size, result->variant);
  }
  if (result->heated) { /* such a variant has one size */
    return;
  }
  if (result->sized) {
    text_add(buffer, size, " --elements %" PRIu64, result->elements);
  }
  if (result->bad_words.placed) {
    text_add(buffer, size, " --idle"); /* which takes in the whole card, and so that place */
  } else if (plan->buffer) {
    text_add(buffer, size, " --buffer %" PRIu64, plan->buffer);
  }
  if (plan->light) {
    text_add(buffer, size, " --light");
  }
}
