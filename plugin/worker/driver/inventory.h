/* Listing a host's GPUs and MIG instances through NVML. */
#ifndef WORKER_DRIVER_INVENTORY_H
#define WORKER_DRIVER_INVENTORY_H

#include "protocol/record.h"

/* Gives `take` a record for each GPU, and for each problem; one card's does not hide the others. */
void inventory_list(void (*take)(const struct record *record, void *context), void *context);

#endif
