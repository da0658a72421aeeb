/* Tiles of real layers, which keep several units of an SM busy at once. */
#ifndef KERNELS_SM_MIXED_H
#define KERNELS_SM_MIXED_H

#include "kernels/sm/cargo.h"

enum {
  LAYER_VALUES = 16,         /* that a lane holds of a tile's inputs, scores or outputs */
  LAYER_TABLE_BYTES = 16384, /* of bf16 values between 2^-8 and 4 in size */

  /* A lane's results in a tile. A later step could hide an error, so each step's are digested. */
  ROW_REDUCTION_WORDS = 4,
  ATTENTION_WORDS = 7 * LAYER_VALUES + 2 * (2 * ROW_REDUCTION_WORDS + 1),
  NORMALISATION_WORDS = 5 * LAYER_VALUES + 2 * ROW_REDUCTION_WORDS + 1,
};

#endif
