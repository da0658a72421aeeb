/* The cards that this host is known to have, and how an inventory changes them. Pure. */
#ifndef CORE_ROSTER_H
#define CORE_ROSTER_H

#include "core/card.h"
#include "core/inventory.h"

/* Owns its cards, which stay where they are in memory while they are on it. */
struct roster {
  const struct config *config;
  struct card **cards;
  size_t count;
};

/* The card with this UUID, which is added if it is new. NULL when memory runs out. */
struct card *roster_card(struct roster *roster, const char *uuid, double now);

/* Adds the listed GPUs, and decides about the known ones that are not listed:
 *
 * - one that was replaced, split into MIG instances or disabled is retired;
 * - an instance is retired, and if nothing is left at its address its card is expected again;
 * - any other stays to be tested, and only its own worker can say that it is lost.
 *
 * A retired card is forgotten unless it holds evidence. */
void roster_reconcile(struct roster *roster, const struct inventory *inventory, double now);

/* Drops forgotten cards, and puts the rest in nvidia-smi's order. */
void roster_tidy(struct roster *roster);

size_t roster_count_matches(const struct roster *roster, const struct selector *selector);

void roster_free(struct roster *roster);

#endif
