// Stands in for kernels/cuda/platform.cuh and CUDA's built-ins, so that the kernels' own sources
// compile for the host. Fibers never preempt each other, so plain updates are atomic.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iterator>

#include "tests/sim/grid.h"
#include "tests/sim/misread.h"
#include "tests/sim/remote.h"
#include "tests/sim/spec.h"

#define KERNEL_ARCHITECTURE 70
#define DEVICE inline
#define UNROLL
#define ROLLED
#define ENTRY(name, Args, threads)                                                                 \
  static void name##_body(const Args &args, struct injection *plan);                               \
  extern "C" __attribute__((visibility("default"))) void kernel_##name(void **parameters) {        \
    name##_body(*static_cast<Args *>(parameters[0]), *static_cast<injection **>(parameters[1]));   \
  }                                                                                                \
  static void name##_body(const Args &args, struct injection *plan)
#define LEAN_ENTRY(name, Args)                                                                     \
  static void name##_body(const Args &args);                                                       \
  extern "C" __attribute__((visibility("default"))) void kernel_##name(void **parameters) {        \
    name##_body(*static_cast<Args *>(parameters[0]));                                              \
  }                                                                                                \
  static void name##_body(const Args &args)

#define threadIdx (sim::current->thread)
#define blockIdx (sim::current->block)
#define blockDim (sim::current->block_size)
#define gridDim (sim::current->grid_size)

struct alignas(8) uint2 {
  uint32_t x, y;
};
struct alignas(16) uint4 {
  uint32_t x, y, z, w;
};
struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(16) double2 {
  double x, y;
};

inline uint32_t sm_id() {
  return sim::current->sm;
}
// Blocks take the SMs in turn, and an SM has room for two. As on a card, the order of a block's
// warps in their slots differs from SM to SM.
inline uint32_t warp_slot() {
  const uint32_t warps = blockDim.x / 32;
  return blockIdx.x / std::size(sim::SM_IDS) % 2 * warps + (threadIdx.x / 32 + sm_id()) % warps;
}
inline uint32_t scheduler_id() {
  return warp_slot() % 4;
}
inline uint64_t shared_address(const void *pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}
inline uint64_t sm_cycles() {
  return sim::block_cycles();
}
inline uint64_t card_nanoseconds() {
  return 1000 * sim::block_cycles();
}
inline void admit_next_launch() {}
inline void await_earlier_launch() {}
inline void doze(uint32_t /*nanoseconds*/) {}
template <class T> T *shared_memory() {
  return static_cast<T *>(sim::current->shared);
}

template <class T> T load_past_l1(const T *address) {
  sim::bytes_moved += sizeof(T);
  T value = *address;
  sim::misread.strike(address, &value, sizeof value);
  if (sim::remote.holds(address)) {
    sim::remote.carry(address, &value, sizeof value, false);
  }
  return value;
}
template <class T> void store_past_l1(T *address, T value) {
  sim::bytes_moved += sizeof(T);
  *address = value;
  if (sim::remote.holds(address)) {
    sim::remote.carry(address, address, sizeof value, true);
  }
}
inline void settle(uint32_t & /*value*/) {}
template <uint32_t OFFSET>
void store_if(bool condition, void *address, uint32_t a, uint32_t b, uint32_t c, uint32_t d,
              uint32_t e) {
  if (condition) {
    std::copy_n(std::begin({a, b, c, d, e}), 5, static_cast<uint32_t *>(address) + OFFSET / 4);
  }
}
inline uint32_t poll(const uint32_t *address) {
  sim::let_other_blocks_run();
  return *address;
}

inline void __syncthreads() {
  sim::sync_block();
}
inline void __syncwarp() {}
inline void __threadfence() {}
inline void __threadfence_system() {}

// The defect of a `wrong` card: one thread of one SM gets 16 too much from shuffles and adds it to
// 64-bit atomic sums.
inline uint32_t defect() {
  return sim::current->faulty ? 16 : 0;
}

inline uint32_t __shfl_down_sync(uint32_t /*lanes*/, uint32_t value, unsigned distance) {
  const unsigned lane = threadIdx.x % 32;
  return sim::exchange(value, lane + distance < 32 ? lane + distance : lane) + defect();
}
inline uint32_t __shfl_xor_sync(uint32_t /*lanes*/, uint32_t value, unsigned bits) {
  return sim::exchange(value, (threadIdx.x % 32) ^ bits) + defect();
}

#define ATOMIC(name, update)                                                                       \
  template <class T> T name(T *address, T value) {                                                 \
    const T old = *address;                                                                        \
    *address = (update);                                                                           \
    return old;                                                                                    \
  }
ATOMIC(atomicAdd, old + value + T(sizeof(T) == 8 ? defect() : 0))
ATOMIC(atomicMin, value < old ? value : old)
ATOMIC(atomicMax, value > old ? value : old)
ATOMIC(atomicAnd, (old & value))
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)

template <class T> T atomicCAS(T *address, T assumed, T value) {
  const T old = *address;
  *address = old == assumed ? value : old;
  return old;
}

// Rounding up, from the exact error of rounding to nearest.
template <class T> T add_up(T a, T b, T lost_already = 0) {
  const T sum = a + b;
  const T b_taken = sum - a;
  const T lost = (a - (sum - b_taken)) + (b - b_taken) + lost_already;
  return lost > 0 ? std::nextafter(sum, T(INFINITY)) : sum;
}
inline float __fadd_ru(float a, float b) {
  return add_up(a, b);
}
inline double __dadd_ru(double a, double b) {
  return add_up(a, b);
}
inline double __fma_ru(double a, double b, double c) {
  return add_up(a * b, c, std::fma(a, b, -(a * b)));
}
inline float __fmaf_rn(float a, float b, float c) {
  sim::operations++;
  return std::fma(a, b, c);
}
inline double __fma_rn(double a, double b, double c) {
  sim::operations += 2;
  return std::fma(a, b, c);
}

inline uint32_t __funnelshift_rc(uint32_t low, uint32_t high, uint32_t shift) {
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> (shift < 32 ? shift : 32));
}

inline uint32_t __umulhi(uint32_t a, uint32_t b) {
  return uint64_t{a} * b >> 32;
}

// What CUDA's math library has beyond C's.
using std::fabs;
inline float rsqrtf(float x) {
  return 1 / std::sqrt(x);
}
inline double rsqrt(double x) {
  return 1 / std::sqrt(x);
}
#define sinpi(x) std::sin(M_PI *(x))
#define cospi(x) std::cos(M_PI *(x))

inline float approximate_reciprocal(float x) {
  return 1 / x;
}
inline float approximate_sqrt(float x) {
  return std::sqrt(x);
}
inline float approximate_exp2(float x) {
  return std::exp2(x);
}
inline float approximate_log2(float x) {
  return std::log2(x);
}
inline float approximate_sine(float x) {
  return std::sin(x);
}

// The simulated card reports compute capability 7.0, so no matrix kernel is ever launched.
inline void mma_bf16(float (&)[4], const uint32_t (&)[4], const uint32_t (&)[2]) {
  abort();
}
