/* A wrong result with all that is needed to replay it, and its wording. Pure. */
#ifndef CORE_EVIDENCE_H
#define CORE_EVIDENCE_H

#include "protocol/record.h"

struct evidence {
  double time;
  struct plan plan;
  struct result result;
};

/* Each of these appends to the text in `buffer`. */

/* "SM 2", "SMs 2, 5, 7, 8 and 40 more". */
void describe_sms(char *buffer, size_t size, const struct sm_set *set);

/* Probe, SMs, expected, got and seed come first, to survive in a 256-byte notification. */
void evidence_brief(char *buffer, size_t size, const struct result *result);

/* The case, the bits, the temperature and the clocks. */
void evidence_detail(char *buffer, size_t size, const struct result *result);

/* The command that runs the same probe on the same data. */
void evidence_replay(char *buffer, size_t size, const char *uuid, const struct evidence *evidence);

#endif
