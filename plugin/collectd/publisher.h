/* Hands the monitor's snapshot to collectd, a card at a time and always from one thread.
 *
 * collectd queues an 800-byte copy of each value faster than it writes them, and malloc keeps the
 * memory of the longest burst for each thread that made one. Its read threads take turns, so
 * dispatching from the read callback would cost that memory for each of them. */
#ifndef COLLECTD_PUBLISHER_H
#define COLLECTD_PUBLISHER_H

#include <pthread.h>

#include "core/monitor.h"

#define PLUGIN "gpu_selftest"

struct publisher {
  struct monitor *monitor; /* set before publisher_run */
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  bool requested;
  _Atomic bool stopping;
};

#define PUBLISHER_INITIALIZER                                                                      \
  { .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

/* The body of a thread from plugin_thread_create, whose argument is the publisher. It returns
 * within a few milliseconds of publisher_stop. */
void *publisher_run(void *argument);

/* Requests that arrive during a round make one more round between them. */
void publisher_request(struct publisher *publisher);
void publisher_stop(struct publisher *publisher);

#endif
