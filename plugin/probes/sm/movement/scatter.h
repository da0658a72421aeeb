/* The variants that store cargo and load it back (kernels/sm/movement/scatter.h). */
#ifndef PROBES_SM_MOVEMENT_SCATTER_H
#define PROBES_SM_MOVEMENT_SCATTER_H

#include "kernels/sm/movement/scatter.h"
#include "probes/sm/movement/cargo.h"

/* The `word` of a route through global or shared memory, and of one through local memory. */
uint32_t scatter_word(const struct manifest *manifest, uint32_t lane, uint32_t number);
uint32_t scatter_local_word(const struct manifest *manifest, uint32_t lane, uint32_t number);

/* clang-format off */
#define SCATTER_ROW(space, bytes, type, tiles, memory)                                             \
  {#space "_" #bytes, "sm_scatter_" #space "_" #bytes,                                             \
   ROUTE(cargo_plan, "st." #space "." type ", ld." #space "." type,                                \
         scatter_word, tiles, bytes, memory)}

/* The rows of sm_scatter that gather and scatter. */
#define SCATTER_MOVE_ROWS                                                                          \
  SCATTER_ROW(global, 1, "u8", 12, SCATTER_BYTES_PER_SM),                                          \
  SCATTER_ROW(global, 2, "u16", 12, SCATTER_BYTES_PER_SM),                                         \
  SCATTER_ROW(global, 4, "u32", 12, SCATTER_BYTES_PER_SM),                                         \
  SCATTER_ROW(global, 8, "v2.u32", 68, SCATTER_BYTES_PER_SM),                                      \
  SCATTER_ROW(global, 16, "v4.u32", 136, SCATTER_BYTES_PER_SM),                                    \
  SCATTER_ROW(shared, 1, "u8", 28, 0),                                                             \
  SCATTER_ROW(shared, 2, "u16", 56, 0),                                                            \
  SCATTER_ROW(shared, 4, "u32", 164, 0),                                                           \
  SCATTER_ROW(shared, 8, "v2.u32", 164, 0),                                                        \
  SCATTER_ROW(shared, 16, "v4.u32", 220, 0)
/* clang-format on */

#endif
