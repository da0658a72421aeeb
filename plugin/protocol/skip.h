/* Why a card was not tested. The names are public: JSON, a metric and stored state have them. */
#ifndef PROTOCOL_SKIP_H
#define PROTOCOL_SKIP_H

enum skip {
  SKIP_NONE,
  SKIP_BUSY,
  SKIP_NO_MEMORY,
  SKIP_SETTLING,
  SKIP_YIELDED,
  SKIP_COMPUTE_MODE,
  SKIP_MPS,
  SKIP_MIG,
  SKIP_LOCKED,
  SKIP_PAUSED,
  SKIP_DISABLED,
  SKIP_SUSPENDED,
  SKIP_ABSENT,
  SKIP_UNSUPPORTED,
  SKIP_ERROR,
  SKIP_NO_PARTNER,
  SKIP_COUNT,
};

extern const char *const skip_names[SKIP_COUNT]; /* empty for SKIP_NONE */

#endif
