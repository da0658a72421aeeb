// The product's kernels, compiled for the host through shim/platform.cuh.
#include "kernels/portable.cu" // NOLINT(bugprone-suspicious-include)
