/* Filling in why a worker gives up. */
#ifndef WORKER_TROUBLE_H
#define WORKER_TROUBLE_H

#include "protocol/record.h"

/* Always returns false, for a failing function to return in turn. */
__attribute__((format(printf, 3, 4))) bool
trouble_set(struct trouble *trouble, enum trouble_kind kind, const char *format, ...);

#endif
