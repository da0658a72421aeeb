/* The task of a worker that has two cards: the probe peer, in each direction between them. */
#ifndef WORKER_PAIR_H
#define WORKER_PAIR_H

#include "protocol/request.h"
#include "worker/runner/lifeline.h"

/* Sends every record but the last, and leaves nothing open on either card. */
void pair_examine(const struct request *request, struct lifeline *lifeline);

#endif
