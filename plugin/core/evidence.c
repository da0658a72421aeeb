#include "core/evidence.h"

#include <inttypes.h>

#include "core/text.h"

enum { SMS_NAMED = 4 };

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

void evidence_brief(char *buffer, size_t size, const struct result *result) {
  text_add(buffer, size, "%s wrong", probe_catalog[result->probe].name);
  if (sm_set_count(&result->bad_sms)) {
    text_add(buffer, size, " on ");
    describe_sms(buffer, size, &result->bad_sms);
  }
  const char *nature = result->repeatable ? "repeatable" : "transient";
  text_add(buffer, size, ": expected %s, got %s, seed %" PRIu64 ", %s", result->expected,
           result->got, result->seed, result->rerun_failed ? "rerun failed" : nature);
}

void evidence_detail(char *buffer, size_t size, const struct result *result) {
  if (result->case_name[0]) {
    text_add(buffer, size, "case %s, ", result->case_name);
  }
  text_add(buffer, size, "differing bits 0x%" PRIx64, result->differing_bits);
  if (result->has_offset) {
    text_add(buffer, size, " at byte %" PRIu64, result->offset);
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

void evidence_replay(char *buffer, size_t size, const char *uuid, const struct evidence *evidence) {
  text_add(buffer, size, "gpu-selftest run --gpu %s --probe %s --seed %" PRIu64, uuid,
           probe_catalog[evidence->result.probe].name, evidence->result.seed);
  if (evidence->plan.buffer) {
    text_add(buffer, size, " --buffer %" PRIu64, evidence->plan.buffer);
  }
  if (evidence->plan.light) {
    text_add(buffer, size, " --light");
  }
}
