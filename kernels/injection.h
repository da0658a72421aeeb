/* A bit to flip in the kernels that have taps. It lives in device memory for a whole run. */
#ifndef KERNELS_INJECTION_H
#define KERNELS_INJECTION_H

#include <stdint.h>

struct injection {
  uint32_t sm;
  uint32_t thread; /* within a block, modulo its size */
  uint32_t step;   /* counted over every block and launch that runs this thread on this SM */
  uint32_t bit;    /* of the values live at that step, modulo their size */
  uint32_t smear;  /* ORed into the word that holds the bit; all ones makes a NaN of a float */

  /* Written by the device, for whoever injects; the checks never read them. */
  uint32_t steps_seen;
  uint32_t fired;
};

#endif
