#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <map>
#include <string>
#include <thrust/iterator/counting_iterator.h>

#include "tests/bench/peers.h"

namespace {

constexpr size_t SCRATCH_BYTES = 4 << 20;
void *scratch;
void *answer;
cublasHandle_t blas;

void must(int status) {
  if (status != 0) {
    fprintf(stderr, "a peer failed with status %d\n", status);
    exit(EXIT_FAILURE);
  }
}

template <class T> T *at(uint64_t address) {
  return reinterpret_cast<T *>(address);
}

// Counts are ints, with which CUB is at its fastest.
template <class Input, class Result> void sum(const peer_input *input) {
  size_t bytes = SCRATCH_BYTES;
  must(cub::DeviceReduce::Sum(scratch, bytes, at<Input>(input->first),
                              static_cast<Result *>(answer), static_cast<int>(input->count)));
}

#if CUDART_VERSION >= 13000
using Plus = cuda::std::plus<>;
using Max = cuda::maximum<>;
#else
using Plus = cub::Sum;
using Max = cub::Max;
#endif

// Every peer here has 0 for its identity.
template <class Operator, class Input, class Result> void reduce(const peer_input *input) {
  size_t bytes = SCRATCH_BYTES;
  must(cub::DeviceReduce::Reduce(scratch, bytes, at<Input>(input->first),
                                 static_cast<Result *>(answer), static_cast<int>(input->count),
                                 Operator(), Result(0)));
}

// Both loads come before the choice, so that neither waits for the other.
template <class Input, class Result, class Mark> struct Present {
  const Input *values;
  const Mark *marks;
  __device__ Result operator()(int i) const {
    const Mark mark = __ldg(marks + i);
    const Result value = __ldg(values + i);
    return (std::is_signed_v<Mark> ? !(int64_t{mark} >> 63) : mark != 0) ? value : Result(0);
  }
};

template <class Input, class Result, class Mark> void sum_present(const peer_input *input) {
  size_t bytes = SCRATCH_BYTES;
  must(cub::DeviceReduce::TransformReduce(
      scratch, bytes, thrust::counting_iterator<int>(0), static_cast<Result *>(answer),
      static_cast<int>(input->count), Plus(),
      Present<Input, Result, Mark>{at<Input>(input->first), at<Mark>(input->second)}, Result(0)));
}

using Peers = std::map<std::string, peer_function *>;

template <class Input, class Result> void add(Peers &peers, const std::string &types) {
  peers["plus_" + types + " full"] = reduce<Plus, Input, Result>;
  peers["max_" + types + " full"] = reduce<Max, Input, Result>;
  peers["plus_" + types + " bitmap"] = sum_present<Input, Result, uint8_t>;
  peers["plus_" + types + " sparse_deleted"] = sum_present<Input, Result, int32_t>;
  peers["plus_" + types + " hypersparse_deleted"] = sum_present<Input, Result, int64_t>;
}

} // namespace

void peers_start() {
  must(cudaMalloc(&scratch, SCRATCH_BYTES));
  must(cudaMalloc(&answer, sizeof(double)));
  must(cublasCreate(&blas));
  must(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
}

void peer_sum_words(const peer_input *input) {
  sum<uint32_t, uint64_t>(input);
}

void peer_sum_floats(const peer_input *input) {
  sum<float, float>(input);
}

void peer_dot(const peer_input *input) {
  must(cublasDdot(blas, static_cast<int>(input->count), at<double>(input->first), 1,
                  at<double>(input->second), 1, static_cast<double *>(answer)));
}

void peer_memset(const peer_input *input) {
  must(cudaMemsetAsync(at<void>(input->first), 0x5a, 4 * input->count));
}

void peer_poison_second(const peer_input *input) {
  must(cudaMemsetAsync(at<void>(input->second), 0xff, 4 * input->count));
}

void peer_copy(const peer_input *input) {
  must(cudaMemcpyAsync(at<void>(input->second), at<void>(input->first), 4 * input->count,
                       cudaMemcpyDeviceToDevice));
}

void peer_upload(const peer_input *input) {
  must(cudaMemcpyAsync(at<void>(input->first), input->pinned, 4 * input->count,
                       cudaMemcpyHostToDevice));
}

void peer_download(const peer_input *input) {
  must(cudaMemcpyAsync(input->pinned, at<void>(input->first), 4 * input->count,
                       cudaMemcpyDeviceToHost));
}

peer_function *peer_for_monoid(const char *name) {
  Peers peers;
  add<uint8_t, uint32_t>(peers, "u8_u32");
  add<uint32_t, uint32_t>(peers, "u32_u32");
  add<uint64_t, uint64_t>(peers, "u64_u64");
  add<float, float>(peers, "f32_f32");
  add<double, double>(peers, "f64_f64");
  const std::string text = name;
  return peers.at(text.substr(0, text.rfind(' ')));
}
