/* The host with its cards, and the survey that brings it up to date before each cycle. */
#ifndef CORE_CYCLE_HOST_H
#define CORE_CYCLE_HOST_H

#include "core/cycle/inventory.h"
#include "core/state/store.h"

#define PCI_DEVICES_DIRECTORY "/sys/bus/pci/devices"

/* Everything that lasts from one cycle to the next. The caller sets it up and frees it. */
struct host {
  const struct config *config;
  struct roster roster;
  struct store store;
  struct supervisor supervisor;
  struct inventory inventory; /* the latest that was taken */
  const char *pci_devices;    /* where to see that a card is asleep; NULL to wake it */
  /* This process leaves it to another to say that a card is missing. */
  bool defers;
  bool partial_view;     /* so it did in the latest survey */
  uint64_t log_position; /* up to which the kernel's log has been read */
};

/* Takes the inventory, unless that would wake a card, and brings the roster up to date. A process
 * that is not the plugin also has a partial view if any GPU is hidden from it. */
void host_survey(struct host *host, bool is_plugin);

/* Saves what is not saved yet, and drops forgotten cards. */
void host_settle(struct host *host);

bool host_card_is_asleep(const struct host *host, const struct card *card);

void host_free(struct host *host);

#endif
