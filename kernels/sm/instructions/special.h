/* Approximations, which the host checks against an error bound. instruction.h explains the
 * columns. */
#ifndef KERNELS_SM_INSTRUCTIONS_SPECIAL_H
#define KERNELS_SM_INSTRUCTIONS_SPECIAL_H

/* clang-format off */
#define SPECIAL_INSTRUCTIONS(ROW) \
  ROW(sm_special, ex2_ftz_f32, UNARY, "ex2.approx.ftz.f32", LANE, F32, F32, NONE, NONE, 70, 82, near_exp2, "MUFU.EX2") \
  ROW(sm_special, ex2_f32, UNARY, "ex2.approx.f32", LANE, F32, F32, NONE, NONE, 70, 5, near_exp2, "MUFU.EX2") \
  ROW(sm_special, lg2_ftz_f32, UNARY, "lg2.approx.ftz.f32", LANE, F32, F32, NONE, NONE, 70, 17, near_log2, "MUFU.LG2") \
  ROW(sm_special, lg2_f32, UNARY, "lg2.approx.f32", LANE, F32, F32, NONE, NONE, 70, 3, near_log2, "MUFU.LG2") \
  ROW(sm_special, rcp_ftz_f32, UNARY, "rcp.approx.ftz.f32", LANE, F32, F32, NONE, NONE, 70, 17, near_reciprocal, "MUFU.RCP") \
  ROW(sm_special, sqrt_ftz_f32, UNARY, "sqrt.approx.ftz.f32", LANE, F32, F32, NONE, NONE, 70, 17, near_root, "MUFU.SQRT") \
  ROW(sm_special, rsqrt_ftz_f32, UNARY, "rsqrt.approx.ftz.f32", LANE, F32, F32, NONE, NONE, 70, 17, near_reciprocal_root, "MUFU.RSQ") \
  ROW(sm_special, rsqrt_f32, UNARY, "rsqrt.approx.f32", LANE, F32, F32, NONE, NONE, 70, 3, near_reciprocal_root, "MUFU.RSQ") \
  ROW(sm_special, sin_ftz_f32, UNARY, "sin.approx.ftz.f32", LANE, F32, F32, NONE, NONE, 70, 17, near_sine, "MUFU.SIN") \
  ROW(sm_special, cos_ftz_f32, UNARY, "cos.approx.ftz.f32", LANE, F32, F32, NONE, NONE, 70, 17, near_cosine, "MUFU.COS") \
  ROW(sm_special, tanh_f32, UNARY, "tanh.approx.f32", LANE, F32, F32, NONE, NONE, 75, 17, near_tanh, "MUFU.TANH") \
  ROW(sm_special, ex2_f16x2, UNARY, "ex2.approx.f16x2", LANE, F16X2, F16X2, NONE, NONE, 75, 2, near_exp2, "MUFU.EX2.F16") \
  ROW(sm_special, tanh_f16x2, UNARY, "tanh.approx.f16x2", LANE, F16X2, F16X2, NONE, NONE, 75, 2, near_tanh, "MUFU.TANH.F16") \
  ROW(sm_special, ex2_ftz_bf16x2, UNARY, "ex2.approx.ftz.bf16x2", LANE, BF16X2, BF16X2, NONE, NONE, 90, 2, near_exp2, "MUFU.EX2.BF16") \
  ROW(sm_special, tanh_bf16x2, UNARY, "tanh.approx.bf16x2", LANE, BF16X2, BF16X2, NONE, NONE, 90, 2, near_tanh, "MUFU.TANH.BF16")
/* clang-format on */

#endif
