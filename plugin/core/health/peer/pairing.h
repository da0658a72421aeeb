/* Which pairs of cards to examine next. Pure.
 *
 * A cycle goes in rounds, and a card has at most one partner in each. The plugin gives each card
 * about two partners, those met longest ago; a failure, or a doubt from an earlier cycle, adds
 * more.
 */
#ifndef CORE_HEALTH_PEER_PAIRING_H
#define CORE_HEALTH_PEER_PAIRING_H

#include "core/health/peer/blame.h"

enum { PARTNERS_EACH_CYCLE = 2, PAIRS_EACH_ROUND_MAX = PAIRED_CARDS_MAX / 2 };

struct pair {
  size_t first; /* the lower */
  size_t second;
};

/* Each array has, for each card, a set of its partners or a figure for each; all are symmetric. */
struct pairing {
  bool every_pair;
  card_set available;
  card_set switched; /* pairs of these do not disturb each other, and so share a round */
  card_set pursued;  /* they had a failure that only other partners can explain */
  unsigned stalls[PAIRED_CARDS_MAX]; /* in this cycle */
  card_set tried[PAIRED_CARDS_MAX];  /* in this cycle */
  card_set doubted[PAIRED_CARDS_MAX];
  card_set unreachable[PAIRED_CARDS_MAX];             /* as far as is known */
  uint64_t turns[PAIRED_CARDS_MAX][PAIRED_CARDS_MAX]; /* higher if they met later; 0 if never */
};

/* Returns the number of pairs in the next round; 0 when the cycle is over. */
size_t pairing_next_round(const struct pairing *pairing, struct pair round[PAIRS_EACH_ROUND_MAX]);

#endif
