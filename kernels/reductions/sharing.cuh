// Three ways for blocks to share the tiles of one array.
#pragma once

#include "kernels/reduce.cuh"
#include "kernels/reductions/sharing.h"

namespace {

// Thread 0 gets the sum of tiles first, first + stride, ... before `end`.
DEVICE uint64_t sum_tiles(const sharing_args &args, uint64_t first, uint64_t end, uint64_t stride,
                          const Tap &tap) {
  uint64_t sum = 0;
  for (uint64_t tile = first; tile < end; tile += stride) {
    const uint64_t i = tile * SHARING_TILE + threadIdx.x;
    if (i < args.count) {
      sum += at<uint32_t>(args.words)[i];
      tap(sum);
    }
  }
  return block_sum<SHARING_THREADS>(sum, tap);
}

DEVICE uint64_t sum_share(const sharing_args &args, uint64_t shares, uint64_t share,
                          const Tap &tap) {
  const uint64_t tiles = sharing_tiles(args.count);
  return sum_tiles(args, share_start(tiles, shares, share), share_start(tiles, shares, share + 1),
                   1, tap);
}

template <bool STRIDED> DEVICE void share_evenly(const sharing_args &args, const Tap &tap) {
  const uint64_t sum = STRIDED
                           ? sum_tiles(args, blockIdx.x, sharing_tiles(args.count), gridDim.x, tap)
                           : sum_share(args, gridDim.x, blockIdx.x, tap);
  if (threadIdx.x == 0) {
    at<uint64_t>(args.sums)[blockIdx.x] = sum;
  }
}

DEVICE void reset_queue(const sharing_args &args, const Tap & /*tap*/) {
  if (threadIdx.x == 0) {
    *at<uint32_t>(args.counter) = 0;
  }
}

DEVICE void drain_queue(const sharing_args &args, const Tap &tap) {
  uint64_t *ticket = shared_memory<uint64_t>() + WARP; // past the reduction's scratch
  for (;;) {
    if (threadIdx.x == 0) {
      *ticket = atomicAdd(at<uint32_t>(args.counter), 1U);
    }
    __syncthreads();
    const uint64_t tile = *ticket;
    if (tile >= sharing_tiles(args.count)) {
      return; // the whole block leaves together
    }
    const uint64_t sum = sum_tiles(args, tile, tile + 1, 1, tap);
    if (threadIdx.x == 0) {
      at<uint64_t>(args.sums)[tile] = sum;
      atomicAdd(at<uint32_t>(args.takings) + tile, 1U);
    }
  }
}

// Sound only in a cooperative launch, where every block is resident.
DEVICE void meet(uint32_t *arrivals, uint32_t round) {
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrivals, 1U);
    while (poll(arrivals) < (round + 1) * gridDim.x) {
    }
    __threadfence();
  }
  __syncthreads();
}

DEVICE void exchange_in_rounds(const sharing_args &args, const Tap &tap) {
  const uint64_t blocks = gridDim.x;
  uint64_t *sums = at<uint64_t>(args.sums);
  for (uint32_t round = 0; round < BARRIER_ROUNDS; round++) {
    uint64_t inherited = 0;
    if (threadIdx.x == 0 && round > 0) {
      const uint32_t partner = barrier_partner(blockIdx.x, gridDim.x, round);
      inherited = load_past_l1(sums + (round - 1) * blocks + partner);
      tap(inherited);
    }
    const uint64_t share = round * blocks + blockIdx.x;
    const uint64_t sum = sum_share(args, BARRIER_ROUNDS * blocks, share, tap);
    if (threadIdx.x == 0) {
      sums[share] = fold(inherited, sum);
    }
    meet(at<uint32_t>(args.counter), round);
  }
}

} // namespace

KERNEL(share_ranges, sharing_args, SHARING_THREADS, share_evenly<false>)
KERNEL(share_strided, sharing_args, SHARING_THREADS, share_evenly<true>)
KERNEL(queue_reset, sharing_args, SHARING_THREADS, reset_queue)
KERNEL(queue_drain, sharing_args, SHARING_THREADS, drain_queue)
KERNEL(grid_barrier, sharing_args, SHARING_THREADS, exchange_in_rounds)
