/* What the plugin says, in its log and in notifications: each thing once, when it changes. */
#ifndef CORE_HERALD_H
#define CORE_HERALD_H

#include "core/cycle.h"
#include "core/metrics.h"

/* Both are called with no lock held. `subject` is a UUID, or "host". */
struct outlet {
  void (*log)(enum health level, const char *message);
  void (*notify)(enum health level, const char *subject, const char *message);
};

/* Starts zeroed, with its outlet set. */
struct herald {
  struct outlet outlet;
  enum inventory_status inventory; /* as last announced */
  struct host_facts facts;         /* as last logged */
  bool unmatched[OVERRIDES_MAX];
};

/* Notifies of a change in the card's verdict, and stores that it did. */
void herald_verdict(struct herald *herald, struct host *host, struct card *card, double now);

/* Withdraws the alarm of a card that is about to be dropped. */
void herald_farewell(const struct herald *herald, const struct card *card);

/* Logs the evidence of a wrong result, and warns of a drill that found none. */
void herald_result(const struct herald *herald, const struct card *card, const struct plan *plan,
                   const struct result *result);

/* Logs that a card is no longer tested, or is again. `before` is its previous attempt. */
void herald_attempt(const struct herald *herald, const struct card *card, enum attempt before);

/* After a cycle: notifies of the driver's problems, and warns of overrides that match no GPU. */
void herald_inventory(struct herald *herald, const struct host *host,
                      const struct host_facts *facts);

/* Tells of pauses, and of state that cannot be saved. */
void herald_host(struct herald *herald, const struct host *host, const struct host_facts *facts);

#endif
