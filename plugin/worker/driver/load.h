/* Who is using a card, and how. */
#ifndef WORKER_DRIVER_LOAD_H
#define WORKER_DRIVER_LOAD_H

#include <stdbool.h>
#include <stdint.h>

struct load {
  unsigned processes;
  uint64_t used_bytes;
  uint64_t free_bytes;
  bool host_pages;  /* the kernel keeps pages of its own in the card's memory, as on a GH200 */
  bool partitioned; /* a whole card in MIG mode */
  bool mps;
  bool exclusive;
  bool prohibited;
};

#endif
