// Where a thread's steps go: every result into its digest, and for a witness into the transcript.
#pragma once

#include "kernels/sm/programs/execute.cuh"
#include "kernels/sm/programs/programs.h"

namespace {

// What a step has in place of an operand that it does not take.
struct Absent {};

// A program is compiled twice, so that the rounds which count carry no code for a transcript.
template <bool TRANSCRIBES> class Ledger {
public:
  // `records` has room for PROGRAM_STEPS_MAX, unless the thread only keeps the others company.
  DEVICE Ledger(step_record *records, bool it_writes) : next(records), writes(it_writes) {}

  template <class Result, class A, class B = Absent, class C = Absent>
  DEVICE void transcribe(step id, Result result, A a, B b = {}, C c = {}) {
    if constexpr (TRANSCRIBES) {
      store_if<0>(writes, next, id, part<0>(a), part<0>(b), part<0>(c), part<0>(result));
      if constexpr (sizeof a == 8 || sizeof c == 8 || sizeof result == 8) { // from the last again
        store_if<16>(writes, next, part<0>(result), part<1>(a), part<1>(b), part<1>(c),
                     part<1>(result));
      }
      next++;
    }
  }

  // One instruction. Without the rotation, the errors of a sum and of a difference could cancel.
  DEVICE void digest(uint32_t word) {
    total = (total << 5 | total >> 27) + word;
    settle(total);
  }
  // A product, since the unit that rotates is the busiest. It is one-to-one in each word.
  DEVICE void digest(uint64_t words) {
    digest(static_cast<uint32_t>(words >> 32) * 0x9e3779b1U + static_cast<uint32_t>(words));
  }

  // A thread adds these up over its rounds.
  DEVICE uint32_t term() {
    const uint32_t mixed = mix32(total);
    transcribe(STEP_term, mixed, total);
    return mixed;
  }

private:
  template <uint32_t UPPER, class T> static DEVICE uint32_t part([[maybe_unused]] T value) {
    if constexpr (sizeof value == 8) {
      return static_cast<uint32_t>(bits_as<uint64_t>(value) >> 32 * UPPER);
    } else if constexpr (sizeof value == 4 && !UPPER) {
      return bits_as<uint32_t>(value);
    } else {
      return 0;
    }
  }

  step_record *next;
  bool writes;
  uint32_t total = 0;
};

} // namespace
