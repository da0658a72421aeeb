/* Parameters of the kernels that test how blocks share work: even_share, work_queue and
 * grid_barrier. All add up 32-bit words, in tiles of one word a thread. */
#ifndef KERNELS_SHARING_H
#define KERNELS_SHARING_H

#include "kernels/mix.h"

enum { SHARING_THREADS = 256, SHARING_TILE = SHARING_THREADS, BARRIER_ROUNDS = 8 };

struct sharing_args {
  uint64_t words;
  uint64_t count;
  uint64_t sums;    /* 64 bits for each block, each tile, or each block in each round */
  uint64_t counter; /* work_queue: the next tile; grid_barrier: arrivals, starting at 0 */
  uint64_t takings; /* work_queue: a 32-bit count for each tile, starting at 0 */
};

EVERYWHERE uint64_t sharing_tiles(uint64_t count) {
  return (count + SHARING_TILE - 1) / SHARING_TILE;
}

/* The first tile of a share; the first shares take one more where the tiles do not divide. */
EVERYWHERE uint64_t share_start(uint64_t tiles, uint64_t shares, uint64_t share) {
  return share * (tiles / shares) + (share < tiles % shares ? share : tiles % shares);
}

/* Whose sum of the round before a block reads. Each block is read by exactly one other. */
EVERYWHERE uint32_t barrier_partner(uint32_t block, uint32_t blocks, uint32_t round) {
  return (block + 1 + (blocks - 1) * round / BARRIER_ROUNDS) % blocks;
}

#endif
