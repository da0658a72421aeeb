/* Double-precision arithmetic. instruction.h explains the columns. */
#ifndef KERNELS_SM_INSTRUCTIONS_FP64_H
#define KERNELS_SM_INSTRUCTIONS_FP64_H

/* clang-format off */
#define FP64_INSTRUCTIONS(ROW) \
  ROW(sm_fp64, fma_rn, FUSED, "fma.rn.f64", LANE, F64, F64, F64, F64, 70, 68, fma, "DFMA") \
  ROW(sm_fp64, fma_rz, FUSED, "fma.rz.f64", LANE, F64, F64, F64, F64, 70, 27, fma, "DFMA.RZ") \
  ROW(sm_fp64, fma_rm, FUSED, "fma.rm.f64", LANE, F64, F64, F64, F64, 70, 27, fma, "DFMA.RM") \
  ROW(sm_fp64, fma_rp, FUSED, "fma.rp.f64", LANE, F64, F64, F64, F64, 70, 27, fma, "DFMA.RP") \
  ROW(sm_fp64, add_rn, BINARY, "add.rn.f64", LANE, F64, F64, F64, NONE, 70, 20, add, "DADD") \
  ROW(sm_fp64, add_rz, BINARY, "add.rz.f64", LANE, F64, F64, F64, NONE, 70, 15, add, "DADD.RZ") \
  ROW(sm_fp64, add_rm, BINARY, "add.rm.f64", LANE, F64, F64, F64, NONE, 70, 15, add, "DADD.RM") \
  ROW(sm_fp64, add_rp, BINARY, "add.rp.f64", LANE, F64, F64, F64, NONE, 70, 15, add, "DADD.RP") \
  ROW(sm_fp64, mul_rn, BINARY, "mul.rn.f64", LANE, F64, F64, F64, NONE, 70, 20, multiply, "DMUL") \
  ROW(sm_fp64, mul_rz, BINARY, "mul.rz.f64", LANE, F64, F64, F64, NONE, 70, 15, multiply, "DMUL.RZ") \
  ROW(sm_fp64, mul_rm, BINARY, "mul.rm.f64", LANE, F64, F64, F64, NONE, 70, 15, multiply, "DMUL.RM") \
  ROW(sm_fp64, mul_rp, BINARY, "mul.rp.f64", LANE, F64, F64, F64, NONE, 70, 15, multiply, "DMUL.RP") \
  ROW(sm_fp64, min, BINARY, "min.f64", LANE, F64, F64, F64, NONE, 70, 7, minimum, "DSETP") \
  ROW(sm_fp64, max, BINARY, "max.f64", LANE, F64, F64, F64, NONE, 70, 7, maximum, "DSETP") \
  ROW(sm_fp64, setp_lt, CHOICE_F64, "setp.lt.f64", LANE, F64, F64, F64, F64, 70, 8, choose, "DSETP") \
  ROW(sm_fp64, setp_neu, CHOICE_F64, "setp.neu.f64", LANE, F64, F64, F64, F64, 70, 3.5, choose, "DSETP") \
  ROW(sm_fp64, div_rn, BINARY, "div.rn.f64", LANE, F64, F64, F64, NONE, 70, 1, divide, "DFMA") \
  ROW(sm_fp64, rcp_rn, UNARY, "rcp.rn.f64", LANE, F64, F64, NONE, NONE, 70, 1, reciprocal, "MUFU.RCP64H") \
  ROW(sm_fp64, sqrt_rn, UNARY, "sqrt.rn.f64", LANE, F64, F64, NONE, NONE, 70, 1, root, "MUFU.RSQ64H")
/* clang-format on */

#endif
