// A sum over the words of two cards, of which one lies across a link.
#pragma once

#include "kernels/peer/reduction.h"
#include "kernels/reduce.cuh"

namespace {

DEVICE uint64_t sum_of_tile(const uint32_t *words, uint64_t count) {
  const uint64_t start = uint64_t{blockIdx.x} * PEER_TILE;
  uint64_t sum = 0;
  if (start + PEER_TILE <= count) {
    const uint4 *mine = reinterpret_cast<const uint4 *>(words + start) + threadIdx.x;
    uint4 loaded[PEER_VECTORS]; // all in flight at once, to cover the link's latency
    UNROLL for (size_t i = 0; i < PEER_VECTORS; i++) {
      loaded[i] = load_past_l1(mine + i * PEER_THREADS);
    }
    UNROLL for (const uint4 &vector : loaded) {
      sum += uint64_t{vector.x} + vector.y + vector.z + vector.w;
    }
  } else {
    ROLLED for (uint64_t i = start + threadIdx.x; i < count; i += PEER_THREADS) {
      sum += load_past_l1(words + i);
    }
  }
  return sum;
}

DEVICE void reduce_across(const peer_reduce_args &args, const Tap &tap) {
  uint64_t sum = sum_of_tile(at<uint32_t>(args.remote), args.count) +
                 sum_of_tile(at<uint32_t>(args.own), args.count);
  sum = block_sum<PEER_THREADS>(sum, tap);
  if (threadIdx.x == 0) {
    atomic_add(at<uint64_t>(args.total), sum);
  }
}

} // namespace

KERNEL(peer_reduce, peer_reduce_args, PEER_THREADS, reduce_across)
