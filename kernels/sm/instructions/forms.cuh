// Turns a row of these tables (see instruction.h) into a kernel.
//
// A form is the PTX around the row's instruction: %0 is the result, %1 to %3 are the operands, and
// %4 is the address of a cell of memory.
#pragma once

#include <string_view>

#include "kernels/sm/instructions/instruction.cuh"

// clang-format off
#define FORM_UNARY(ptx) ptx " %0, %1;"
#define FORM_BINARY(ptx) ptx " %0, %1, %2;"
#define FORM_TERNARY(ptx) ptx " %0, %1, %2, %3;"
#define FORM_FUSED FORM_TERNARY // with residuals: see instruction.h

// Registers of 16 bits, in the low end of a word.
#define HALVES(body) "{ .reg .b16 d, a, upper; " body " }"
#define NARROWED(name, operand) "mov.b32 {" name ", upper}, " operand "; "
#define WIDENED "cvt.u32.u16 %0, d;"
#define FORM_TO_HALF(ptx) HALVES(ptx " d, %1; " WIDENED)
#define FORM_PAIR_TO_HALF(ptx) HALVES(ptx " d, %1, %2; " WIDENED)
#define FORM_FROM_HALF(ptx) HALVES(NARROWED("a", "%1") ptx " %0, a;")
#define FORM_HALF_UNARY(ptx) HALVES(NARROWED("a", "%1") ptx " d, a; " WIDENED)

// The bits under the mantissa of a tf32 are not specified.
#define FORM_TO_TF32(ptx) "{ .reg .b32 d; " ptx " d, %1; and.b32 %0, d, 0xffffe000; }"

// A comparison chooses between the first and the third operand.
#define CHOICE(ptx, type) "{ .reg .pred p; " ptx " p, %1, %2; selp." type " %0, %1, %3, p; }"
#define FORM_CHOICE_B32(ptx) CHOICE(ptx, "b32")
#define FORM_CHOICE_B64(ptx) CHOICE(ptx, "b64")
#define FORM_CHOICE_F32(ptx) CHOICE(ptx, "f32")
#define FORM_CHOICE_F64(ptx) CHOICE(ptx, "f64")

// The instruction takes the carry of the one before, and the result is both their words.
#define CARRIED(first, ptx, operands) \
  "{ .reg .b32 low, high; " first "; " ptx " high, " operands "; mov.b64 %0, {low, high}; }"
#define FORM_AFTER_ADD(ptx) CARRIED("add.cc.u32 low, %1, %2", ptx, "%3, %2")
#define FORM_AFTER_SUB(ptx) CARRIED("sub.cc.u32 low, %1, %2", ptx, "%3, %2")
#define FORM_AFTER_MAD(ptx) CARRIED("mad.lo.cc.u32 low, %1, %2, %3", ptx, "%1, %2, %3")

#define FORM_BITWISE_CHOICE(ptx) ptx " %0, %1, %2, %3, 0xca;"
#define FORM_INSERT(ptx) "{ .reg .b32 length; shr.u32 length, %2, 27; " ptx " %0, %1, %2, %3, length; }"
#define FORM_OF_SUM(ptx) "{ .reg .b32 sum; add.s32 sum, %1, %2; " ptx " %0, sum, %3; }"

#define FORM_SHUFFLE(ptx) ptx " %0, %1, %2, 31, -1;"
#define FORM_SHUFFLE_UP(ptx) ptx " %0, %1, %2, 0, -1;"
#define FORM_ACROSS(ptx) ptx " %0, %1, -1;"
// The lanes share a table's values, which an exclusive or of them would cancel.
#define FORM_ACROSS_SUMS(ptx) "{ .reg .b32 sum; add.s32 sum, %1, %2; " ptx " %0, sum, -1; }"
#define FORM_BALLOT(ptx) "{ .reg .pred p; setp.lt.u32 p, %1, %2; " ptx " %0, p, -1; }"
#define VOTE(ptx, relation) \
  "{ .reg .pred p; setp." relation ".u32 p, %1, %2; " ptx " p, p, -1; selp.b32 %0, %3, %1, p; }"
#define FORM_ANY_DIFFER(ptx) VOTE(ptx, "ne")
#define FORM_ALL_EQUAL(ptx) VOTE(ptx, "eq")

// The cell gets the first operand, and the result is what the instruction leaves in it. An atomic
// also returns the old value, and any error in that is added in.
#define IN_CELL(space, type, body) \
  "{ .reg ." type " old, now; st.volatile." space "." type " [%4], %1; " body \
  " ld.volatile." space "." type " now, [%4]; xor." type " old, old, %1; xor." type " %0, now, old; }"
// Only the atomic, for a caller that fills and reads the cell itself. It gives the old value.
#define ON_CELL(space, type, body) "{ .reg ." type " old, now; " body " mov." type " %0, old; }"
// It compares with the cell's own value if the third operand is odd, and otherwise with the second.
#define SWAP(ptx) \
  ".reg .pred odd; and.b32 now, %3, 1; setp.ne.b32 odd, now, 0; " \
  "selp.b32 now, %1, %2, odd; " ptx " old, [%4], now, %3;"
#define ATOMIC_GLOBAL_B32(WAY, ptx) WAY("global", "b32", ptx " old, [%4], %2;")
#define ATOMIC_GLOBAL_B64(WAY, ptx) WAY("global", "b64", ptx " old, [%4], %2;")
#define ATOMIC_GLOBAL_SWAP(WAY, ptx) WAY("global", "b32", SWAP(ptx))
#define ATOMIC_GLOBAL_REDUCE(WAY, ptx) WAY("global", "b32", ptx " [%4], %2; mov.b32 old, %1;")
#define FORM_GLOBAL_B32(ptx) ATOMIC_GLOBAL_B32(IN_CELL, ptx)
#define FORM_GLOBAL_B64(ptx) ATOMIC_GLOBAL_B64(IN_CELL, ptx)
#define FORM_GLOBAL_SWAP(ptx) ATOMIC_GLOBAL_SWAP(IN_CELL, ptx)
#define FORM_GLOBAL_REDUCE(ptx) ATOMIC_GLOBAL_REDUCE(IN_CELL, ptx)
#define FORM_SHARED_B32(ptx) IN_CELL("shared", "b32", ptx " old, [%4], %2;")
#define FORM_SHARED_SWAP(ptx) IN_CELL("shared", "b32", SWAP(ptx))
// clang-format on

namespace {

// Except for bf16, the compiler makes this a modifier of the next instruction's operand.
template <format FORMAT> DEVICE Word<FORMAT> negation(Word<FORMAT> x) {
  if constexpr (FORMAT == F64) {
    asm("neg.f64 %0, %0;" : "+l"(x));
  } else if constexpr (FORMAT == F32) {
    asm("neg.f32 %0, %0;" : "+r"(x));
  } else if constexpr (FORMAT == F16X2) {
    asm("neg.f16x2 %0, %0;" : "+r"(x));
  } else if constexpr (FORMAT == BF16X2) {
    x ^= 0x80008000U;
  } else {
    x = -x;
  }
  return x;
}

} // namespace

#define ASSEMBLED(function, text, clobbered, result, a, b, c)                                      \
  static DEVICE Word<result> function(Word<a> first, Word<b> second, Word<c> third,                \
                                      uint64_t cell) {                                             \
    Word<result> answer;                                                                           \
    asm volatile(text                                                                              \
                 : "=" REGISTER_##result(answer)                                                   \
                 : REGISTER_##a(first), REGISTER_##b(second), REGISTER_##c(third), "l"(cell)       \
                 : clobbered);                                                                     \
    return answer;                                                                                 \
  }

// The member functions that execute a row. Only an atomic in global memory has the second.
#define INSTRUCTION_RUN(form, ptx, ...) ASSEMBLED(run, FORM_##form(ptx), , __VA_ARGS__)
#define UPDATE_GLOBAL(form, ptx, ...)                                                              \
  ASSEMBLED(update, ATOMIC_##form(ON_CELL, ptx), "memory", __VA_ARGS__)
#define UPDATE_SHARED(...)
#define UPDATE_WARP(...)
#define UPDATE_LANE(...)

#define INSTRUCTION_KERNEL(probe, id, form, ptx, reach, result, a, b, c, since, thousands, ...)    \
  SINCE_##since(namespace {                                                                        \
    struct probe##_##id##_executor {                                                               \
      static constexpr bool RESIDUALS = std::string_view(#form) == "FUSED";                        \
      template <class T> static DEVICE T negated(T x) { return negation<result>(x); }              \
      UPDATE_##reach(form, ptx, result, a, b, c) INSTRUCTION_RUN(form, ptx, result, a, b, c)       \
    };                                                                                             \
  } DENSE_KERNEL(probe##_##id, Instruction<probe##_##id##_executor, REACH_##reach, result, a, b,   \
                                           c, UNROLLED_QUESTIONS(thousands)>))
