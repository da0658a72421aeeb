/* One cycle over the host's GPUs, the same for the plugin and the command line: take the inventory,
 * run a worker on each card, and store what they find. */
#ifndef CORE_CYCLE_CYCLE_H
#define CORE_CYCLE_CYCLE_H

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
};

/* Changes to what the settings would ask of each worker. Zeroed, with a task, it changes nothing.
 */
struct cycle_options {
  enum task task;
  const struct selector *selectors; /* these GPUs only, even if they are disabled */
  size_t selector_count;
  probe_set probes;
  const char *variant; /* only the variants of this name, or NULL */
  uint64_t elements;
  bool seeded;
  uint64_t seed;
  uint64_t buffer;
  bool light;
  bool force;        /* whatever `when_busy` says, run in full */
  double duration;   /* of a soak */
  double drill_hold; /* seconds; 0 leaves requested drills to the plugin */
};

bool cycle_covers(const struct cycle_options *options, const struct card *card);

/* Either callback may be NULL. */
struct cycle_listener {
  void *context;
  /* The exam has taken the record, and a wrong result is latched by now. */
  void (*on_record)(void *context, size_t place, const struct exam *exam,
                    const struct record *record);
  /* The card at this place on the roster has taken its exam, which lasts only for the call. */
  void (*on_exam)(void *context, size_t place, const struct exam *exam);
};

/* Takes the inventory, unless that would wake a card, and brings the roster up to date. */
void cycle_survey(struct host *host);

/* Calls on_exam once for each card that the options cover, without waiting for the slowest. */
void cycle_examine(struct host *host, const struct cycle_options *options,
                   const struct cycle_listener *listener);

/* In place of cycle_examine: records that every card was skipped. */
void cycle_skip(struct host *host, const char *reason, const struct cycle_listener *listener);

/* Saves what is not saved yet, and drops forgotten cards. */
void cycle_settle(struct host *host);

/* The inventory met a failed card, and no known card turned out to be that one. */
bool host_has_nameless_failure(const struct host *host);

void host_free(struct host *host);

#endif
