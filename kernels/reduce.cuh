// The warp and block reductions. Together they form a pairwise tree over the threads in order, and
// show each of its nodes once to an observer: a tap, or something that wraps one.
#pragma once

#include "kernels/kernel.cuh"

namespace {

// Floats are added rounding up. The probes' sums are exact, so this changes no right answer, but
// the smallest excess in a positive term survives every later addition instead of being absorbed.
struct Add {
  DEVICE float operator()(float a, float b) const { return __fadd_ru(a, b); }
  DEVICE double operator()(double a, double b) const { return __dadd_ru(a, b); }
  template <class T> DEVICE T operator()(T a, T b) const { return a + b; }
};

template <class T> DEVICE T shuffle_down(T value, unsigned distance) {
  uint32_t words[sizeof(T) / 4];
  memcpy(words, &value, sizeof value);
  UNROLL for (uint32_t &word : words) {
    word = __shfl_down_sync(ALL_LANES, word, distance);
  }
  memcpy(&value, words, sizeof value);
  return value;
}

// Called by a whole warp. Lane 0 gets the result over the first LANES lanes.
template <unsigned LANES = WARP, class T, class Combine, class Observer>
DEVICE T warp_reduce(T value, Combine combine, Observer &&observe) {
  const unsigned lane = threadIdx.x % WARP;
  UNROLL for (unsigned distance = 1; distance < LANES; distance *= 2) {
    value = combine(value, shuffle_down(value, distance));
    if (lane < LANES && lane % (2 * distance) == 0) {
      observe(value);
    }
  }
  return value;
}

// Called by a whole block; thread 0 gets the result. `scratch` is shared memory for one value a
// warp, and must not be written again before another barrier.
template <unsigned THREADS, class T, class Combine, class Observer>
DEVICE T block_reduce(T value, Combine combine, Observer &&observe, T *scratch) {
  constexpr unsigned warps = THREADS / WARP;
  observe(value);
  value = warp_reduce(value, combine, observe);
  if (threadIdx.x % WARP == 0) {
    scratch[threadIdx.x / WARP] = value;
  }
  __syncthreads();
  if (threadIdx.x < WARP) {
    value = warp_reduce<warps>(scratch[threadIdx.x % warps], combine, observe);
  }
  return value;
}

template <unsigned THREADS, class T> DEVICE T block_sum(T value, const Tap &tap) {
  return block_reduce<THREADS>(value, Add(), tap, shared_memory<T>());
}

// Totals that blocks add to lie in a row, one for each launch. A launch gives the next one its
// starting value, which saves a launch of its own for that. Called by one thread of every block.
template <class T> DEVICE void start_next_total(uint64_t total, T identity) {
  if (blockIdx.x == 0 && blockIdx.y == 0) {
    *at<T>(total + sizeof(uint64_t)) = identity;
  }
}

} // namespace
