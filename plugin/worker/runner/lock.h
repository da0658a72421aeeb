/* Locks among all the workers of a host, whoever started them. Each is a name in the kernel's
 * abstract socket namespace: it needs no directory or privilege, and dies with its holder. */
#ifndef WORKER_RUNNER_LOCK_H
#define WORKER_RUNNER_LOCK_H

#include "worker/runner/lifeline.h"

/* Waits up to `patience` seconds, or until the worker must leave. Returns a descriptor that holds
 * the lock until it is closed, or -1 with errno set: EADDRINUSE if another worker has it. */
int lock_take(const char *name, double patience, const struct lifeline *lifeline);

#endif
