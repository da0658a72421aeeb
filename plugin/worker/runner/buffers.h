/* Gives the buffers that runs have planned their memory, and moves their contents.
 *
 * Beside a job, each change from kernels to the copy engine and back costs the job a switch of
 * contexts. So all inputs go up in one transfer, and each run's outputs come down by a kernel.
 * They are then in host memory before the next run starts, where no hang or fault can lose them. */
#ifndef WORKER_RUNNER_BUFFERS_H
#define WORKER_RUNNER_BUFFERS_H

#include "worker/runner/run.h"

/* For a run that was planned before the arena had an address. */
void buffers_find_arena(struct run *run);

/* Places the buffers of all runs that have not halted in the mailbox, and queues their upload. */
bool buffers_place(struct run *runs, size_t count, struct mailbox *mailbox,
                   struct problem *problem);

/* Queues the download of the run's outputs, and then a stamp: that `finished` runs are over. */
void buffers_send_back(struct run *run, const struct mailbox *mailbox, uint32_t finished);

/* The latest stamp that has arrived. */
uint32_t buffers_finished(const struct mailbox *mailbox);

#endif
