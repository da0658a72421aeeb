/* Which of a card's memory a worker is to test, which it has tested, and what was wrong with it.
 *
 * An offset counts bytes in the order in which the driver hands an idle card's memory out, which is
 * from the lowest page up. It is close to a physical address, but the driver shows none. */
#ifndef PROTOCOL_WINDOW_H
#define PROTOCOL_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

enum extent {
  EXTENT_BUFFER, /* the buffer, wherever the driver puts it */
  EXTENT_WINDOW, /* on an idle card, the buffer is put at an offset that moves on each time */
  EXTENT_ALL,    /* all free memory, but for room for a new context */
};

/* Memory that has been through the memory test. */
struct window {
  uint64_t bytes;  /* 0 if the cache may have held it all, or `march` has not run */
  bool placed;     /* it was put at `offset`; otherwise nothing is known of where it lay */
  uint64_t offset; /* these two only if it was placed */
  uint64_t next;   /* the offset for the next window; 0 starts again from the bottom */
  bool blind;      /* it was not placed because the worker could not have seen a job arrive */
};

enum { BAD_OFFSETS_MAX = 8 };

/* What a second read of some bad words gave, once the cache had been emptied. */
enum reread {
  REREAD_UNKNOWN, /* too little memory was held to empty the cache */
  REREAD_WRONG,   /* the same wrong values: the memory holds them */
  REREAD_RIGHT,   /* the right values: the memory is sound, and the read was not */
  REREAD_VARIES,
  REREAD_COUNT,
};

extern const char *const reread_names[REREAD_COUNT];

struct bad_offset {
  bool known;
  uint64_t offset;
};

/* The 32-bit words that were wrong in one pass of the memory test. Offsets are of their first
 * bytes.
 */
struct bad_words {
  uint64_t count;
  bool placed; /* the offsets are the card's; otherwise they count from the start of the buffer */
  uint64_t lowest;
  uint64_t highest;
  struct bad_offset samples[BAD_OFFSETS_MAX]; /* in rising order */
  uint64_t shared_bits;                       /* wrong in every one of them */
  uint64_t any_bits;                          /* wrong in at least one */
  enum reread reread;
  struct bad_offset alias; /* the first sample held what had been written there */
};

/* How far the card's ECC counts have risen since the worker came. */
struct ecc_rise {
  uint64_t corrected;
  uint64_t uncorrected;
};

#endif
