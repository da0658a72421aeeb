// The subject of the dense exam for one instruction that takes up to three operands.
#pragma once

#include <stddef.h>

#include "kernels/sm/instructions/instruction.h"
#include "kernels/sm/instructions/operands.cuh"

namespace {

// Execute::run(a, b, c, cell) executes the instruction. If Execute::RESIDUALS is set,
// Execute::negated(result) gives a residual's addend. In global memory, Execute::update is the
// atomic alone, and gives the cell's old value. The code holds UNROLLED questions.
template <class Execute, reach REACH, format RESULT, format A, format B, format C,
          uint32_t UNROLLED = TILE_QUESTIONS>
class Instruction {
  // The formats of the tables.
  static constexpr bool WIDE = A >= B64 || C >= B64;
  static constexpr uint32_t SCRAMBLED = SCRAMBLED_OPERAND(REACH, B, C);
  static constexpr format SECOND = SCRAMBLED == 0 ? A : B; // NOLINT(bugprone-branch-clone)
  static constexpr format THIRD = SCRAMBLED == 1 ? B : C;  // NOLINT(bugprone-branch-clone)

  struct Operands {
    Word<A> a[TILE_SIDE];
    Word<SECOND> b[TILE_SIDE];
    Word<THIRD> c[TILE_SIDE];
  };

public:
  static constexpr uint32_t WORDS = TILE_QUESTIONS * sizeof(Word<RESULT>) / 4;
  static constexpr bool SAME_IN_EVERY_LANE = REACH != REACH_WARP;
  static constexpr uint32_t STAGED_VECTORS =
      REACH == REACH_LANE && UNROLLED == TILE_QUESTIONS
          ? (THIRD == NONE ? offsetof(Operands, c) : sizeof(Operands)) / sizeof(uint4)
          : 0;

  static_assert(!Execute::RESIDUALS || UNROLLED % (3 * TILE_SIDE) == 0, "see is_residual()");

  DEVICE explicit Instruction(const dense_args &args) : seed(args.seed) {
    if constexpr (REACH == REACH_GLOBAL) {
      cells = args.memory + uint64_t{blockIdx.x} * CELL_BYTES_PER_SM +
              threadIdx.x * sizeof(Word<RESULT>);
    } else if constexpr (REACH == REACH_SHARED) {
      cells = shared_address(dense_table<char>()) + OPERAND_TABLE_BYTES +
              threadIdx.x * sizeof(Word<RESULT>);
    }
  }

  template <class Take> DEVICE void answer(uint32_t tile, Take &take) const {
    ask_all(take, load(tile));
  }

  DEVICE void stage(uint32_t tile, uint4 *slot) const {
    const Operands operands = load(tile);
    uint4 vectors[STAGED_VECTORS];
    memcpy(vectors, &operands, sizeof vectors);
    UNROLL for (uint32_t i = 0; i < STAGED_VECTORS; i++) {
      slot[i] = vectors[i];
    }
  }

  template <class Take> DEVICE void answer_staged(const uint4 *slot, Take &take) const {
    uint4 vectors[STAGED_VECTORS];
    UNROLL for (uint32_t i = 0; i < STAGED_VECTORS; i++) {
      vectors[i] = slot[i];
    }
    Operands operands = {};
    memcpy(&operands, vectors, sizeof vectors);
    ask_all(take, operands);
  }

  DEVICE void spell(uint32_t tile, uint32_t first, uint32_t stride, uint32_t *words) const {
    const Values<A, WIDE> a(seed, tile, 0, 0);
    const Values<SECOND, WIDE> b(seed, tile, 0, 1);
    const Values<THIRD, WIDE> c(seed, tile, 0, 2);
    ROLLED for (uint32_t question = first; question < TILE_QUESTIONS; question += stride) {
      const bool residual = Execute::RESIDUALS && is_residual(question);
      const Word<RESULT> result = ask(residual ? question - TILE_SIDE : question, a, b, c);
      reinterpret_cast<Word<RESULT> *>(words)[question] =
          residual ? ask_residual(question, a, b, result) : result;
    }
  }

private:
  DEVICE Operands load(uint32_t tile) const {
    const uint32_t lane = SAME_IN_EVERY_LANE ? 0 : threadIdx.x % WARP;
    Operands operands = {};
    Values<A, WIDE>(seed, tile, lane, 0).load(operands.a);
    Values<SECOND, WIDE>(seed, tile, lane, 1).load(operands.b);
    if constexpr (THIRD != NONE) {
      Values<THIRD, WIDE>(seed, tile, lane, 2).load(operands.c);
    }
    return operands;
  }

  template <class Take> DEVICE void ask_all(Take &take, Operands operands) const {
    auto &[a, b, c] = operands;
    ROLLED for (uint32_t done = 0; done < TILE_QUESTIONS; done += UNROLLED) {
      if constexpr (REACH == REACH_GLOBAL) {
        ask_by_rows(take, a, b, c);
      } else {
        ask_in_turn(take, a, b, c);
      }
      advance<UNROLLED>(b, 1);
      advance<UNROLLED>(c, 2);
    }
  }

  DEVICE uint64_t cell_of(uint32_t question) const {
    constexpr uint32_t count = REACH == REACH_GLOBAL ? uint32_t{TILE_SIDE} : uint32_t{SHARED_CELLS};
    return cells + sizeof(Word<RESULT>) * SCREEN_THREADS * (question % count);
  }

  template <auto EXECUTE = Execute::run, class As, class Bs, class Cs>
  DEVICE Word<RESULT> ask(uint32_t question, const As &as, const Bs &bs, const Cs &cs) const {
    const Word<A> a = as[question_value(question, 0)];
    const Word<SECOND> b = bs[question_value(question, 1)];
    if constexpr (SCRAMBLED == 0) {
      return EXECUTE(a ^ b, 0, 0, cell_of(question));
    } else if constexpr (SCRAMBLED == 1) {
      return EXECUTE(a, b ^ cs[question_value(question, 2)], 0, cell_of(question));
    } else {
      return EXECUTE(a, b, cs[question_value(question, 2)], cell_of(question));
    }
  }

  template <class Take, class As, class Bs, class Cs>
  DEVICE void ask_in_turn(Take &take, const As &a, const Bs &b, const Cs &c) const {
    Word<RESULT> row[TILE_SIDE] = {};
    UNROLL for (uint32_t question = 0; question < UNROLLED; question++) {
      Word<RESULT> &result = row[question % TILE_SIDE];
      result = Execute::RESIDUALS && is_residual(question) ? ask_residual(question, a, b, result)
                                                           : ask(question, a, b, c);
      take_words(take, result);
    }
  }

  // The same results as from Execute::run. Accesses to one cell wait for each other, which halves
  // their rate unless those to the row's other cells come between them.
  template <class Take, class As, class Bs, class Cs>
  DEVICE void ask_by_rows(Take &take, const As &a, const Bs &b, const Cs &c) const {
    UNROLL for (uint32_t first = 0; first < UNROLLED; first += TILE_SIDE) {
      Word<RESULT> row[TILE_SIDE];
      UNROLL for (uint32_t i = 0; i < TILE_SIDE; i++) {
        *at<volatile Word<RESULT>>(cell_of(i)) = a[i];
      }
      UNROLL for (uint32_t i = 0; i < TILE_SIDE; i++) {
        row[i] = a[i] ^ ask<Execute::update>(first + i, a, b, c);
      }
      UNROLL for (uint32_t i = 0; i < TILE_SIDE; i++) {
        take_words(take, row[i] ^ *at<volatile Word<RESULT>>(cell_of(i)));
      }
    }
  }

  template <class As, class Bs>
  static DEVICE Word<RESULT> ask_residual(uint32_t question, const As &as, const Bs &bs,
                                          Word<RESULT> earlier) {
    if constexpr (Execute::RESIDUALS) {
      return Execute::run(as[question_value(question - TILE_SIDE, 0)],
                          bs[question_value(question - TILE_SIDE, 1)], Execute::negated(earlier),
                          0);
    }
    return earlier;
  }

  uint64_t seed;
  uint64_t cells = 0;
};

} // namespace
