#include "core/health/peer/pairing.h"

enum need { NEED_NONE, NEED_ROUTINE, NEED_URGENT };

static card_set both(struct pair pair) {
  return CARD_BIT(pair.first) | CARD_BIT(pair.second);
}

/* Doubted pairs come on top, so that a lasting doubt cannot keep the others from their turns. */
static bool has_room(const struct pairing *pairing, size_t card) {
  return __builtin_popcount(pairing->tried[card] & ~pairing->doubted[card]) < PARTNERS_EACH_CYCLE;
}

static bool lacks_partner(const struct pairing *pairing, size_t card) {
  return !(pairing->tried[card] & ~pairing->unreachable[card]);
}

static enum need need_of(const struct pairing *pairing, struct pair pair) {
  const card_set second = CARD_BIT(pair.second);
  const bool promising = !(pairing->unreachable[pair.first] & second);
  if (pairing->tried[pair.first] & second) {
    return NEED_NONE;
  }
  if (pairing->doubted[pair.first] & second || (promising && pairing->pursued & both(pair))) {
    return NEED_URGENT;
  }
  const bool wanted =
      pairing->every_pair || (has_room(pairing, pair.first) && has_room(pairing, pair.second)) ||
      (promising && (lacks_partner(pairing, pair.first) || lacks_partner(pairing, pair.second)));
  return wanted ? NEED_ROUTINE : NEED_NONE;
}

/* The most needed pair of these cards. Of those, the one with the fewest stalls, since a further
 * stall costs a whole deadline, and of those the one that met longest ago. */
static bool choose(const struct pairing *pairing, card_set cards, struct pair *chosen) {
  enum need greatest = NEED_NONE;
  unsigned fewest = 0;
  uint64_t oldest = 0;
  for (struct pair pair = {0}; pair.first < PAIRED_CARDS_MAX; pair.first++) {
    for (pair.second = pair.first + 1; pair.second < PAIRED_CARDS_MAX; pair.second++) {
      const enum need need = both(pair) & ~cards ? NEED_NONE : need_of(pairing, pair);
      const uint64_t turn = pairing->turns[pair.first][pair.second];
      const unsigned stalls = pairing->stalls[pair.first] + pairing->stalls[pair.second];
      const bool sooner = stalls == fewest ? turn < oldest : stalls < fewest;
      if (need > greatest || (need == greatest && sooner)) {
        greatest = need;
        fewest = stalls;
        oldest = turn;
        *chosen = pair;
      }
    }
  }
  return greatest != NEED_NONE;
}

size_t pairing_next_round(const struct pairing *pairing, struct pair round[PAIRS_EACH_ROUND_MAX]) {
  size_t count = 0;
  struct pair pair = {0};
  for (card_set free = pairing->available; choose(pairing, free, &pair);) {
    round[count++] = pair;
    /* Other pairs may share a PCIe switch or a root port with it. */
    free &= both(pair) & ~pairing->switched ? 0 : pairing->switched & ~both(pair);
  }
  return count;
}
