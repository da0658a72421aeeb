/* When a card was examined, how thoroughly, and with what outcome: a span (spans.h) for each exam,
 * skip, replay and sweep, and for each soak between cycles.
 *
 * A label is a size and an outcome, as in "light passed". A skip has the size "skipped", and its
 * reason for an outcome. `least` is the number of variants that passed. */
#ifndef CORE_STATE_EXAM_LOG_H
#define CORE_STATE_EXAM_LOG_H

#include "core/health/card.h"
#include "core/state/spans.h"

extern const struct span_log exam_log;

/* What was asked of the card. */
enum exam_kind { EXAM_WHOLE, EXAM_ALL_MEMORY, EXAM_PARTIAL, EXAM_REPLAY, EXAM_SWEEP, EXAM_SOAK };

#define SIZE_SKIPPED "skipped"
#define SIZE_SOAK "soak"

/* Whether the label is that of an exam of all configured probes which came to a verdict. */
bool exam_log_is_whole(const char *label);

/* The exam waits with the card's latest look (job_log.h), which must be of the same exam. */
void exam_log_note(struct card *card, const struct exam *exam, enum exam_kind kind, double now);

/* Moves the exams that wait to the log. `lock` is the state's. Failure sets errno. */
bool exam_log_write(struct directory *directory, int lock, struct card *card);

#endif
