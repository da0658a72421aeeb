/* What the kernel says of GPUs and memory. A sandbox may show none of it, which is no error. */
#ifndef WORKER_DRIVER_SYSFS_H
#define WORKER_DRIVER_SYSFS_H

#include "protocol/record.h"

/* Gives `take` a RECORD_BUS_DEVICE for each NVIDIA GPU on the PCI bus. It wakes no card. */
void sysfs_list_gpus(void (*take)(const struct record *record, void *context), void *context);

/* The limits of the port above the card, unless a hypervisor made that port up. */
void sysfs_read_slot(const char *pci, struct properties *properties);

/* Memory that the host could give out without swapping; 0 if that is not known. */
uint64_t host_available_bytes(void);

#endif
