/* The host's side of the dense subjects that move cargo (kernels/sm/movement/cargo.h). */
#ifndef PROBES_SM_MOVEMENT_CARGO_H
#define PROBES_SM_MOVEMENT_CARGO_H

#include "kernels/sm/movement/cargo.h"
#include "probes/sm/frame/dense.h"

struct route;

/* All that a tile's answers can depend on. */
struct manifest {
  const struct route *route;
  uint64_t seed;
  uint32_t tile;
  struct cargo lanes[SCREEN_LANES];
};

/* A variant's `detail`. */
struct route {
  /* What a lane must get as its `number`th word. */
  uint32_t (*word)(const struct manifest *manifest, uint32_t lane, uint32_t number);
  uint32_t tiles; /* in a light exam at 2 GHz */
  uint32_t bytes; /* of one access, where `word` depends on it */
  uint32_t memory_bytes_per_sm;
  const void *more; /* for the probe's own use */
};

/* The subject of the run's route, for a plan that adds to it. */
struct subject cargo_subject(const struct run *run);
void cargo_plan(struct run *run);

/* For a route that reads the stock, and its `word`. */
void cargo_plan_stock(struct run *run);
uint32_t cargo_stock_word(const struct manifest *manifest, uint32_t lane, uint32_t number);

/* The rest of a row, from its plan, its instruction and the fields of its route. */
/* clang-format off */
#define ROUTE(its_plan, its_instruction, ...)                                                      \
  DENSE(its_plan), .instruction = its_instruction, .revision = 1, .seen_on = 90,                   \
  .detail = &(const struct route){.word = __VA_ARGS__}
/* clang-format on */

#endif
