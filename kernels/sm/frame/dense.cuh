// The frame of the dense exam (dense.h). What it examines is a subject:
//
//   static constexpr uint32_t WORDS;           results of a lane in a tile
//   static constexpr bool SAME_IN_EVERY_LANE;  or else only in the same lane of every warp
//   Subject(const dense_args &)                called by the whole block, once the table is there
//   void answer(uint32_t tile, Take &take)     calls take(word) WORDS times
//
// Unless its lanes are all the same, the four warps of a group call answer() together on one tile,
// and may meet at barriers of their own.
//
// A subject whose lanes are all the same may split answer() in two, and then has a number over 0 in
//
//   static constexpr uint32_t STAGED_VECTORS;
//   void stage(uint32_t tile, uint4 *slot)           writes the tile's operands, as so many vectors
//   void answer_staged(const uint4 *slot, Take &)    in any lane of the group
#pragma once

#include "kernels/reduce.cuh"
#include "kernels/sm/frame/walk.cuh"

namespace {

template <class T> DEVICE T *dense_table() {
  return reinterpret_cast<T *>(shared_memory<char>() + DENSE_TABLE_OFFSET);
}

struct Transcribe {
  uint32_t *words;
  bool writes; // not in a thread that only keeps the others company
  size_t count = 0;
  DEVICE void operator()(uint32_t word) {
    if (writes) {
      words[count] = word;
    }
    count++;
  }
};

// Group 0 writes out a tile's results: for the sample one copy, otherwise those of each lane. A
// subject whose lanes are all the same does so by spell(tile, first, stride, words), which answers
// every `stride`th question in a rolled loop.
template <class Subject>
DEVICE void spell_out(Subject &subject, uint32_t tile, bool sample, uint32_t *words) {
  const uint32_t me = threadIdx.x;
  if constexpr (Subject::SAME_IN_EVERY_LANE) {
    subject.spell(tile, sample ? me : 0, sample ? DENSE_LANES : 1,
                  words + (sample ? tile : me) * Subject::WORDS);
  } else {
    Transcribe take = {words + (sample ? tile * WARP + me % WARP : me) * Subject::WORDS,
                       !sample || me < WARP};
    subject.answer(tile, take);
  }
}

struct DenseScratch {
  uint32_t odd_lane;
  uint32_t digests[SCREEN_THREADS];
  uint32_t samples[SCREEN_THREADS];
};
static_assert(sizeof(DenseScratch) <= DENSE_TABLE_OFFSET, "the table would overwrite it");

// The loops are rolled: code that runs once takes longer to fetch than to execute.
DEVICE void report_dense(const dense_args &args, uint32_t digest, uint32_t sample, uint32_t sm,
                         uint64_t start) {
  DenseScratch &scratch = *shared_memory<DenseScratch>();
  const uint32_t me = threadIdx.x;
  scratch.digests[me] = digest;
  scratch.samples[me] = sample;
  __syncthreads();
  const uint32_t peer = scratch.digests[me ^ WARP];
  if (digest != peer && peer == scratch.digests[me ^ 2 * WARP]) {
    atomicMin(&scratch.odd_lane, scheduler_id() * WARP + me % WARP);
  }
  __syncthreads();
  if (me >= WARP) {
    return;
  }
  uint64_t total = 0;
  uint32_t samples = 0;
  ROLLED for (uint32_t thread = me; thread < blockDim.x; thread += WARP) {
    total += screen_term(scratch.digests[thread], thread);
    samples += sample_term(scratch.samples[thread], me);
  }
  ROLLED for (uint32_t distance = 1; distance < WARP; distance *= 2) {
    total += shuffle_down(total, distance);
    samples += shuffle_down(samples, distance);
  }
  if (me == 0) {
    at<sm_report>(args.reports)[blockIdx.x] = {
        total + mix64(samples), sm_cycles() - start, sm, sm_id(), scratch.odd_lane, samples};
  }
}

// A thread's loads are all in flight together.
DEVICE void fetch_table(const dense_args &args) {
  constexpr uint32_t EACH = (DENSE_TABLE_BYTES_MAX / sizeof(uint4) - 1) / DENSE_THREADS_MIN + 1;
  const uint32_t count = args.table_bytes / sizeof(uint4);
  uint4 vectors[EACH] = {};
  UNROLL for (uint32_t i = 0; i < EACH; i++) {
    if (const uint32_t index = i * blockDim.x + threadIdx.x; index < count) {
      vectors[i] = load_past_l1(at<uint4>(args.table) + index);
    }
  }
  UNROLL for (uint32_t i = 0; i < EACH; i++) {
    if (const uint32_t index = i * blockDim.x + threadIdx.x; index < count) {
      dense_table<uint4>()[index] = vectors[i];
    }
  }
}

template <class Subject> DEVICE void dense(const dense_args &args, const Tap & /*tap*/) {
  admit_next_launch();
  const uint32_t sm = sm_id();
  const uint64_t start = sm_cycles();
  fetch_table(args);
  shared_memory<DenseScratch>()->odd_lane = NO_LANE;
  __syncthreads();
  // A block may start while the launch before still runs on other SMs, in the same scratch memory.
  if (args.has_scratch) {
    await_earlier_launch();
  }
  Subject subject(args);

  const bool watched = sm == args.watched[0] || sm == args.watched[1];
  const uint32_t half = sm == args.watched[1];
  // First, so that these writes cross the link while the tiles are worked through.
  const bool of_sample = args.sample != 0;
  const uint32_t first = of_sample ? blockIdx.x : args.first_tile;
  const uint32_t end = of_sample ? args.sample_tiles : first + (watched && args.transcript);
  uint32_t *words =
      of_sample ? at<uint32_t>(args.sample)
                : at<uint32_t>(args.transcript) + size_t{half} * DENSE_LANES * Subject::WORDS;
  ROLLED for (uint32_t tile = first; tile < end && threadIdx.x < DENSE_LANES; tile += gridDim.x) {
    spell_out(subject, tile, of_sample, words);
    __threadfence_system(); // a host that sees the block's report may read these
  }

  uint32_t *trace = watched && args.trace
                        ? at<uint32_t>(args.trace) + size_t{half} * args.tiles * DENSE_LANES
                        : nullptr;
  const Walk<Subject> walk(args, subject, trace);
  // A block that ended before that launch would free its SM for a second block of this one, in
  // place of a slower SM.
  await_earlier_launch();
  report_dense(args, walk.digest, walk.sample, sm, start);
}

} // namespace

#define DENSE_KERNEL(name, ...) KERNEL(name, dense_args, SCREEN_THREADS, dense<__VA_ARGS__>)
