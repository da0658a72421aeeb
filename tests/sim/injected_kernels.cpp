// The same, with their taps.
#define WITH_FAULTS
#include "kernels/kernels.cu" // NOLINT(bugprone-suspicious-include)
