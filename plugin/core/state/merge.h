/* How a card in memory takes in a file that another process has written. Pure. */
#ifndef CORE_STATE_MERGE_H
#define CORE_STATE_MERGE_H

#include "core/health/card.h"

/* The file wins, except that only a `clear` takes a failure away. */
void merge_stored(struct card *card, const struct history *stored);

#endif
