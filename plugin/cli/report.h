/* What a command found on each card, gathered so that it can be printed in order and in any format.
 */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <jansson.h>

#include "cli/incident.h"
#include "cli/invocation.h"
#include "cli/variants.h"
#include "core/health/verdict.h"

struct finding {
  struct card card;
  struct exam exam;
  struct variants variants;
  struct suspects suspects;
  enum health health;
  unsigned conditions;
  char reason[MESSAGE_SIZE];
};

struct report {
  struct invocation *invocation;
  struct finding **findings; /* by place on the roster; NULL for a card that was left out */
  struct variants *arriving; /* likewise, of the exams that are under way */
  size_t count;
  /* Optional: follows the records as they arrive. */
  void (*on_record)(void *context, const struct card *card, const struct exam *exam,
                    const struct record *record);
  void *context;

  /* Set by report_conclude. */
  struct host_verdict host;
  enum status status;
  char reason[MESSAGE_SIZE]; /* what went wrong beyond any one card */
};

/* Surveys the host. On failure it has said why. Either way, free the report. */
bool report_open(struct report *report, struct invocation *invocation, bool save);

/* Runs the task on the chosen cards. Run again, it replaces all findings but failed ones. */
void report_gather(struct report *report, enum task task);

/* Decides the exit status, and says on standard error what kept cards from being verified. */
void report_conclude(struct report *report);

void report_free(struct report *report);

/* Counts the host as one more card, if its verdict is that of a card. */
void count_host(size_t cards_by_health[HEALTH_COUNT], const struct host_verdict *verdict);

/* Any failure decides, then anything degraded; `verified` says that the rest passed. */
enum status status_of(const size_t cards_by_health[HEALTH_COUNT], bool verified);

void report_print_text(const struct report *report);
void report_print_lines(const struct report *report);
void report_print_json(const struct report *report);

/* Pieces that other commands print too. */
void print_heading(const struct gpu_identity *gpu);
void print_evidence(const char *uuid, const struct plan *plan, const struct result *result);
void print_verdict(enum health health, const char *reason);
void print_last_pass(const struct history *history);
void print_latch(const struct history *history);
void print_xids(const struct xids *xids);
void print_summary(const struct report *report);
json_t *json_identity(const struct gpu_identity *gpu);
void json_set_verdict(json_t *gpu, const struct history *history, struct verdict verdict,
                      const char *reason);
void json_set_text(json_t *object, const char *key, const char *text); /* unless it is empty */

/* Adds the host, the time and the version, prints the report and releases it. */
void print_json(const struct invocation *invocation, json_t *report);

#endif
