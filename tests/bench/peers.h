/* What our kernels are measured against. */
#ifndef TESTS_BENCH_PEERS_H
#define TESTS_BENCH_PEERS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All are addresses on the device, or pinned on the host. */
struct peer_input {
  uint64_t first; /* the probe's own arrays */
  uint64_t second;
  uint64_t count;
  uint64_t our_total; /* where a reduction's verified answer is */
};

struct peer {
  const char *name;
  void (*run)(const struct peer_input *input); /* queues all that one answer needs */
  /* Waits, compares the latest answer with ours, and spoils it so that it cannot pass twice. */
  bool (*is_right)(const struct peer_input *input);
};

enum { PEERS_MAX = 3 };

/* Call it once the worker's context is current. Any CUDA error ends the program. */
void peers_start(void);

/* Every form of the peer for a probe's name, or for a monoid case's. Returns their number. */
unsigned peers_for(const char *name, struct peer peers[PEERS_MAX]);

/* Queues a read of enough other memory to empty L2. */
void peers_evict(void);

#ifdef __cplusplus
}
#endif

#endif
