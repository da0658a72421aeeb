/* What our kernels are measured against. Each call queues one run on the default stream. */
#ifndef TESTS_BENCH_PEERS_H
#define TESTS_BENCH_PEERS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct peer_input {
  uint64_t first; /* device addresses of the probe's own arrays */
  uint64_t second;
  void *pinned;
  uint64_t count;
};

typedef void peer_function(const struct peer_input *input);

/* Call it once the worker's context is current. Any CUDA error ends the program. */
void peers_start(void);

peer_function peer_sum_words, peer_sum_floats, peer_dot;
peer_function peer_memset, peer_copy, peer_upload, peer_download;

/* Queues what mem_copy does to its target before each lap. */
peer_function peer_poison_second;

/* The CUB reduction for a monoid case's name, such as "plus_u8_u32 bitmap atomic". */
peer_function *peer_for_monoid(const char *name);

#ifdef __cplusplus
}
#endif

#endif
