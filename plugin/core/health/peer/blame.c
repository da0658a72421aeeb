#include "core/health/peer/blame.h"

/* A card may fail only in what it sends, or only in what it receives, so the two count apart. */
enum role { SENDER, RECEIVER, ROLES };

static card_set partners(const card_set by_sender[PAIRED_CARDS_MAX], size_t card, enum role role) {
  card_set senders = 0;
  for (size_t sender = 0; role == RECEIVER && sender < PAIRED_CARDS_MAX; sender++) {
    senders |= by_sender[sender] & CARD_BIT(card) ? CARD_BIT(sender) : 0;
  }
  return role == SENDER ? by_sender[card] : senders;
}

static bool several(card_set cards) {
  return __builtin_popcount(cards) > 1;
}

static card_set find_certain(const struct marks *marks) {
  card_set did_well[ROLES] = {0};
  for (size_t sender = 0; sender < PAIRED_CARDS_MAX; sender++) {
    did_well[SENDER] |= marks->good[sender] ? CARD_BIT(sender) : 0;
    did_well[RECEIVER] |= marks->good[sender];
  }
  card_set certain = 0;
  for (size_t card = 0; card < PAIRED_CARDS_MAX; card++) {
    if (several(partners(marks->bad, card, SENDER) & did_well[RECEIVER]) ||
        several(partners(marks->bad, card, RECEIVER) & did_well[SENDER])) {
      certain |= CARD_BIT(card);
    }
  }
  return certain;
}

/* Drops the failures that these cards explain. */
static void explain(struct marks *marks, card_set cards) {
  for (size_t sender = 0; sender < PAIRED_CARDS_MAX; sender++) {
    marks->bad[sender] &= cards & CARD_BIT(sender) ? 0 : ~cards;
  }
}

typedef bool end_test(const struct marks *marks, size_t card, enum role role);

/* Of each failure, the end for which the test holds, if it does not hold for the other too. */
static card_set single_out(const struct marks *marks, end_test *holds) {
  card_set found = 0;
  for (size_t sender = 0; sender < PAIRED_CARDS_MAX; sender++) {
    for (size_t receiver = 0; receiver < PAIRED_CARDS_MAX; receiver++) {
      if (marks->bad[sender] & CARD_BIT(receiver) &&
          holds(marks, sender, SENDER) != holds(marks, receiver, RECEIVER)) {
        found |= CARD_BIT(holds(marks, sender, SENDER) ? sender : receiver);
      }
    }
  }
  return found;
}

static bool is_known(const struct marks *marks, size_t card, enum role role) {
  (void)role;
  return marks->known & CARD_BIT(card);
}

static bool is_common(const struct marks *marks, size_t card, enum role role) {
  return several(partners(marks->bad, card, role));
}

struct blame blame_find(const struct marks *marks) {
  struct blame blame = {.certain = find_certain(marks)};
  struct marks rest = *marks;
  explain(&rest, blame.certain);
  for (size_t sender = 0; sender < PAIRED_CARDS_MAX; sender++) {
    blame.open |= rest.bad[sender] ? rest.bad[sender] | CARD_BIT(sender) : 0;
  }
  blame.sole = blame.certain | single_out(&rest, is_known);
  explain(&rest, blame.sole);
  blame.sole |= single_out(&rest, is_common);
  return blame;
}

enum guilt blame_guilt(const struct marks *marks, struct blame blame, size_t card, size_t partner) {
  if (!(marks->bad[card] & CARD_BIT(partner)) && !(marks->bad[partner] & CARD_BIT(card))) {
    return GUILT_NONE;
  }
  if (blame.sole & CARD_BIT(card)) {
    return GUILT_SOLE;
  }
  return blame.sole & CARD_BIT(partner) ? GUILT_NONE : GUILT_SHARED;
}
