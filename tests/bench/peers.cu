#include <cmath>
#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <map>
#include <string>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <vector>

#include "tests/bench/peers.h"

#if defined(CCCL_VERSION) && CCCL_VERSION >= 3002000
#define CUB_HAS_ATOMIC_SUM
#endif

namespace {

constexpr size_t SCRATCH_BYTES = 4 << 20;
constexpr size_t TARGET_BYTES = size_t{1} << 30;
constexpr size_t PINNED_BYTES = 16 << 20;
void *scratch;
void *answer;
uint32_t *target; // a peer writes here, so that its words can never pass for ours
uint32_t *pinned_target;
uint32_t *evictor;
int evictor_words;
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

template <class T> T fetch(const void *address) {
  T value;
  must(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDefault));
  return value;
}

// Integers must be equal. A peer's floats round in another order than ours, which are exact: they
// may be off by 2^-14 of a total of positive terms, or by 2^20 where terms of 2^22 and more cancel.
template <class Theirs, class Ours = Theirs, bool CANCELS = false>
bool has_our_total(const peer_input *input) {
  const Theirs theirs = fetch<Theirs>(answer);
  const Ours ours = fetch<Ours>(at<void>(input->our_total));
  must(cudaMemset(answer, 0xff, sizeof(Theirs)));
  if constexpr (std::is_floating_point_v<Theirs>) {
    const double share = sizeof(Theirs) == 4 ? 0x1p-14 : 0x1p-36;
    return std::fabs(double{theirs} - ours) <= (CANCELS ? 0x1p20 : share * std::fabs(ours));
  } else {
    return theirs == ours;
  }
}

#if CUDART_VERSION >= 13000
using Plus = cuda::std::plus<>;
using Max = cuda::maximum<>;
#else
using Plus = cub::Sum;
using Max = cub::Max;
#endif

// Counts are ints, with which CUB is at its fastest. Every peer here has 0 for its identity.
template <class Operator, class Input, class Result> void reduce(const peer_input *input) {
  size_t bytes = SCRATCH_BYTES;
  must(cub::DeviceReduce::Reduce(scratch, bytes, at<Input>(input->first),
                                 static_cast<Result *>(answer), static_cast<int>(input->count),
                                 Operator(), Result(0)));
}

#ifdef CUB_HAS_ATOMIC_SUM
// Spares this interface the allocation that it would otherwise make in each call.
struct Scratch {
  void *allocate(cuda::stream_ref, size_t, size_t = 0) { return scratch; }
  void deallocate(cuda::stream_ref, void *, size_t, size_t = 0) {}
};

template <class Input, class Result> void sum_by_atomics(const peer_input *input) {
  const cuda::std::execution::env environment{
      cuda::execution::require(cuda::execution::determinism::not_guaranteed),
      cuda::std::execution::prop{cuda::mr::get_memory_resource, Scratch{}}};
  must(cub::DeviceReduce::Sum(at<Input>(input->first), static_cast<Result *>(answer),
                              static_cast<int>(input->count), environment));
}
#endif

// CUB loads vectors only through a plain pointer, and these layouts have two arrays. So each item
// that it asks for is PACK entries, which this loads as vectors itself.
template <class Input, class Result, class Mark, int PACK> struct Present {
  template <class T> struct alignas(PACK * sizeof(T)) Pack { T entries[PACK]; };
  const Pack<Input> *values;
  const Pack<Mark> *marks;
  __device__ Result operator()(int i) const {
    const Pack<Mark> mark = marks[i];
    const Pack<Input> value = values[i];
    Result sum = 0;
    for (int k = 0; k < PACK; k++) {
      const bool present =
          std::is_signed_v<Mark> ? !(int64_t{mark.entries[k]} >> 63) : mark.entries[k] != 0;
      sum += present ? Result(value.entries[k]) : Result(0);
    }
    return sum;
  }
};

template <class Input, class Result, class Mark, int PACK>
void sum_present(const peer_input *input) {
  using Item = Present<Input, Result, Mark, PACK>;
  size_t bytes = SCRATCH_BYTES;
  const Item item{at<typename Item::template Pack<Input>>(input->first),
                  at<typename Item::template Pack<Mark>>(input->second)};
  must(cub::DeviceReduce::TransformReduce(
      scratch, bytes, thrust::counting_iterator<int>(0), static_cast<Result *>(answer),
      static_cast<int>(input->count / PACK), Plus(), item, Result(0)));
}

void dot(const peer_input *input) {
  must(cublasDdot(blas, static_cast<int>(input->count), at<double>(input->first), 1,
                  at<double>(input->second), 1, static_cast<double *>(answer)));
}

void set_bytes(const peer_input *input) {
  must(cudaMemsetAsync(target, 0x5a, 4 * input->count));
}

template <uint32_t *&TO> void copy(const peer_input *input) {
  must(cudaMemcpyAsync(TO, at<void>(input->first), 4 * input->count, cudaMemcpyDefault));
}

template <class Words> bool holds(uint32_t *words, uint64_t count, Words expected) {
  const bool equal = thrust::equal(thrust::device, words, words + count, expected);
  must(cudaMemset(words, 0xff, 4 * count));
  return equal;
}

bool has_set_bytes(const peer_input *input) {
  return holds(target, input->count, thrust::constant_iterator<uint32_t>(0x5a5a5a5a));
}

template <uint32_t *&TO> bool has_copied(const peer_input *input) {
  return holds(TO, input->count, at<uint32_t>(input->first));
}

using Peers = std::map<std::string, std::vector<peer>>;

template <class Input, class Result> std::vector<peer> sums(bool (*is_right)(const peer_input *)) {
  return {
      {"CUB Reduce", reduce<Plus, Input, Result>, is_right},
#ifdef CUB_HAS_ATOMIC_SUM
      {"CUB atomic Sum", sum_by_atomics<Input, Result>, is_right},
#endif
  };
}

template <class Input, class Result, class Mark> std::vector<peer> marked_sums() {
  constexpr int pack = 16 / (sizeof(Input) > sizeof(Mark) ? sizeof(Input) : sizeof(Mark));
  constexpr auto is_right = has_our_total<Result, Result, true>;
  return {{"CUB TransformReduce", sum_present<Input, Result, Mark, 1>, is_right},
          {"CUB TransformReduce of vectors", sum_present<Input, Result, Mark, pack>, is_right}};
}

template <class Input, class Result> void add_monoids(Peers &peers, const std::string &types) {
  peers["plus_" + types + " full atomic"] =
      sums<Input, Result>(has_our_total<Result, Result, true>);
  peers["max_" + types + " full swap"] = {
      {"CUB Reduce", reduce<Max, Input, Result>, has_our_total<Result>}};
  peers["plus_" + types + " bitmap atomic"] = marked_sums<Input, Result, uint8_t>();
  peers["plus_" + types + " sparse_deleted atomic"] = marked_sums<Input, Result, int32_t>();
  peers["plus_" + types + " hypersparse_deleted atomic"] = marked_sums<Input, Result, int64_t>();
}

} // namespace

void peers_start() {
  int l2_bytes = 0;
  must(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
  evictor_words = l2_bytes / 4 * 3;
  must(cudaMalloc(&evictor, size_t{4} * evictor_words));
  must(cudaMalloc(&scratch, SCRATCH_BYTES));
  must(cudaMalloc(&answer, 2 * sizeof(double)));
  must(cudaMalloc(&target, TARGET_BYTES));
  must(cudaMallocHost(&pinned_target, PINNED_BYTES));
  must(cublasCreate(&blas));
  must(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
}

unsigned peers_for(const char *name, peer found[PEERS_MAX]) {
  Peers peers = {
      {"mem_read", sums<uint32_t, unsigned long long>(has_our_total<uint64_t>)},
      {"sum_shuffle", sums<float, float>(has_our_total<float, double>)},
      {"dot", {{"cublasDdot", dot, has_our_total<double>}}},
      {"mem_write", {{"cudaMemsetAsync", set_bytes, has_set_bytes}}},
      {"mem_copy", {{"cudaMemcpyAsync", copy<target>, has_copied<target>}}},
      {"h2d", {{"cudaMemcpyAsync", copy<target>, has_copied<target>}}},
      {"d2h", {{"cudaMemcpyAsync", copy<pinned_target>, has_copied<pinned_target>}}},
  };
  add_monoids<uint8_t, uint32_t>(peers, "u8_u32");
  add_monoids<uint32_t, uint32_t>(peers, "u32_u32");
  add_monoids<unsigned long long, unsigned long long>(peers, "u64_u64");
  add_monoids<float, float>(peers, "f32_f32");
  add_monoids<double, double>(peers, "f64_f64");
  const std::vector<peer> &forms = peers.at(name);
  std::copy(forms.begin(), forms.end(), found);
  return forms.size();
}

void peers_evict() {
  size_t bytes = SCRATCH_BYTES;
  must(cub::DeviceReduce::Sum(scratch, bytes, evictor, static_cast<uint32_t *>(answer) + 2,
                              evictor_words));
}
