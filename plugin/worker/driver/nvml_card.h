/* One GPU or MIG instance as NVML sees it, from outside: no context is needed or made. */
#ifndef WORKER_DRIVER_NVML_CARD_H
#define WORKER_DRIVER_NVML_CARD_H

#include "worker/driver/load.h"
#include "worker/driver/nvml_api.h"

struct nvml_card {
  struct nvml_api nvml;
  char pci[PCI_SIZE];
  nvmlDevice_t board;  /* the whole card */
  nvmlDevice_t handle; /* the MIG instance, or else the board again */
};

/* Starts NVML, tells `started` so, and finds the card, touching no other. After success, end with
 * card_close(). */
bool card_open(struct nvml_card *card, const struct gpu_identity *gpu,
               void (*started)(double seconds), struct problem *problem);
void card_close(struct nvml_card *card);

/* Who is using the card, and how. */
bool card_read_load(const struct nvml_card *card, struct load *load, struct problem *problem);

/* The worker is among them while it has a context. Any thread may call this. */
struct processes card_processes(const struct nvml_card *card);

/* A MIG instance's share of the board's bandwidth; 1 for a whole card, 0 if unknown. */
double card_share(const struct nvml_card *card);

#endif
