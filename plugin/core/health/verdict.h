/* A card's health at a given time, and when a change of it is worth a notification. Pure. */
#ifndef CORE_HEALTH_VERDICT_H
#define CORE_HEALTH_VERDICT_H

#include "core/config/text.h"
#include "core/health/card.h"

/* The numbers are stored, so a new one goes at the end. */
enum condition {
  CONDITION_LATCHED = 0,
  CONDITION_LOST = 1,
  CONDITION_HUNG = 2,
  CONDITION_CRASHED = 3,
  CONDITION_DEVICE_FAULT = 4,
  CONDITION_DRILL = 5,
  CONDITION_DAMAGED = 6,
  CONDITION_SLOW = 7,
  CONDITION_NARROWED = 8,
  CONDITION_STALE = 9,
  CONDITION_NEEDS_RESET = 10,
  CONDITION_MEMORY_FAILED = 11,
  CONDITION_MAINTENANCE = 12,
  CONDITION_ECC = 13,
  CONDITION_SLOWDOWN = 14,
  CONDITION_NVLINK_DOWN = 15,
  CONDITION_FABRIC = 16,
  CONDITION_PEER_WRONG = 17,
  CONDITION_PEER_STALLED = 18,
  CONDITION_PEER_SLOW = 19,
  CONDITION_COUNT,
};

#define CONDITION_BIT(condition) (1U << (condition))

struct condition_info {
  const char *name;
  enum condition condition;
  enum health health;
};

/* In the order in which they explain a verdict. */
extern const struct condition_info condition_table[CONDITION_COUNT];

extern const char *const health_names[HEALTH_COUNT];

struct verdict {
  enum health health;
  unsigned conditions;
};

struct verdict verdict_of(const struct card *card, double now);

/* Whether the card is failed for another cause than a drill. */
bool verdict_is_failure(struct verdict verdict);

/* Whether it is so again, after an operator has cleared an earlier failure. */
bool verdict_is_repeat(const struct card *card, struct verdict verdict);

/* Appends every condition or, with none, why the latest attempt was no pass. Nothing for a pass. */
void verdict_describe(char *buffer, size_t size, const struct card *card, struct verdict verdict);

/* A notification, and what counts as announced from then on. */
struct announcement {
  bool due;
  char message[MESSAGE_SIZE]; /* what has happened, without the card's name */
  bool of_latch;              /* it is about a wrong result */
  struct verdict announced;
};

/* One is due when health changes, or when there is a new cause for it. */
struct announcement announcement_of(const struct card *card, struct verdict verdict);

#endif
