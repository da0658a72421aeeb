/* The dense exam: every lane of every SM answers the same questions.
 *
 * Questions come in numbered tiles. A block is four groups of four warps, one warp of each group to
 * a scheduler. The groups share out the tiles, so each of an SM's 128 lanes meets every tile. All
 * SMs must then report the same digest. The first tiles are the sample: blocks also spell out their
 * every result, for the host to check and to tie to the digest.
 *
 * Beside a heater (heater.h) a block has three groups, which share out the same tiles. */
#ifndef KERNELS_SM_FRAME_DENSE_H
#define KERNELS_SM_FRAME_DENSE_H

#include "kernels/sm/frame/screen.h"

enum {
  DENSE_LANES = 128,
  DENSE_GROUPS = SCREEN_THREADS / DENSE_LANES,
  DENSE_THREADS_MIN = SCREEN_THREADS - DENSE_LANES,
  DENSE_TABLE_OFFSET = 8192, /* in shared memory; the bytes before it are the frame's own */
  DENSE_TABLE_BYTES_MAX = 24576,
  DENSE_STAGE_OFFSET = DENSE_TABLE_OFFSET + DENSE_TABLE_BYTES_MAX, /* for tiles' operands */
  DENSE_SHARED_BYTES_MIN = 49152, /* that a block gets, on any card and beside any heater */
};

struct dense_args {
  uint64_t seed;
  uint64_t reports;
  uint64_t table;       /* copied into shared memory first */
  uint64_t memory;      /* device memory for the subject's own use */
  uint32_t table_bytes; /* a multiple of 16, up to DENSE_TABLE_BYTES_MAX */
  uint32_t first_tile;
  uint32_t tiles;
  uint32_t sample_tiles; /* at most 32 */
  /* A bit for each tile of the sample that goes into the sample's digest. Other code spells a tile
   * out than digests it, and the two may differ where PTX leaves bits open, as in a NaN. */
  uint32_t tied_tiles;
  /* The sample's results, as [tile][lane][word]; 0 to leave them out. A subject whose lanes all
   * give the same results spells out one lane, and any other 32. */
  uint64_t sample;

  /* For narrowing a mismatch down. Each of the two watched SMs writes its half of these, if they
   * are not 0: the term of each tile as [tile - first_tile][128], and the results of the first tile
   * as [128][word]. */
  uint32_t watched[2];
  uint64_t trace;
  uint64_t transcript;

  uint32_t shared_bytes; /* of the block */
  uint32_t has_scratch;  /* device memory that is reached through `memory`, or through the table */
};

/* Digests a tile's results in order. Three-input adders make sums the cheapest way to take words
 * in. A sum has an odd number of them, so that a top bit flipped in each does not cancel out. */
struct tile_digest {
  uint32_t digest;
  uint32_t sum;
  uint32_t words;
};

EVERYWHERE void tile_take(struct tile_digest *tile, uint32_t word) {
  tile->sum += word;
  if (++tile->words == 9) {
    tile->digest = (tile->digest << 5 | tile->digest >> 27) + tile->sum;
    tile->sum = tile->words = 0;
  }
}

/* A lane adds these up. Their order does not matter, and two errors do not cancel. */
EVERYWHERE uint32_t tile_term(struct tile_digest tile, uint32_t number) {
  return mix32(tile.digest + tile.sum + number * 0x632be5abU);
}

/* The sample's digest is the sum of these over the lanes and its tiles. */
EVERYWHERE uint32_t sample_term(uint32_t term, uint32_t lane) {
  return term * (2 * lane + 1);
}

#endif
