// The random sequences, which compose.c writes in the terms of this file.
#pragma once

#include "kernels/sm/programs/frame.cuh"

namespace {

// Any word as a value of the format, of moderate size.
template <format FORMAT> DEVICE Number<FORMAT> tamed(uint32_t word) {
  if constexpr (FORMAT == F64) {
    return bits_as<double>(joined((word & 0x803fffffU) | 0x3fc00000U, word * 0x9e3779b1U));
  } else {
    return bits_as<Number<FORMAT>>(FORMAT == F32 || FORMAT == TF32
                                       ? (word & 0x81ffffffU) | 0x3e000000U
                                   : FORMAT == F16X2  ? (word & 0x8fff8fffU) | 0x30003000U
                                   : FORMAT == BF16X2 ? (word & 0x81ff81ffU) | 0x3e003e00U
                                                      : word);
  }
}

// In place of an operand: the result of the move before, or its absolute value.
struct Fed {};
struct FedPositive {};

// A step, its operands, and the variable that its result goes to.
template <step ITS_STEP, class Variable, class A, class B, class C> struct Move {
  static constexpr step STEP = ITS_STEP;
  static constexpr bool EXISTS = Execute<STEP>::EXISTS;
  Variable &variable;
  A a;
  B b;
  C c;
};

template <step STEP, class Variable, class A, class B, class C>
DEVICE Move<STEP, Variable, A, B, C> step_into(Variable &variable, A a, B b, C c) {
  return {variable, a, b, c};
}

template <class Round> class Variables {
  Round &r;
  float scale;

public:
  float floats[3];
  double doubles[2];
  uint32_t integers[2];
  uint32_t halves[1];
  uint32_t brain_halves[1];

  DEVICE explicit Variables(Round &round)
      : r(round), scale(r.scale(-6, 3)), floats{fresh<F32>(0), fresh<F32>(5), fresh<F32>(14)},
        doubles{fresh<F64>(0), fresh<F64>(8)}, integers{r.word(), r.word()},
        halves{fresh<F16X2>(0)}, brain_halves{fresh<BF16X2>(0)} {}

  // The bits of `kind` choose how large and how narrow the value is.
  template <format FORMAT> DEVICE Number<FORMAT> fresh(uint32_t kind) {
    const float its_scale = kind & 8 ? 0x1.6p-30F : scale;
    if constexpr (FORMAT == F32) {
      return r.input(its_scale, kind & 4 ? AS_FP32 : kind & 3 ? AS_BF16 : AS_FP16);
    } else if constexpr (FORMAT == F64) {
      return r.wide_input(its_scale);
    } else {
      return tamed<FORMAT>(r.word() >> (FORMAT == B32 && kind & 32 ? kind & 31 : 0));
    }
  }

  // It differs from x in a random number of the lowest bits, or in none.
  template <class T> DEVICE T nearly(T x) {
    using Bits = Word<sizeof x == 8 ? B64 : B32>;
    constexpr uint32_t mantissa = sizeof x == 8 ? 52 : 23;
    const Bits noise = Bits{r.word()} << (8 * sizeof x - 32) >> (8 * sizeof x - mantissa);
    return bits_as<T>(bits_as<Bits>(x) ^ noise >> r.below(mantissa + 2));
  }

  // A step that the architecture lacks is left out.
  template <class Only> DEVICE void take(const Only &move) { finish(move, start(move, Absent())); }

  // The digest waits until both are taken, so that one instruction follows the other.
  template <class First, class Second> DEVICE void take(const First &first, const Second &second) {
    const auto x = start(first, Absent());
    const auto y = start(second, x);
    finish(first, x);
    finish(second, y);
  }

  // Adds a product to two of the variables.
  template <step STEP> DEVICE void multiply() {
    if constexpr (Execute<STEP>::EXISTS) {
      const uint32_t x = fresh<OPERAND_OF<STEP, 0>>(0);
      const uint32_t y = fresh<OPERAND_OF<STEP, 0>>(0);
      void *ends = RESULT_OF<STEP> == F32 ? static_cast<void *>(floats) : integers;
      uint32_t sums[4] = {};
      memcpy(sums, ends, 2 * sizeof *sums);
      r.template multiply<STEP>(sums, {x, y, y, x}, {y, x});
      memcpy(ends, sums, 2 * sizeof *sums);
    }
  }

private:
  template <class T, class Before> static DEVICE T operand(T given, Before /*before*/) {
    return given;
  }
  template <class Before> static DEVICE Before operand(Fed /*given*/, Before before) {
    return before;
  }
  template <class Before> static DEVICE Before operand(FedPositive /*given*/, Before before) {
    return fabs(before);
  }

  template <class Any, class Before>
  DEVICE auto start([[maybe_unused]] const Any &move, [[maybe_unused]] Before before) {
    if constexpr (Any::EXISTS) {
      return r.template start<Any::STEP>(operand(move.a, before), operand(move.b, before),
                                         operand(move.c, before));
    } else {
      return static_cast<Number<RESULT_OF<Any::STEP>>>(move.variable);
    }
  }

  template <class Any, class Result>
  DEVICE void finish([[maybe_unused]] const Any &move, [[maybe_unused]] Result result) {
    using Variable = std::remove_reference_t<decltype(move.variable)>;
    if constexpr (Any::EXISTS) {
      r.finish(result);
      if constexpr (sizeof result > sizeof(Variable)) {
        move.variable = static_cast<uint32_t>(result >> 32 ^ result);
      } else {
        move.variable = bits_as<Variable>(result);
      }
    }
  }
};

template <uint32_t NUMBER, uint32_t TURN> struct Sequence;

} // namespace

#include "kernels/sequences.cuh" // in the build directory

#define SEQUENCE_KERNELS(number, ...)                                                              \
  PROGRAM_KERNEL(sequence_##number, Sequence<number, 0>)                                           \
  PROGRAM_KERNEL(sequence_##number##_other, Sequence<number, 1>)
