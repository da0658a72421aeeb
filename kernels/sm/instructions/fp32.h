/* Single-precision arithmetic. instruction.h explains the columns. */
#ifndef KERNELS_SM_INSTRUCTIONS_FP32_H
#define KERNELS_SM_INSTRUCTIONS_FP32_H

/* clang-format off */
#define FP32_INSTRUCTIONS(ROW) \
  ROW(sm_fp32, fma_rn, FUSED, "fma.rn.f32", LANE, F32, F32, F32, F32, 70, 122, fma, "FFMA") \
  ROW(sm_fp32, fma_rz, FUSED, "fma.rz.f32", LANE, F32, F32, F32, F32, 70, 48, fma, "FFMA.RZ") \
  ROW(sm_fp32, fma_rm, FUSED, "fma.rm.f32", LANE, F32, F32, F32, F32, 70, 48, fma, "FFMA.RM") \
  ROW(sm_fp32, fma_rp, FUSED, "fma.rp.f32", LANE, F32, F32, F32, F32, 70, 48, fma, "FFMA.RP") \
  ROW(sm_fp32, fma_rn_ftz, FUSED, "fma.rn.ftz.f32", LANE, F32, F32, F32, F32, 70, 34, fma, "FFMA.FTZ") \
  ROW(sm_fp32, fma_rn_sat, TERNARY, "fma.rn.sat.f32", LANE, F32, F32, F32, F32, 70, 34, fma, "FFMA.SAT") \
  ROW(sm_fp32, add_rn, BINARY, "add.rn.f32", LANE, F32, F32, F32, NONE, 70, 82, add, "FADD") \
  ROW(sm_fp32, add_rz, BINARY, "add.rz.f32", LANE, F32, F32, F32, NONE, 70, 48, add, "FADD.RZ") \
  ROW(sm_fp32, add_rm, BINARY, "add.rm.f32", LANE, F32, F32, F32, NONE, 70, 48, add, "FADD.RM") \
  ROW(sm_fp32, add_rp, BINARY, "add.rp.f32", LANE, F32, F32, F32, NONE, 70, 48, add, "FADD.RP") \
  ROW(sm_fp32, add_rn_ftz, BINARY, "add.rn.ftz.f32", LANE, F32, F32, F32, NONE, 70, 41, add, "FADD.FTZ") \
  ROW(sm_fp32, add_rn_sat, BINARY, "add.rn.sat.f32", LANE, F32, F32, F32, NONE, 70, 34, add, "FADD.SAT") \
  ROW(sm_fp32, mul_rn, BINARY, "mul.rn.f32", LANE, F32, F32, F32, NONE, 70, 82, multiply, "FMUL") \
  ROW(sm_fp32, mul_rz, BINARY, "mul.rz.f32", LANE, F32, F32, F32, NONE, 70, 48, multiply, "FMUL.RZ") \
  ROW(sm_fp32, mul_rm, BINARY, "mul.rm.f32", LANE, F32, F32, F32, NONE, 70, 48, multiply, "FMUL.RM") \
  ROW(sm_fp32, mul_rp, BINARY, "mul.rp.f32", LANE, F32, F32, F32, NONE, 70, 48, multiply, "FMUL.RP") \
  ROW(sm_fp32, mul_rn_ftz, BINARY, "mul.rn.ftz.f32", LANE, F32, F32, F32, NONE, 70, 41, multiply, "FMUL.FTZ") \
  ROW(sm_fp32, mul_rn_sat, BINARY, "mul.rn.sat.f32", LANE, F32, F32, F32, NONE, 70, 34, multiply, "FMUL.SAT") \
  ROW(sm_fp32, sub_rn, BINARY, "sub.rn.f32", LANE, F32, F32, F32, NONE, 70, 10, subtract, "FADD") \
  ROW(sm_fp32, min, BINARY, "min.f32", LANE, F32, F32, F32, NONE, 70, 20, minimum, "FMNMX") \
  ROW(sm_fp32, max, BINARY, "max.f32", LANE, F32, F32, F32, NONE, 70, 20, maximum, "FMNMX") \
  ROW(sm_fp32, max_ftz, BINARY, "max.ftz.f32", LANE, F32, F32, F32, NONE, 70, 7, maximum, "FMNMX.FTZ") \
  ROW(sm_fp32, min_nan, BINARY, "min.NaN.f32", LANE, F32, F32, F32, NONE, 80, 7, minimum, "FMNMX.NAN") \
  ROW(sm_fp32, setp_lt, CHOICE_F32, "setp.lt.f32", LANE, F32, F32, F32, F32, 70, 10, choose, "FSETP") \
  ROW(sm_fp32, setp_ge, CHOICE_F32, "setp.ge.f32", LANE, F32, F32, F32, F32, 70, 7, choose, "FSETP") \
  ROW(sm_fp32, setp_gt, CHOICE_F32, "setp.gt.f32", LANE, F32, F32, F32, F32, 70, 7, choose, "FSETP") \
  ROW(sm_fp32, setp_eq, CHOICE_F32, "setp.eq.f32", LANE, F32, F32, F32, F32, 70, 5, choose, "FSETP") \
  ROW(sm_fp32, setp_leu_ftz, CHOICE_F32, "setp.leu.ftz.f32", LANE, F32, F32, F32, F32, 70, 5, choose, "FSETP") \
  ROW(sm_fp32, div_rn, BINARY, "div.rn.f32", LANE, F32, F32, F32, NONE, 70, 1, divide, "FCHK") \
  ROW(sm_fp32, rcp_rn, UNARY, "rcp.rn.f32", LANE, F32, F32, NONE, NONE, 70, 3, reciprocal, "MUFU.RCP") \
  ROW(sm_fp32, sqrt_rn, UNARY, "sqrt.rn.f32", LANE, F32, F32, NONE, NONE, 70, 1, root, "MUFU.RSQ")
/* clang-format on */

#endif
