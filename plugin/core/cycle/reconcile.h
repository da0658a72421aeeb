/* How an inventory changes the roster. Pure. */
#ifndef CORE_CYCLE_RECONCILE_H
#define CORE_CYCLE_RECONCILE_H

#include "core/cycle/inventory.h"
#include "core/health/roster.h"

/* Adds the listed GPUs, and decides about the known ones that are not listed:
 *
 * - one that was replaced, split into MIG instances or disabled is retired;
 * - an instance is retired, and if nothing is left at its address its card is expected again;
 * - any other stays to be tested, and only its own worker can say that it is lost.
 *
 * A retired card is forgotten unless it holds evidence. */
void roster_reconcile(struct roster *roster, const struct inventory *inventory, double now);

#endif
