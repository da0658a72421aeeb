/* What the probes that time device memory share: laps that start with a cold L2, and the report. */
#ifndef WORKER_PROBES_BANDWIDTH_H
#define WORKER_PROBES_BANDWIDTH_H

#include "worker/runner/trial.h"

/* Adds `count` words to the 64-bit `total`, `passes` times. */
void bandwidth_read(struct trial *trial, CUdeviceptr words, uint64_t count, unsigned passes,
                    CUdeviceptr total);

/* How much data to use. A light cycle takes little more than L2 cannot help with. */
uint64_t bandwidth_bytes(const struct trial *trial);

/* Pushes everything out of L2 by reading the far end of the arena. False if that is in use. */
bool bandwidth_evict(struct trial *trial);

/* trial_lap() for a kernel that moves `bytes`; if they could stay in L2, it evicts them first. */
bool bandwidth_lap(struct trial *trial, unsigned lap, uint64_t bytes);

/* Reports the fastest of those laps against the memory's peak, unless L2 could have helped. */
void bandwidth_report(struct trial *trial, uint64_t bytes);

#endif
