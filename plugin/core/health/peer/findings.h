/* What one cycle's pairs found, as it bears on one card. */
#ifndef CORE_HEALTH_PEER_FINDINGS_H
#define CORE_HEALTH_PEER_FINDINGS_H

#include "core/health/peer/blame.h"
#include "protocol/peer.h"
#include "protocol/problem.h"

enum { PARTNERS_MAX = PAIRED_CARDS_MAX - 1 };

/* Of one direction between two cards. */
enum transfer_state {
  TRANSFER_UNTRIED,
  TRANSFER_SKIPPED,
  TRANSFER_UNREACHABLE, /* the cards have no peer access */
  TRANSFER_ERROR,       /* of the host or its driver */
  TRANSFER_STALLED,     /* the worker hung or crashed, or a device raised an error */
  TRANSFER_RIGHT,
  TRANSFER_WRONG,
  TRANSFER_STATE_COUNT,
};

/* A rate against the mark that it fell furthest short of. */
struct shortfall {
  double share;     /* 0 if it reached every mark */
  bool of_siblings; /* the host's other pairs set the mark, and not this pair's baseline */
};

/* A wrong transfer that could not be pinned on a card for certain. */
struct suspicion {
  enum guilt guilt;
  uint64_t seed;
  uint64_t elements;
  uint64_t differing_bits;
};

struct pair_finding {
  char uuid[UUID_SIZE]; /* the partner's */
  int index;

  /* Of what the card sent. */
  enum transfer_state state;
  char reason[TEXT_SIZE];
  double rates[PEER_WAYS];
  uint64_t elements;
  unsigned revision;
  bool judged; /* the rates count, as low or as a step towards a baseline */
  bool low;

  /* Of both directions. */
  bool met; /* a worker got further than a skip */
  bool verified;
  bool stall_known;
  bool speed_known;
  enum guilt slow;
  struct shortfall shortfall;
  enum guilt stalled;
  bool any_wrong;
  struct suspicion wrong; /* none if a latch holds the evidence, on either card */
};

/* A direction's rate is that of its fastest way. */
static inline double fastest_rate(const double rates[PEER_WAYS]) {
  double fastest = 0;
  for (enum peer_way way = 0; way < PEER_WAYS; way++) {
    fastest = rates[way] > fastest ? rates[way] : fastest;
  }
  return fastest;
}

/* In bytes a second, with the slowest partner; 0 with none. */
struct peer_rates {
  double sent;
  double received;
};

struct peer_findings {
  uint64_t turn; /* higher than any that the host's cards have stored */
  struct peer_rates rates;
  size_t count;
  struct pair_finding pairs[PARTNERS_MAX];
};

#endif
