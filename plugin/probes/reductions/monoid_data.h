/* One tile of data for a monoid case, made on the host together with its answer. */
#ifndef PROBES_REDUCTIONS_MONOID_DATA_H
#define PROBES_REDUCTIONS_MONOID_DATA_H

#include "probes/reductions/monoid_cases.h"

uint64_t monoid_tile_entries(const struct monoid_case *chosen);

/* Writes a whole tile of values and marks, in which only the first `count` entries matter: those
 * past them, like the absent ones, hold values that would change the result. Tiles of one case
 * share `seed`. Returns what a block must report for the tile. */
struct monoid_tile monoid_make_tile(const struct monoid_case *chosen, uint64_t seed,
                                    unsigned number, uint64_t count, uint8_t *values,
                                    uint8_t *marks);

#endif
