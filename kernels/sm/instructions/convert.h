/* Conversions. instruction.h explains the columns. */
#ifndef KERNELS_SM_INSTRUCTIONS_CONVERT_H
#define KERNELS_SM_INSTRUCTIONS_CONVERT_H

/* clang-format off */
#define CONVERT_INSTRUCTIONS(ROW) \
  ROW(sm_convert, rn_bf16x2_f32, BINARY, "cvt.rn.bf16x2.f32", LANE, BF16X2, F32, F32, NONE, 80, 17, convert, "F2FP.BF16") \
  ROW(sm_convert, rn_f16x2_f32, BINARY, "cvt.rn.f16x2.f32", LANE, F16X2, F32, F32, NONE, 80, 14, convert, "F2FP.F16") \
  ROW(sm_convert, rz_bf16x2_f32, BINARY, "cvt.rz.bf16x2.f32", LANE, BF16X2, F32, F32, NONE, 80, 5, convert, "F2FP.BF16") \
  ROW(sm_convert, rn_relu_f16x2_f32, BINARY, "cvt.rn.relu.f16x2.f32", LANE, F16X2, F32, F32, NONE, 80, 5, convert, "F2FP.RELU") \
  ROW(sm_convert, rn_e4m3x2_f32, PAIR_TO_HALF, "cvt.rn.satfinite.e4m3x2.f32", LANE, E4M3X2, F32, F32, NONE, 89, 10, convert, "F2FP.SATFINITE.E4M3") \
  ROW(sm_convert, rn_e5m2x2_f32, PAIR_TO_HALF, "cvt.rn.satfinite.e5m2x2.f32", LANE, E5M2X2, F32, F32, NONE, 89, 10, convert, "F2FP.SATFINITE.E5M2") \
  ROW(sm_convert, rn_e4m3x2_f16x2, TO_HALF, "cvt.rn.satfinite.e4m3x2.f16x2", LANE, E4M3X2, F16X2, NONE, NONE, 89, 8, convert, "F2FP.SATFINITE.E4M3") \
  ROW(sm_convert, rn_e5m2x2_f16x2, TO_HALF, "cvt.rn.satfinite.e5m2x2.f16x2", LANE, E5M2X2, F16X2, NONE, NONE, 89, 8, convert, "F2FP.SATFINITE.E5M2") \
  ROW(sm_convert, rn_f16x2_e4m3x2, FROM_HALF, "cvt.rn.f16x2.e4m3x2", LANE, F16X2, E4M3X2, NONE, NONE, 89, 5, convert, "F2FP.F16.E4M3") \
  ROW(sm_convert, rn_f16x2_e5m2x2, FROM_HALF, "cvt.rn.f16x2.e5m2x2", LANE, F16X2, E5M2X2, NONE, NONE, 89, 5, convert, "F2FP.F16.E5M2") \
  ROW(sm_convert, rn_f16_f32, TO_HALF, "cvt.rn.f16.f32", LANE, F16, F32, NONE, NONE, 70, 7, convert, "F2F.F16/F2FP.F16") \
  ROW(sm_convert, rz_f16_f32, TO_HALF, "cvt.rz.f16.f32", LANE, F16, F32, NONE, NONE, 70, 3.5, convert, "F2F.F16/F2FP.F16") \
  ROW(sm_convert, rn_bf16_f32, TO_HALF, "cvt.rn.bf16.f32", LANE, BF16, F32, NONE, NONE, 80, 8, convert, "F2F.BF16/F2FP.BF16") \
  ROW(sm_convert, f32_f16, FROM_HALF, "cvt.f32.f16", LANE, F32, F16, NONE, NONE, 70, 7, convert, "HADD2.F32") \
  ROW(sm_convert, f32_bf16, FROM_HALF, "cvt.f32.bf16", LANE, F32, BF16, NONE, NONE, 80, 5, convert, "IMAD/SHF/PRMT") \
  ROW(sm_convert, rna_tf32_f32, TO_TF32, "cvt.rna.tf32.f32", LANE, TF32, F32, NONE, NONE, 80, 7, convert, "FSETP") \
  ROW(sm_convert, rn_tf32_f32, TO_TF32, "cvt.rn.tf32.f32", LANE, TF32, F32, NONE, NONE, 90, 7, convert, "F2FP.TF32") \
  ROW(sm_convert, f64_f32, UNARY, "cvt.f64.f32", LANE, F64, F32, NONE, NONE, 70, 8, convert, "F2F.F64.F32") \
  ROW(sm_convert, rn_f32_f64, UNARY, "cvt.rn.f32.f64", LANE, F32, F64, NONE, NONE, 70, 7, convert, "F2F.F32.F64") \
  ROW(sm_convert, rz_f32_f64, UNARY, "cvt.rz.f32.f64", LANE, F32, F64, NONE, NONE, 70, 3.5, convert, "F2F.F32.F64.RZ") \
  ROW(sm_convert, rn_f16_f64, TO_HALF, "cvt.rn.f16.f64", LANE, F16, F64, NONE, NONE, 70, 8, convert, "F2F.F16.F64") \
  ROW(sm_convert, f64_f16, FROM_HALF, "cvt.f64.f16", LANE, F64, F16, NONE, NONE, 70, 2, convert, "F2F.F64") \
  ROW(sm_convert, rn_bf16_f64, TO_HALF, "cvt.rn.bf16.f64", LANE, BF16, F64, NONE, NONE, 90, 3.5, convert, "F2F.BF16.F64") \
  ROW(sm_convert, rn_bf16_f16, HALF_UNARY, "cvt.rn.bf16.f16", LANE, BF16, F16, NONE, NONE, 90, 2, convert, "F2F.BF16") \
  ROW(sm_convert, rn_f16_bf16, HALF_UNARY, "cvt.rn.f16.bf16", LANE, F16, BF16, NONE, NONE, 90, 2, convert, "F2F.F16") \
  ROW(sm_convert, rn_f32_u64, UNARY, "cvt.rn.f32.u64", LANE, F32, B64, NONE, NONE, 70, 3.5, from_integer, "I2F.U64") \
  ROW(sm_convert, rn_f32_s32, UNARY, "cvt.rn.f32.s32", LANE, F32, B32, NONE, NONE, 70, 7, from_integer, "I2F/I2FP") \
  ROW(sm_convert, rn_f32_u32, UNARY, "cvt.rn.f32.u32", LANE, F32, B32, NONE, NONE, 70, 7, from_integer, "I2F/I2FP") \
  ROW(sm_convert, rp_f32_u32, UNARY, "cvt.rp.f32.u32", LANE, F32, B32, NONE, NONE, 70, 3.5, from_integer, "I2F.U32.RP") \
  ROW(sm_convert, rn_f32_s64, UNARY, "cvt.rn.f32.s64", LANE, F32, B64, NONE, NONE, 70, 3.5, from_integer, "I2F.S64") \
  ROW(sm_convert, rn_f64_s32, UNARY, "cvt.rn.f64.s32", LANE, F64, B32, NONE, NONE, 70, 5, from_integer, "I2F.F64") \
  ROW(sm_convert, rn_f64_s64, UNARY, "cvt.rn.f64.s64", LANE, F64, B64, NONE, NONE, 70, 3.5, from_integer, "I2F.F64.S64") \
  ROW(sm_convert, rn_f16_s32, TO_HALF, "cvt.rn.f16.s32", LANE, F16, B32, NONE, NONE, 70, 2, from_integer, "I2F.F16") \
  ROW(sm_convert, rzi_s32_f32, UNARY, "cvt.rzi.s32.f32", LANE, B32, F32, NONE, NONE, 70, 7, to_integer, "F2I.TRUNC") \
  ROW(sm_convert, rni_s32_f32, UNARY, "cvt.rni.s32.f32", LANE, B32, F32, NONE, NONE, 70, 7, to_integer, "F2I") \
  ROW(sm_convert, rmi_s32_f32, UNARY, "cvt.rmi.s32.f32", LANE, B32, F32, NONE, NONE, 70, 3.5, to_integer, "F2I.FLOOR") \
  ROW(sm_convert, rzi_ftz_u32_f32, UNARY, "cvt.rzi.ftz.u32.f32", LANE, B32, F32, NONE, NONE, 70, 8, to_integer, "F2I.FTZ.U32") \
  ROW(sm_convert, rzi_s64_f32, UNARY, "cvt.rzi.s64.f32", LANE, B64, F32, NONE, NONE, 70, 8, to_integer, "F2I.S64") \
  ROW(sm_convert, rzi_s32_f64, UNARY, "cvt.rzi.s32.f64", LANE, B32, F64, NONE, NONE, 70, 8, to_integer, "F2I.F64") \
  ROW(sm_convert, rni_s64_f64, UNARY, "cvt.rni.s64.f64", LANE, B64, F64, NONE, NONE, 70, 8, to_integer, "F2I.S64.F64") \
  ROW(sm_convert, rzi_u64_f64, UNARY, "cvt.rzi.u64.f64", LANE, B64, F64, NONE, NONE, 70, 8, to_integer, "F2I.U64.F64") \
  ROW(sm_convert, rni_s8_f32, UNARY, "cvt.rni.sat.s8.f32", LANE, B32, F32, NONE, NONE, 70, 8, to_byte, "F2I.S8/F2IP.S8") \
  ROW(sm_convert, rni_s32_f16, FROM_HALF, "cvt.rni.s32.f16", LANE, B32, F16, NONE, NONE, 70, 2, to_integer, "F2I.F16") \
  ROW(sm_convert, pack_sat_s8_s32_b32, TERNARY, "cvt.pack.sat.s8.s32.b32", LANE, B32, B32, B32, B32, 75, 5, pack_bytes, "I2IP") \
  ROW(sm_convert, rni_f32_f32, UNARY, "cvt.rni.f32.f32", LANE, F32, F32, NONE, NONE, 70, 8, to_whole, "FRND") \
  ROW(sm_convert, rzi_f32_f32, UNARY, "cvt.rzi.f32.f32", LANE, F32, F32, NONE, NONE, 70, 8, to_whole, "FRND.TRUNC") \
  ROW(sm_convert, rmi_f32_f32, UNARY, "cvt.rmi.f32.f32", LANE, F32, F32, NONE, NONE, 70, 8, to_whole, "FRND.FLOOR") \
  ROW(sm_convert, rpi_f32_f32, UNARY, "cvt.rpi.f32.f32", LANE, F32, F32, NONE, NONE, 70, 8, to_whole, "FRND.CEIL") \
  ROW(sm_convert, rzi_f64_f64, UNARY, "cvt.rzi.f64.f64", LANE, F64, F64, NONE, NONE, 70, 8, to_whole, "FRND.F64.TRUNC") \
  ROW(sm_convert, rmi_f64_f64, UNARY, "cvt.rmi.f64.f64", LANE, F64, F64, NONE, NONE, 70, 8, to_whole, "FRND.F64.FLOOR") \
  ROW(sm_convert, rpi_f64_f64, UNARY, "cvt.rpi.f64.f64", LANE, F64, F64, NONE, NONE, 70, 8, to_whole, "FRND.F64.CEIL") \
  ROW(sm_convert, rni_f64_f64, UNARY, "cvt.rni.f64.f64", LANE, F64, F64, NONE, NONE, 70, 8, to_whole, "FRND.F64")
/* clang-format on */

#endif
