/* Who was on a card when a worker looked, in a form that core keeps from one cycle to the next.
 * Where a job's age cannot be seen, a change in this stands for its start. */
#ifndef PROTOCOL_OCCUPANCY_H
#define PROTOCOL_OCCUPANCY_H

#include <stdbool.h>
#include <stdint.h>

/* Less than any CUDA context takes. Memory gives away a job whose process is hidden. */
#define JOB_BYTES_MIN (UINT64_C(128) << 20)

struct occupancy {
  bool known;
  uint64_t processes; /* a hash of their pids, in any order; 0 if none is listed */
  uint64_t used_bytes;
};

/* Running jobs allocate and free, so memory counts only where no process is listed. */
static inline bool occupancy_differs(struct occupancy before, struct occupancy now) {
  const uint64_t moved = now.used_bytes > before.used_bytes ? now.used_bytes - before.used_bytes
                                                            : before.used_bytes - now.used_bytes;
  return !before.known || before.processes != now.processes ||
         (!now.processes && moved > JOB_BYTES_MIN);
}

#endif
