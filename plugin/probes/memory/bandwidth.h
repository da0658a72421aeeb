/* What the probes that time device memory share: laps that start with a cold L2, and the report. */
#ifndef PROBES_MEMORY_BANDWIDTH_H
#define PROBES_MEMORY_BANDWIDTH_H

#include "worker/runner/run.h"

struct bandwidth {
  uint64_t bytes;         /* that a lap moves */
  struct buffer *evictor; /* other memory to read between laps, where L2 could hold the data */
};

/* How much data to use. A light cycle takes little more than L2 cannot help with. */
uint64_t bandwidth_bytes(const struct run *run);

/* Call it once the run has all its other scratch memory. */
struct bandwidth bandwidth_plan(struct run *run, uint64_t bytes);

/* Evicts the data if need be, and starts the clock. */
void bandwidth_start_lap(struct run *run, struct bandwidth bandwidth);

/* Reports the fastest lap against the memory's peak, unless L2 could have helped. */
void bandwidth_report(struct run *run, struct bandwidth bandwidth);

/* An output with a 64-bit total for each lap. Only the first starts as 0: each launch of a kernel
 * that adds to one starts the next, and so a lap's time covers all that its answer needs. */
struct buffer *bandwidth_totals(struct run *run);

/* Adds `count` words to the 64-bit `total`, `passes` times, and zeroes the next total. */
void bandwidth_read(struct run *run, CUdeviceptr words, uint64_t count, unsigned passes,
                    CUdeviceptr total);

#endif
