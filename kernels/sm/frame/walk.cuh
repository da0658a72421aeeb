// A thread's way through the tiles of the dense exam (dense.h), for any subject (dense.cuh).
#pragma once

#include <type_traits>

#include "kernels/kernel.cuh"
#include "kernels/sm/frame/dense.h"

namespace {

template <class Subject, class = void> constexpr bool IS_STAGED = false;
template <class Subject>
constexpr bool IS_STAGED<Subject, std::enable_if_t<(Subject::STAGED_VECTORS > 0)>> = true;

struct Digest {
  tile_digest tile = {0, 0, 0};
  DEVICE void operator()(uint32_t word) { tile_take(&tile, word); }
};

// The groups take the launch's tiles in turn. `n` counts those of this thread's group.
template <class Subject> class Walk {
public:
  uint32_t digest = 0;
  uint32_t sample = 0;

  // `trace` is this SM's half of the launch's, or null.
  DEVICE Walk(const dense_args &its_args, Subject &subject, uint32_t *its_trace)
      : args(its_args), trace(its_trace) {
    if constexpr (IS_STAGED<Subject>) {
      go_in_stages(subject);
    } else {
      go(0, share_of(group), [&](uint32_t n, Digest &take) { subject.answer(tile_of(n), take); });
    }
  }

private:
  const dense_args &args;
  uint32_t *const trace;
  const uint32_t lane = threadIdx.x % DENSE_LANES;
  const uint32_t group = threadIdx.x / DENSE_LANES;
  const uint32_t groups = blockDim.x / DENSE_LANES;

  DEVICE uint32_t tile_of(uint32_t n) const { return args.first_tile + n * groups + group; }

  // Division by a constant is the quicker.
  DEVICE uint32_t share_of(uint32_t which) const {
    const uint32_t rounded_up = args.tiles + groups - 1 - which;
    return groups == DENSE_GROUPS ? rounded_up / DENSE_GROUPS : rounded_up / (DENSE_GROUPS - 1);
  }

  template <class Answer> DEVICE void go(uint32_t first, uint32_t count, const Answer &answer) {
    // Where they can, neighbouring lanes start at different tiles, and so hold different values.
    uint32_t n = first + (Subject::SAME_IN_EVERY_LANE && lane % WARP < count ? lane % WARP : 0);
    ROLLED for (uint32_t left = count; left > 0; left--) {
      const uint32_t tile = tile_of(n);
      Digest take;
      answer(n, take);
      const uint32_t term = tile_term(take.tile, tile);
      digest += term;
      sample += (__funnelshift_rc(args.tied_tiles, 0, tile) & 1) * term; // 0 from tile 32 on
      if (trace) {
        trace[(tile - args.first_tile) * DENSE_LANES + lane] = term;
      }
      n = Subject::SAME_IN_EVERY_LANE && n + 1 == first + count ? first : n + 1;
    }
  }

  // Working out a tile's operands is a fifth of its instructions. So each lane does that for one
  // tile, and leaves them in shared memory for the rest of its group.
  DEVICE void go_in_stages(const Subject &subject) {
    // An odd size keeps the neighbouring tiles of neighbouring lanes in different banks.
    using Slot = uint4[Subject::STAGED_VECTORS | 1];
    static_assert(DENSE_STAGE_OFFSET + DENSE_GROUPS * sizeof(Slot) <= DENSE_SHARED_BYTES_MIN);
    const uint32_t fitting = (args.shared_bytes - DENSE_STAGE_OFFSET) / DENSE_GROUPS / sizeof(Slot);
    const uint32_t room = fitting < DENSE_LANES ? fitting : uint32_t{DENSE_LANES};
    Slot *slots =
        reinterpret_cast<Slot *>(shared_memory<char>() + DENSE_STAGE_OFFSET) + group * room;
    ROLLED for (uint32_t done = 0; done < share_of(0); done += room) {
      const uint32_t left = share_of(group) - done;
      const uint32_t count = left < room ? left : room;
      if (lane < count) {
        subject.stage(tile_of(done + lane), slots[lane]);
      }
      __syncthreads();
      go(done, count,
         [&](uint32_t n, Digest &take) { subject.answer_staged(slots[n - done], take); });
      __syncthreads();
    }
  }
};

} // namespace
