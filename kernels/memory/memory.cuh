// Kernels that write, check, copy and read device memory.
#pragma once

#include "kernels/memory/memory.h"
#include "kernels/reduce.cuh"

namespace {

DEVICE uint4 pattern_columns(struct pattern pattern) {
  const uint32_t first = 4 * threadIdx.x;
  return {pattern_column(pattern, first), pattern_column(pattern, first + 1),
          pattern_column(pattern, first + 2), pattern_column(pattern, first + 3)};
}

DEVICE uint64_t sum_of(uint4 words) {
  return uint64_t{words.x} + words.y + words.z + words.w;
}

template <class T> DEVICE void fill(const fill_args &args, const Tap &tap) {
  const uint4 columns = pattern_columns(args.pattern);
  UNROLL for (unsigned i = 0; i < FILL_ROWS; i++) {
    const uint64_t row = uint64_t{blockIdx.x} * FILL_ROWS + i;
    const uint64_t first = row * PATTERN_COLUMNS + uint64_t{4} * threadIdx.x;
    const uint32_t base = pattern_row(args.pattern, row);
    T values[4] = {T(base + columns.x), T(base + columns.y), T(base + columns.z),
                   T(base + columns.w)};
    T *target = at<T>(args.data) + first;
    if (first + 4 <= args.count) {
      tap(values);
      uint4 vectors[sizeof(T) / 4];
      memcpy(vectors, values, sizeof values);
      UNROLL for (unsigned v = 0; v < sizeof(T) / 4; v++) {
        store_past_l1(reinterpret_cast<uint4 *>(target) + v, vectors[v]);
      }
    } else {
      UNROLL for (unsigned k = 0; k < 3; k++) {
        if (first + k < args.count) {
          target[k] = values[k];
        }
      }
    }
  }
}

DEVICE void check_word(const check_args &args, uint64_t index, uint32_t found, uint32_t wanted) {
  if (found != wanted) {
    atomicMax(reinterpret_cast<unsigned long long *>(&at<check_report>(args.report)->first_bad),
              ~static_cast<unsigned long long>(index << 32 | found));
  }
}

// The comparison finds where a word is wrong. The sum, which the host knows, shows that all the
// words were looked at, and that this device's idea of the pattern is the right one.
DEVICE void check(const check_args &args, const Tap &tap) {
  const fill_args &filled = args.filled;
  const uint32_t *words = at<uint32_t>(filled.data);
  const uint64_t start = uint64_t{blockIdx.x} * CHECK_TILE;
  uint64_t sum = 0;
  if (start + CHECK_TILE <= filled.count) {
    const uint4 columns = pattern_columns(filled.pattern);
    const uint4 *mine = reinterpret_cast<const uint4 *>(words + start) + threadIdx.x;
    uint4 found[CHECK_ROWS];
    UNROLL for (size_t i = 0; i < CHECK_ROWS; i++) {
      found[i] = load_past_l1(mine + i * FILL_THREADS);
    }
    tap(found);
    UNROLL for (unsigned i = 0; i < CHECK_ROWS; i++) {
      const uint64_t row = start / PATTERN_COLUMNS + i;
      const uint64_t first = row * PATTERN_COLUMNS + uint64_t{4} * threadIdx.x;
      const uint32_t base = pattern_row(filled.pattern, row);
      check_word(args, first, found[i].x, base + columns.x);
      check_word(args, first + 1, found[i].y, base + columns.y);
      check_word(args, first + 2, found[i].z, base + columns.z);
      check_word(args, first + 3, found[i].w, base + columns.w);
      sum += sum_of(found[i]);
    }
  } else {
    for (uint64_t i = start + threadIdx.x; i < filled.count; i += FILL_THREADS) {
      const uint32_t found = load_past_l1(words + i);
      check_word(args, i, found, pattern_element(filled.pattern, i));
      sum += found;
    }
  }
  sum = block_sum<FILL_THREADS>(sum, tap);
  if (threadIdx.x == 0) {
    atomic_add(&at<check_report>(args.report)->sum, sum);
  }
}

DEVICE void copy(const copy_args &args, const Tap &tap) {
  const uint64_t vector = uint64_t{blockIdx.x} * COPY_THREADS + threadIdx.x;
  if (4 * vector + 4 <= args.count) {
    uint4 words = load_past_l1(at<uint4>(args.from) + vector);
    tap(words);
    store_past_l1(at<uint4>(args.to) + vector, words);
  } else {
    ROLLED for (uint64_t i = 4 * vector; i < args.count; i++) {
      at<uint32_t>(args.to)[i] = at<uint32_t>(args.from)[i];
    }
  }
}

DEVICE void read_and_sum(const read_args &args, const Tap &tap) {
  const uint64_t tiles = args.count / READ_TILE;
  uint64_t sum = 0;
  ROLLED for (uint64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const uint4 *mine = at<uint4>(args.words) + tile * (READ_TILE / 4) + threadIdx.x;
    uint4 loaded[READ_VECTORS];
    UNROLL for (size_t i = 0; i < READ_VECTORS; i++) {
      loaded[i] = load_past_l1(mine + i * READ_THREADS);
    }
    tap(loaded);
    UNROLL for (const uint4 &words : loaded) {
      sum += sum_of(words);
    }
  }
  if (blockIdx.x == 0) {
    ROLLED for (uint64_t i = tiles * READ_TILE + threadIdx.x; i < args.count; i += READ_THREADS) {
      sum += load_past_l1(at<uint32_t>(args.words) + i);
    }
  }
  sum = block_sum<READ_THREADS>(sum, tap);
  if (threadIdx.x == 0) {
    atomic_add(at<uint64_t>(args.total), sum);
    start_next_total<uint64_t>(args.total, 0);
  }
}

} // namespace

KERNEL(fill_words, fill_args, FILL_THREADS, fill<uint32_t>)
KERNEL(fill_floats, fill_args, FILL_THREADS, fill<float>)
KERNEL(fill_doubles, fill_args, FILL_THREADS, fill<double>)
KERNEL(check_words, check_args, FILL_THREADS, check)
KERNEL(copy_words, copy_args, COPY_THREADS, copy)
KERNEL(send_back, copy_args, COPY_THREADS, copy) // the runner's own, for outputs
KERNEL(read_words, read_args, READ_THREADS, read_and_sum)
