/* Which card is at fault, given the transfers that failed and those that did not. Pure. */
#ifndef CORE_HEALTH_PEER_BLAME_H
#define CORE_HEALTH_PEER_BLAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bit i stands for card i of those that are being paired. */
typedef uint32_t card_set;
enum { PAIRED_CARDS_MAX = 32 };
#define CARD_BIT(card) ((card_set)1 << (card))

/* For one kind of failure: the receivers to which each card sent without it, and with it. */
struct marks {
  card_set good[PAIRED_CARDS_MAX];
  card_set bad[PAIRED_CARDS_MAX];
  card_set known; /* cards that were blamed for it before */
};

struct blame {
  card_set certain; /* failed with two partners, each of which did well with another card */
  card_set sole;    /* those, and the cards that best explain the remaining failures */
  card_set open;    /* the ends of failures that no certain card explains: try other partners */
};

struct blame blame_find(const struct marks *marks);

enum guilt { GUILT_NONE, GUILT_SHARED, GUILT_SOLE, GUILT_COUNT };

/* The card's part in the failures between it and this partner, in either direction. */
enum guilt blame_guilt(const struct marks *marks, struct blame blame, size_t card, size_t partner);

#endif
