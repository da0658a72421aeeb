/* Parameters of the reduction across two cards. Addresses are aligned to 16 bytes. */
#ifndef KERNELS_PEER_REDUCTION_H
#define KERNELS_PEER_REDUCTION_H

#include <stdint.h>

enum { PEER_THREADS = 256, PEER_VECTORS = 4, PEER_TILE = 4 * PEER_VECTORS * PEER_THREADS };

/* Adds `count` words of each card to the 64-bit total. */
struct peer_reduce_args {
  uint64_t own;
  uint64_t remote;
  uint64_t count;
  uint64_t total;
};

#endif
