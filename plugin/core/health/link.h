/* A card's PCIe link under load, against what it should be. Pure.
 *
 * The card's own maximum proves little: clouds wire x16 cards to eight lanes. So a link is short
 * only of what this card has shown, and of the slot's figure or, without one, of what another card
 * of its model shows in this host. */
#ifndef CORE_HEALTH_LINK_H
#define CORE_HEALTH_LINK_H

#include <stddef.h>

#include "protocol/gpu.h"

/* Of the lanes, or of the generation. 0 where it is not known. */
struct link_figure {
  unsigned latest;
  unsigned best; /* at this PCI address */
  unsigned most; /* by NVML */
  unsigned slot;
};

struct link {
  struct link_figure width;
  struct link_figure generation;
  unsigned generation_readings; /* in a row, at the latest generation */
};

/* The best of the host's other cards of the same model. */
struct link_siblings {
  unsigned width;
  unsigned generation;
};

void link_take(struct link *link, const struct properties *properties);

/* A link changes generation by design, so a low one must be read `readings` times in a row. */
bool link_is_short(const struct link *link, struct link_siblings siblings, double readings);

/* Appends to the text in `buffer`. */
void link_describe(char *buffer, size_t size, const struct link *link,
                   struct link_siblings siblings);

#endif
