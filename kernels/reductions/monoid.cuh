// One reduction (thread, warp, block, grid) for every monoid and layout.
#pragma once

#include "kernels/reduce.cuh"
#include "kernels/reductions/monoid.h"
#include "kernels/reductions/monoid_operators.cuh"

namespace {
namespace monoids {

// A layout is known by the type of its marks.
struct full {};
using bitmap = uint8_t;
using sparse = int32_t;
using hypersparse = int64_t;

template <class Mark> DEVICE bool is_present(Mark mark) {
  if constexpr (std::is_signed_v<Mark>) {
    return mark >= 0;
  } else {
    return mark != 0;
  }
}

template <class T> DEVICE uint32_t sum_of_words(const T &value) {
  uint32_t words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
  uint32_t sum = 0;
  UNROLL for (const uint32_t word : words) {
    sum += word;
  }
  return sum;
}

template <size_t BYTES>
using Vector = std::conditional_t<
    BYTES == 16, uint4,
    std::conditional_t<BYTES == 8, uint2, std::conditional_t<BYTES == 4, uint32_t, uint16_t>>>;

// A thread's share of one array of a whole tile, held as the vectors that were loaded.
template <class T, size_t PACK> struct Packs {
  Vector<PACK * sizeof(T)> vectors[MONOID_PACKS];

  DEVICE void load(uint64_t array) {
    const auto *mine = at<Vector<PACK * sizeof(T)>>(array) +
                       uint64_t{blockIdx.x} * MONOID_PACKS * MONOID_THREADS + threadIdx.x;
    UNROLL for (size_t i = 0; i < MONOID_PACKS; i++) {
      vectors[i] = load_past_l1(mine + i * MONOID_THREADS);
    }
  }

  DEVICE T entry(size_t i) const {
    T entries[PACK];
    memcpy(entries, &vectors[i / PACK], sizeof entries);
    return entries[i % PACK];
  }

  DEVICE uint32_t witness() const {
    uint32_t sum = 0;
    UNROLL for (const auto &vector : vectors) {
      sum += sum_of_words(vector);
    }
    return sum;
  }
};

template <class Operator, class Input, class Mark> struct Thread {
  static constexpr bool MARKED = !std::is_same_v<Mark, full>;
  static constexpr size_t PACK = MONOID_PACK(sizeof(Input), sizeof(Mark));
  static constexpr size_t ENTRIES = MONOID_PACKS * PACK;
  using Result = decltype(Operator::identity());

  Result value = Operator::identity();
  uint32_t witness = 0;

  DEVICE void take(Input input, bool present) {
    const Result taken = Operator()(value, static_cast<Result>(input));
    value = present ? taken : value;
  }

  DEVICE void take_whole_tile(const monoid_args &args, const Tap &tap) {
    Packs<Input, PACK> values;
    values.load(args.values);
    if constexpr (MARKED) {
      Packs<Mark, PACK> marks;
      marks.load(args.marks);
      tap(marks);
      tap(values);
      witness = marks.witness();
      UNROLL for (size_t i = 0; i < ENTRIES; i++) {
        take(values.entry(i), is_present(marks.entry(i)));
      }
    } else {
      tap(values);
      UNROLL for (size_t i = 0; i < ENTRIES; i++) {
        take(values.entry(i), true);
      }
    }
    witness += values.witness();
  }

  // Reads one entry, and gives the witness what it would have added as part of a vector.
  template <class T> DEVICE T read(uint64_t array, uint64_t index) {
    const T entry = at<T>(array)[index];
    witness += sum_of_words(entry) << (index % PACK * sizeof(T) % 4 * 8);
    return entry;
  }

  DEVICE void take_ragged_tile(const monoid_args &args) {
    ROLLED for (size_t i = 0; i < ENTRIES; i++) {
      const uint64_t pack = (uint64_t{blockIdx.x} * MONOID_PACKS + i / PACK) * MONOID_THREADS;
      const uint64_t index = (pack + threadIdx.x) * PACK + i % PACK;
      if (index >= args.count) {
        break;
      }
      if constexpr (MARKED) {
        take(read<Input>(args.values, index), is_present(read<Mark>(args.marks, index)));
      } else {
        take(read<Input>(args.values, index), true);
      }
    }
  }
};

// `seen` may be old. A value that would not change an earlier total cannot change a later one, so
// under min or max most blocks have nothing to swap.
template <class Operator, class Result>
DEVICE void swap_in(Result *total, Result value, Bits<Result> seen) {
  for (;;) {
    const Bits<Result> assumed = seen;
    const auto combined = bits_as<Bits<Result>>(Operator()(bits_as<Result>(assumed), value));
    if (combined == assumed) {
      return;
    }
    seen = atomicCAS(reinterpret_cast<Bits<Result> *>(total), assumed, combined);
    if (seen == assumed) {
      return;
    }
  }
}

template <class Operator, class Input, class Mark>
DEVICE void reduce_tile(const monoid_args &args, const Tap &tap) {
  using Me = Thread<Operator, Input, Mark>;
  using Result = typename Me::Result;
  Me me;
  // Asked for now, it arrives with the data.
  const bool swaps = threadIdx.x == 0 && args.combine == COMBINE_SWAP;
  const Bits<Result> seen = swaps ? load_past_l1(at<Bits<Result>>(args.total)) : 0;
  if ((uint64_t{blockIdx.x} + 1) * MONOID_THREADS * Me::ENTRIES <= args.count) {
    me.take_whole_tile(args, tap);
  } else {
    me.take_ragged_tile(args);
  }
  const auto observe = [&](Result &node) {
    tap(node);
    me.witness += sum_of_words(node);
  };
  const Result value =
      block_reduce<MONOID_THREADS>(me.value, Operator(), observe, shared_memory<Result>());
  uint32_t *second_scratch = shared_memory<uint32_t>() + size_t{2} * WARP;
  const uint32_t witness = block_reduce<MONOID_THREADS>(me.witness, Add(), tap, second_scratch);
  if (threadIdx.x == 0) {
    at<monoid_tile>(args.tiles)[blockIdx.x] = {bits_as<Bits<Result>>(value), witness};
    // Nested, since a choice of three becomes a jump table, which the driver uploads apart.
    if (args.combine != COMBINE_PARTIALS) {
      if (swaps) {
        swap_in<Operator>(at<Result>(args.total), value, seen);
      } else {
        Operator::atomic(at<Result>(args.total), value);
      }
      start_next_total(args.total, Operator::identity());
    }
  }
}

// One block combines the partials.
template <class Operator> DEVICE void finish(const monoid_args &args, const Tap &tap) {
  using Result = decltype(Operator::identity());
  Result value = Operator::identity();
  for (uint32_t tile = threadIdx.x; tile < args.tile_count; tile += MONOID_THREADS) {
    const uint64_t partial = at<monoid_tile>(args.tiles)[tile].value;
    value = Operator()(value, bits_as<Result>(static_cast<Bits<Result>>(partial)));
  }
  value = block_reduce<MONOID_THREADS>(value, Operator(), tap, shared_memory<Result>());
  if (threadIdx.x == 0) {
    *at<Result>(args.total) = value;
  }
}

} // namespace monoids
} // namespace

#define MONOID_LAYOUT(op, input, result, layout)                                                   \
  KERNEL(monoid_##op##_##input##_##result##_##layout, monoid_args, MONOID_THREADS,                 \
         monoids::reduce_tile<monoids::op<monoids::result>, monoids::input, monoids::layout>)
#define MONOID_KERNELS(op, input, result)                                                          \
  MONOID_LAYOUT(op, input, result, full)                                                           \
  MONOID_LAYOUT(op, input, result, bitmap)                                                         \
  MONOID_LAYOUT(op, input, result, sparse)                                                         \
  MONOID_LAYOUT(op, input, result, hypersparse)                                                    \
  KERNEL(monoid_##op##_##input##_##result##_finish, monoid_args, MONOID_THREADS,                   \
         monoids::finish<monoids::op<monoids::result>>)
MONOID_TABLE(MONOID_KERNELS)
