// Some of the dense exam's instructions, executed by the host's own arithmetic and so independent
// of the product's models. The card has no kernels for the others, which are then unsupported.
#include <string_view>
#include <utility>

#include "defect.h"
#include "kernels/sm/instructions/instruction.cuh"

namespace {

template <class T> T flushed(T x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(T(0), x) : x;
}

} // namespace

// The expression sees the operands as a, b and c of type T.
#define SIMULATE(name, form, reach, RESULT, A, B, C, T, expression)                                \
  namespace {                                                                                      \
  struct name##_executor {                                                                         \
    static constexpr bool RESIDUALS = std::string_view(#form) == "FUSED";                          \
    static Word<A> negated(Word<A> x) { return bits_as<Word<A>>(-bits_as<T>(x)); }                 \
    static Word<RESULT> run(Word<A> first, Word<A> second, Word<A> third, uint64_t /*cell*/) {     \
      static const sim::Defect defect(#name);                                                      \
      [[maybe_unused]] const T a = bits_as<T>(first), b = bits_as<T>(second),                      \
                               c = bits_as<T>(third);                                              \
      return bits_as<Word<RESULT>>(expression) ^ defect.flip(first);                               \
    }                                                                                              \
    [[maybe_unused]] static Word<RESULT> update(Word<A> first, Word<A> second, Word<A> third,      \
                                                uint64_t cell) {                                   \
      return std::exchange(*at<Word<RESULT>>(cell), run(first, second, third, cell));              \
    }                                                                                              \
  };                                                                                               \
  }                                                                                                \
  DENSE_KERNEL(name, Instruction<name##_executor, REACH_##reach, RESULT, A, B, C>)

// clang-format off
SIMULATE(sm_int_mad_lo_s32, FUSED, LANE, B32, B32, B32, B32, uint32_t, a * b + c)
SIMULATE(sm_int_mul_lo_s32, PLAIN, LANE, B32, B32, B32, NONE, uint32_t, (a * b))
SIMULATE(sm_int_rem_u32, PLAIN, LANE, B32, B32, B32, NONE, uint32_t, b ? a % b : a)
SIMULATE(sm_int_shfl_bfly_b32, PLAIN, WARP, B32, B32, SHIFT, NONE, uint32_t, __shfl_xor_sync(ALL_LANES, a, b % WARP))
SIMULATE(sm_fp32_fma_rn_ftz, FUSED, LANE, F32, F32, F32, F32, float, flushed(std::fma(flushed(a), flushed(b), flushed(c))))
SIMULATE(sm_fp32_sub_rn, PLAIN, LANE, F32, F32, F32, NONE, float, a - b)
SIMULATE(sm_fp32_setp_gt, PLAIN, LANE, F32, F32, F32, F32, float, a > b ? a : c)
SIMULATE(sm_fp32_div_rn, PLAIN, LANE, F32, F32, F32, NONE, float, a / b)
SIMULATE(sm_fp64_mul_rn, PLAIN, LANE, F64, F64, F64, NONE, double, (a * b))
SIMULATE(sm_fp64_sqrt_rn, PLAIN, LANE, F64, F64, NONE, NONE, double, std::sqrt(a))
SIMULATE(sm_convert_rn_f32_f64, PLAIN, LANE, F32, F64, NONE, NONE, double, static_cast<float>(a))
SIMULATE(sm_convert_rni_f32_f32, PLAIN, LANE, F32, F32, NONE, NONE, float, std::nearbyint(a))
SIMULATE(sm_special_ex2_f32, PLAIN, LANE, F32, F32, NONE, NONE, float, std::exp2(a))
SIMULATE(sm_scatter_atom_add_u32, PLAIN, GLOBAL, B32, B32, B32, NONE, uint32_t, a + b)
// clang-format on
