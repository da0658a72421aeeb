/* How an inventory changes the roster. Pure. */
#ifndef CORE_CYCLE_RECONCILE_H
#define CORE_CYCLE_RECONCILE_H

#include "core/cycle/inventory.h"
#include "core/health/roster.h"

/* Adds the listed GPUs, and decides about the known ones that are not listed:
 *
 * - one that was split into MIG instances, disabled, or replaced by a card that the roster has
 * never held is retired;
 * - an instance is retired, and if nothing is left at its address its card is expected again;
 * - one that is on the bus, but hidden or bound to another driver, is away;
 * - any other stays to be tested, and only its own worker can say that it is lost.
 *
 * A retired card is forgotten unless it holds evidence. */
void roster_reconcile(struct roster *roster, const struct inventory *inventory, double now);

/* For a process that may be shown only some of the cards: adds those, and overlooks the rest,
 * except that one which is known to be lost stays so. */
void roster_reconcile_partly(struct roster *roster, const struct inventory *inventory, double now);

#endif
