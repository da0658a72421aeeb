// A job that only watches the clock, for the given seconds. It prints a line as it starts to. At
// the end it prints each time that the card was taken from it: when, by the host's monotonic clock,
// and for how many milliseconds.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <cuda_runtime.h>

constexpr uint32_t GAPS_MAX = 1 << 16;
constexpr uint64_t SHORTEST_GAP_NANOSECONDS = 20000;

struct Log {
  volatile uint64_t began; // by the card's clock, as are the gaps
  uint32_t count;
  uint64_t gaps[GAPS_MAX][2];
};

static void must(int status) {
  if (status != 0) {
    fprintf(stderr, "the job failed with status %d\n", status);
    exit(EXIT_FAILURE);
  }
}

__device__ uint64_t card_nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void watch(Log *log, uint64_t nanoseconds) {
  const uint64_t began = log->began = card_nanoseconds();
  uint32_t count = 0;
  for (uint64_t before = began; before - began < nanoseconds && count < GAPS_MAX;) {
    const uint64_t now = card_nanoseconds();
    if (now - before > SHORTEST_GAP_NANOSECONDS) {
      log->gaps[count][0] = before - began;
      log->gaps[count++][1] = now - before;
    }
    before = now;
  }
  log->count = count;
}

int main(int argc, char **argv) {
  const double seconds = argc == 2 ? strtod(argv[1], nullptr) : 0;
  if (!(seconds > 0)) {
    fputs("Usage: gaps SECONDS\n", stderr);
    return EXIT_FAILURE;
  }
  Log *log;
  must(cudaMallocHost(&log, sizeof *log));
  log->began = 0;
  watch<<<1, 1>>>(log, static_cast<uint64_t>(seconds * 1e9));
  must(cudaGetLastError());
  while (log->began == 0 && cudaStreamQuery(nullptr) == cudaErrorNotReady) {
  }
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  puts("watching");
  fflush(stdout);
  must(cudaDeviceSynchronize());
  for (uint32_t i = 0; i < log->count; i++) {
    printf("%.6f %.3f\n", 1e-9 * static_cast<double>(now.tv_nsec + log->gaps[i][0]) + now.tv_sec,
           1e-6 * static_cast<double>(log->gaps[i][1]));
  }
}
