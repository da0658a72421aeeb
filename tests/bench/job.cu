// A job that saturates the card: 8192^3 bf16 products of random data, back to back, until it is
// killed. For each it prints the monotonic clock and the milliseconds since the one before.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include "kernels/mix.h"

constexpr int N = 8192;
constexpr int QUEUED = 32;

static void must(int status) {
  if (status != 0) {
    fprintf(stderr, "the job failed with status %d\n", status);
    exit(EXIT_FAILURE);
  }
}

__global__ void randomise(uint16_t *matrices) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  matrices[i] = (mix32(i) & 0x80ff) | 0x3f00;
}

int main() {
  uint16_t *a;
  must(cudaMalloc(&a, sizeof *a * 3 * N * N));
  randomise<<<2 * N * N / 256, 256>>>(a);
  cublasHandle_t blas;
  must(cublasCreate(&blas));
  cudaEvent_t done[QUEUED];
  for (cudaEvent_t &event : done) {
    must(cudaEventCreate(&event));
  }
  const float one = 1;
  const float zero = 0;
  for (long product = 0;; product++) {
    if (product >= QUEUED) {
      float milliseconds;
      must(cudaEventSynchronize(done[(product + 1) % QUEUED]));
      must(cudaEventElapsedTime(&milliseconds, done[product % QUEUED],
                                done[(product + 1) % QUEUED]));
      timespec now;
      clock_gettime(CLOCK_MONOTONIC, &now);
      printf("%ld.%09ld %f\n", now.tv_sec, now.tv_nsec, milliseconds);
    }
    must(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, N, N, N, &one, a, CUDA_R_16BF, N, a + N * N,
                      CUDA_R_16BF, N, &zero, a + 2 * N * N, CUDA_R_16BF, N, CUBLAS_COMPUTE_32F,
                      CUBLAS_GEMM_DEFAULT));
    must(cudaEventRecord(done[product % QUEUED]));
  }
}
