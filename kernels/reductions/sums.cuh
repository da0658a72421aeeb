// Three classic reductions, each combining its blocks in a different way.
#pragma once

#include "kernels/reduce.cuh"
#include "kernels/reductions/sums.h"

namespace {

// Tests a shared-memory tree on purpose, so it does not use block_reduce.
DEVICE void tree_and_atomic(const atomic_args &args, const Tap &tap) {
  uint64_t *tree = shared_memory<uint64_t>();
  uint64_t sum = 0;
  for (uint64_t i = uint64_t{blockIdx.x} * ATOMIC_THREADS + threadIdx.x; i < args.count;
       i += uint64_t{gridDim.x} * ATOMIC_THREADS) {
    sum += at<uint32_t>(args.words)[i % ATOMIC_WORDS];
    tap(sum);
  }
  tree[threadIdx.x] = sum;
  for (unsigned half = ATOMIC_THREADS / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      sum += tree[threadIdx.x + half];
      tap(sum);
      tree[threadIdx.x] = sum;
    }
  }
  if (threadIdx.x == 0) {
    atomic_add(at<uint64_t>(args.total), sum);
  }
}

DEVICE void sum_tile(const shuffle_args &args, const Tap &tap) {
  const Add add;
  const float4 *mine =
      at<float4>(args.floats) + uint64_t{blockIdx.x} * (SHUFFLE_TILE / 4) + threadIdx.x;
  float4 loaded[SHUFFLE_VECTORS];
  UNROLL for (size_t i = 0; i < SHUFFLE_VECTORS; i++) {
    loaded[i] = load_past_l1(mine + i * SHUFFLE_THREADS);
  }
  tap(loaded);
  float sum = 0;
  UNROLL for (const float4 &four : loaded) {
    sum = add(sum, add(add(four.x, four.y), add(four.z, four.w)));
  }
  sum = block_sum<SHUFFLE_THREADS>(sum, tap);
  if (threadIdx.x == 0 && blockIdx.x >= args.partial_count) {
    atomicAdd(at<double>(args.total), double{sum});
  } else if (threadIdx.x == 0) {
    // A NaN from the input must not pass for a partial that is still to come.
    const auto bits = bits_as<uint32_t>(sum);
    at<volatile uint32_t>(args.partials)[blockIdx.x] = bits == UINT32_MAX ? bits >> 1 : bits;
  }
}

// The second pass shares the launch and waits for each partial, which saves the gap between two
// launches. It has too few blocks to fill the device, so the first pass always has room to finish.
DEVICE void sum_partials_and_tail(const shuffle_args &args, uint64_t tiles, const Tap &tap) {
  const Add add;
  const uint64_t me = (blockIdx.x - tiles) * SHUFFLE_THREADS + threadIdx.x;
  const uint64_t threads = (gridDim.x - tiles) * SHUFFLE_THREADS;
  double sum = 0;
  ROLLED for (uint64_t i = tiles * SHUFFLE_TILE + me; i < args.count; i += threads) {
    sum = add(sum, double{at<float>(args.floats)[i]});
  }
  ROLLED for (uint64_t tile = me; tile < args.partial_count; tile += threads) {
    uint32_t bits = UINT32_MAX;
    while (bits == UINT32_MAX) {
      bits = poll(at<uint32_t>(args.partials) + tile);
    }
    at<uint32_t>(args.partials)[tile] = UINT32_MAX;
    tap(bits);
    sum = add(sum, double{bits_as<float>(bits)});
  }
  sum = warp_reduce(sum, add, tap);
  if (threadIdx.x % WARP == 0) {
    atomicAdd(at<double>(args.total), sum);
  }
}

DEVICE void two_passes(const shuffle_args &args, const Tap &tap) {
  const uint64_t tiles = args.count / SHUFFLE_TILE;
  if (threadIdx.x == 0) {
    start_next_total(args.total, 0.0);
  }
  if (blockIdx.x < tiles) {
    sum_tile(args, tap);
  } else {
    sum_partials_and_tail(args, tiles, tap);
  }
}

DEVICE void dot_product(const dot_args &args, const Tap &tap) {
  const uint64_t tiles = args.count / DOT_TILE;
  double sum = 0;
  ROLLED for (uint64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    double2 loaded[DOT_VECTORS][2];
    UNROLL for (size_t i = 0; i < DOT_VECTORS; i++) {
      const uint64_t vector = tile * (DOT_TILE / 2) + i * DOT_THREADS + threadIdx.x;
      loaded[i][0] = load_past_l1(at<double2>(args.a) + vector);
      loaded[i][1] = load_past_l1(at<double2>(args.b) + vector);
    }
    tap(loaded);
    UNROLL for (const auto &pair : loaded) {
      sum = __fma_ru(pair[0].y, pair[1].y, __fma_ru(pair[0].x, pair[1].x, sum));
    }
  }
  if (blockIdx.x == 0) {
    ROLLED for (uint64_t i = tiles * DOT_TILE + threadIdx.x; i < args.count; i += DOT_THREADS) {
      sum = __fma_ru(at<double>(args.a)[i], at<double>(args.b)[i], sum);
    }
  }
  sum = block_sum<DOT_THREADS>(sum, tap);
  if (threadIdx.x == 0) {
    at<double>(args.partials)[blockIdx.x] = sum;
    atomicAdd(at<double>(args.total), sum);
    start_next_total(args.total, 0.0);
  }
}

} // namespace

KERNEL(sum_atomic, atomic_args, ATOMIC_THREADS, tree_and_atomic)
KERNEL(sum_shuffle, shuffle_args, SHUFFLE_THREADS, two_passes)
KERNEL(dot, dot_args, DOT_THREADS, dot_product)
