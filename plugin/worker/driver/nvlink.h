/* A card's NVLinks and its fabric, from NVML. What the card does not report is left unknown. */
#ifndef WORKER_DRIVER_NVLINK_H
#define WORKER_DRIVER_NVLINK_H

#include "worker/driver/nvml_card.h"

/* Reads nothing of a card in MIG mode, whose links are down by design. */
void nvlink_read(const struct nvml_card *card, struct properties *properties);

#endif
