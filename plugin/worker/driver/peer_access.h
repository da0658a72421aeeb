/* Two cards of one worker, and their access to each other's memory. */
#ifndef WORKER_DRIVER_PEER_ACCESS_H
#define WORKER_DRIVER_PEER_ACCESS_H

#include "worker/driver/device.h"

/* Whether each could reach the other's memory. This makes no context. */
bool peer_access_ask(const struct device *first, const struct device *second, bool *possible,
                     struct problem *problem);

/* Both must have been entered. The access ends with their contexts. */
bool peer_access_enable(const struct device *first, const struct device *second,
                        struct problem *problem);

/* In place of device_leave(), for cards that were entered or not. */
void peer_access_leave(struct device *first, struct device *second);

#endif
