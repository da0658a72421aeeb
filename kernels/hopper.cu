// The kernels that need instructions of compute capability 9.0 alone (sm_90a).
