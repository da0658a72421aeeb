/* What core and the worker both know of the probe peer. */
#ifndef PROTOCOL_PEER_H
#define PROTOCOL_PEER_H

#include <stdint.h>
#include <string.h>

/* WAY(name): its variants, which are the ways in which data goes from a sender to a receiver.
 * Baselines are stored in this order, so a new one goes at the end. */
#define PEER_WAY_TABLE(WAY) WAY(write) WAY(read) WAY(copy) WAY(reduce)

#define PEER_WAY_ID(name) PEER_WAY_##name,
enum peer_way { PEER_WAY_TABLE(PEER_WAY_ID) PEER_WAYS };
#undef PEER_WAY_ID

static inline const char *peer_way_name(enum peer_way way) {
#define PEER_WAY_NAME(name) #name,
  static const char *const names[PEER_WAYS] = {PEER_WAY_TABLE(PEER_WAY_NAME)};
#undef PEER_WAY_NAME
  return names[way];
}

/* PEER_WAYS if no variant has this name. */
static inline enum peer_way peer_way_named(const char *name) {
  enum peer_way way = 0;
  while (way < PEER_WAYS && strcmp(name, peer_way_name(way)) != 0) {
    way++;
  }
  return way;
}

/* The most that one launch sends: by their nominal rates, 150 us of an H100's links, 2 ms of
 * PCIe 4. */
#define PEER_BYTES_MAX (UINT64_C(64) << 20)

#endif
