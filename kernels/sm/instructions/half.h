/* Arithmetic on fp16 and bf16, mostly in packed pairs. instruction.h explains the columns. */
#ifndef KERNELS_SM_INSTRUCTIONS_HALF_H
#define KERNELS_SM_INSTRUCTIONS_HALF_H

/* clang-format off */
#define HALF_INSTRUCTIONS(ROW) \
  ROW(sm_half, fma_rn_f16x2, FUSED, "fma.rn.f16x2", LANE, F16X2, F16X2, F16X2, F16X2, 70, 160, fma, "HFMA2") \
  ROW(sm_half, add_rn_f16x2, BINARY, "add.rn.f16x2", LANE, F16X2, F16X2, F16X2, NONE, 70, 31, add, "HADD2/HFMA2") \
  ROW(sm_half, mul_rn_f16x2, BINARY, "mul.rn.f16x2", LANE, F16X2, F16X2, F16X2, NONE, 70, 31, multiply, "HMUL2/HFMA2") \
  ROW(sm_half, sub_rn_f16x2, BINARY, "sub.rn.f16x2", LANE, F16X2, F16X2, F16X2, NONE, 70, 4.5, subtract, "HADD2/HFMA2") \
  ROW(sm_half, fma_rn_ftz_f16x2, FUSED, "fma.rn.ftz.f16x2", LANE, F16X2, F16X2, F16X2, F16X2, 70, 4.5, fma, "HFMA2") \
  ROW(sm_half, fma_rn_sat_f16x2, TERNARY, "fma.rn.sat.f16x2", LANE, F16X2, F16X2, F16X2, F16X2, 70, 4.5, fma, "HFMA2") \
  ROW(sm_half, fma_rn_relu_f16x2, TERNARY, "fma.rn.relu.f16x2", LANE, F16X2, F16X2, F16X2, F16X2, 80, 4.5, fma, "HFMA2") \
  ROW(sm_half, min_f16x2, BINARY, "min.f16x2", LANE, F16X2, F16X2, F16X2, NONE, 80, 27, minimum, "HMNMX2") \
  ROW(sm_half, max_f16x2, BINARY, "max.f16x2", LANE, F16X2, F16X2, F16X2, NONE, 80, 27, maximum, "HMNMX2") \
  ROW(sm_half, max_nan_f16x2, BINARY, "max.NaN.f16x2", LANE, F16X2, F16X2, F16X2, NONE, 80, 4.5, maximum, "HMNMX2.NAN") \
  ROW(sm_half, set_lt_u32_f16x2, BINARY, "set.lt.u32.f16x2", LANE, B16X2, F16X2, F16X2, NONE, 70, 4.5, mask, "HSET2") \
  ROW(sm_half, fma_rn_bf16x2, FUSED, "fma.rn.bf16x2", LANE, BF16X2, BF16X2, BF16X2, BF16X2, 80, 192, fma, "HFMA2") \
  ROW(sm_half, add_rn_bf16x2, BINARY, "add.rn.bf16x2", LANE, BF16X2, BF16X2, BF16X2, NONE, 90, 31, add, "HADD2/HFMA2") \
  ROW(sm_half, mul_rn_bf16x2, BINARY, "mul.rn.bf16x2", LANE, BF16X2, BF16X2, BF16X2, NONE, 90, 31, multiply, "HMUL2/HFMA2") \
  ROW(sm_half, fma_rn_relu_bf16x2, TERNARY, "fma.rn.relu.bf16x2", LANE, BF16X2, BF16X2, BF16X2, BF16X2, 80, 4.5, fma, "HFMA2") \
  ROW(sm_half, min_bf16x2, BINARY, "min.bf16x2", LANE, BF16X2, BF16X2, BF16X2, NONE, 80, 27, minimum, "HMNMX2.BF16_V2") \
  ROW(sm_half, max_bf16x2, BINARY, "max.bf16x2", LANE, BF16X2, BF16X2, BF16X2, NONE, 80, 27, maximum, "HMNMX2.BF16_V2") \
  ROW(sm_half, set_gt_u32_bf16x2, BINARY, "set.gt.u32.bf16x2", LANE, B16X2, BF16X2, BF16X2, NONE, 90, 4.5, mask, "HSET2.BF16_V2")
/* clang-format on */

#endif
