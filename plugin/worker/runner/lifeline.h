/* The worker's two ties to its caller: the records that go out, and the request to stop that may
 * come in (see protocol/request.h). A thread watches for that, so it is heard during a hung call.
 */
#ifndef WORKER_RUNNER_LIFELINE_H
#define WORKER_RUNNER_LIFELINE_H

#include "protocol/record.h"

struct lifeline {
  int signals;
  bool cut; /* shared with the watching thread */
};

/* Call it before any other thread exists; `lifeline` must last as long as the process. */
bool lifeline_watch(struct lifeline *lifeline);

bool lifeline_is_cut(const struct lifeline *lifeline);

void lifeline_send(const struct record *record);

#define SEND(record_kind, ...) lifeline_send(&(struct record){.kind = record_kind, __VA_ARGS__})

#endif
