// The programs, with the few instructions that the host's own arithmetic can stand in for. A
// sequence is composed of whatever instructions there are, so the simulated one is not a card's.
#include "defect.h"
#include "kernels/sm/programs/execute.cuh"

namespace {

template <class T> T flawed(T result, uint64_t flip) {
  return bits_as<T>(static_cast<Word<sizeof(T) == 8 ? B64 : B32>>(
      bits_as<Word<sizeof(T) == 8 ? B64 : B32>>(result) ^ flip));
}

template <class T> uint32_t whole(T x) {
  return std::isnan(x) ? 0 : static_cast<int32_t>(std::fmin(std::fmax(x, -0x1p31), 0x1p31 - 1));
}

template <step STEP> const sim::Defect &defect_of() {
  static const sim::Defect defect{std::string("programs ") + SIGNATURES[STEP].name};
  return defect;
}

// The expression sees the operands as x, y and z.
#define SIMULATE(name, ...)                                                                        \
  EXPRESSION(                                                                                      \
      Assembly, STEP_##name,                                                                       \
      flawed<Number<RESULT_OF<STEP_##name>>>(__VA_ARGS__, defect_of<STEP_##name>().flip(a)))

SIMULATE(sm_int_mad_hi_u32, __umulhi(x, y) + z)
SIMULATE(sm_int_mad_wide_u32, uint64_t{x} * y + z)
SIMULATE(sm_int_mul_wide_s32, int64_t{static_cast<int32_t>(x)} * static_cast<int32_t>(y))
SIMULATE(sm_int_add_s64, x + y)
SIMULATE(sm_int_div_u32, x / y)
SIMULATE(sm_int_min_s32, static_cast<int32_t>(x) < static_cast<int32_t>(y) ? x : y)
SIMULATE(sm_int_setp_lt_s32, static_cast<int32_t>(x) < static_cast<int32_t>(y) ? x : z)
SIMULATE(sm_int_shl_b32, x << y)
SIMULATE(sm_int_shr_u32, x >> y)
SIMULATE(sm_int_and_b32, (x & y))
SIMULATE(sm_convert_rn_f32_s32, static_cast<int32_t>(x))
SIMULATE(sm_convert_rn_f32_u32, x)
SIMULATE(sm_convert_rn_f64_s32, static_cast<int32_t>(x))
SIMULATE(sm_convert_rn_f32_f64, x)
SIMULATE(sm_convert_f64_f32, x)
SIMULATE(sm_convert_rni_s32_f32, whole(std::nearbyint(x)))
SIMULATE(sm_convert_rzi_s32_f32, whole(x))
SIMULATE(sm_convert_rzi_s32_f64, whole(x))
SIMULATE(sm_special_ex2_ftz_f32, std::exp2(x))
SIMULATE(sm_special_rcp_ftz_f32, 1 / x)
SIMULATE(sm_special_rsqrt_ftz_f32, 1 / std::sqrt(x))

} // namespace

// These compose their sequences from the instructions above.
#include "kernels/sm/programs/jobs.cuh"
#include "kernels/sm/programs/sequence.cuh"

SEQUENCE_KERNELS(1, )
