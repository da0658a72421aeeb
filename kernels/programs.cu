// The programs of sm_programs, for every architecture.
#include "kernels/sm/programs/assembly.cuh"
#include "kernels/sm/programs/jobs.cuh"
#include "kernels/sm/programs/sequence.cuh"

SEQUENCES(SEQUENCE_KERNELS)
