// The product's kernels, compiled for the host through shim/platform.cuh.
#include "kernels/kernels.cu" // NOLINT(bugprone-suspicious-include)
