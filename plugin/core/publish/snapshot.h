/* The latest cards and host facts, written by the monitor's thread and read by any other. Its lock
 * is never held across a worker or the disk, so a read cannot be held up by either. */
#ifndef CORE_PUBLISH_SNAPSHOT_H
#define CORE_PUBLISH_SNAPSHOT_H

#include <pthread.h>

#include "core/health/roster.h"
#include "core/publish/metrics.h"

/* Starts zeroed, with its mutex initialised. */
struct snapshot {
  pthread_mutex_t mutex;
  struct host_facts facts;
  struct card *cards;
  size_t count;
};

void snapshot_set(struct snapshot *snapshot, const struct roster *roster,
                  const struct host_facts *facts);

/* `place` is the card's on the roster that snapshot_set last copied. */
void snapshot_set_card(struct snapshot *snapshot, size_t place, const struct card *card,
                       const struct host_facts *facts);

/* Subject 0 is the host, and the cards follow it. Returns the number of subjects. */
size_t snapshot_read(struct snapshot *snapshot, size_t subject, struct moment now,
                     const struct sample_sink *sink);

void snapshot_free(struct snapshot *snapshot);

#endif
