// The same, with their taps.
#define WITH_TAPS
#include "kernels/portable.cu" // NOLINT(bugprone-suspicious-include)
