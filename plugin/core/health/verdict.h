/* A card's health at a given time, and when a change of it is worth a notification. Pure. */
#ifndef CORE_HEALTH_VERDICT_H
#define CORE_HEALTH_VERDICT_H

#include "core/health/card.h"

/* In the order in which they explain a verdict. The numbers are stored. */
enum condition {
  CONDITION_LATCHED,
  CONDITION_LOST,
  CONDITION_HUNG,
  CONDITION_CRASHED,
  CONDITION_DEVICE_FAULT,
  CONDITION_DRILL,
  CONDITION_DAMAGED, /* the first that only degrades */
  CONDITION_SLOW,
  CONDITION_NARROWED,
  CONDITION_STALE,
  CONDITION_COUNT,
};

#define CONDITION_BIT(condition) (1U << (condition))

extern const char *const health_names[HEALTH_COUNT];

struct verdict {
  enum health health;
  unsigned conditions;
};

struct verdict verdict_of(const struct card *card, double now);

/* Each appends to the text in `buffer`. */
void condition_describe(char *buffer, size_t size, const struct card *card,
                        enum condition condition);
/* Every condition or, with none, why the latest attempt was no pass. Nothing for a plain pass. */
void verdict_describe(char *buffer, size_t size, const struct card *card, struct verdict verdict);

/* A notification, and what counts as announced from then on. */
struct announcement {
  bool due;
  char message[TEXT_SIZE];
  struct verdict announced;
};

/* One is due when health changes, or when there is a new cause for it. */
struct announcement announcement_of(const struct card *card, struct verdict verdict);

#endif
