/* What the workers of one cycle's pairs have found, for each direction between the cards. Pure. */
#ifndef CORE_HEALTH_PEER_MATRIX_H
#define CORE_HEALTH_PEER_MATRIX_H

#include "core/health/card.h"
#include "core/health/peer/pairing.h"

struct transfer {
  enum transfer_state state;
  struct result result; /* the first wrong one or error, or else the latest; its text says why */
  double rates[PEER_WAYS];
  unsigned timed_ways; /* those whose rate is fit to judge; none if the pair was cut short */
  double seconds;
};

/* A card that is idle, and whose own exam found nothing wrong. */
struct member {
  const struct card *card;
  const struct exam *exam; /* its own, of this cycle */
  bool out;                /* it takes no more part */
  struct problem problem;  /* why, if a pair's worker said */
};

struct peer_matrix {
  size_t count;
  struct member members[PAIRED_CARDS_MAX];
  struct transfer *transfers; /* the caller's: count x count, zeroed */
  bool outsiders;             /* the host has further GPUs, which take no part */
  bool judge_speed;
  bool link_quiet; /* every GPU of the host is known to have no job */
  bool stopped;
};

static inline struct transfer *matrix_at(const struct peer_matrix *matrix, size_t sender,
                                         size_t receiver) {
  return &matrix->transfers[sender * matrix->count + receiver];
}

/* Takes a record of the pair's worker. */
void matrix_take(struct peer_matrix *matrix, struct pair pair, const struct record *record);

/* Settles what that worker left open. `exam` has taken all its records, and is concluded. */
void matrix_conclude(struct peer_matrix *matrix, struct pair pair, const struct exam *exam,
                     const struct worker_end *end);

#endif
