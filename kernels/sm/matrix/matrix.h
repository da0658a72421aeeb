/* The matrix instructions of the dense exam: d = a * b + c, with each lane holding a fragment of
 * each. A tile's 12 values of an operand make several fragments, and the questions are
 * all pairs of a and b.
 *
 * Counted in words of one or more elements, and with g = lane / 4 and t = lane % 4, a lane holds
 *   a[i]: row g + 8 * (i % 2), word t + 4 * (i / 2)
 *   b[i]: column g, word t + 4 * i
 *   c and d, element e: row g + 8 * (e / 2), column 2 * t + e % 2
 * A warp's part of a wgmma is the same, for two fragments of b side by side.
 *
 *   ROW(probe, id, form, name, ptx, a, b, c, words of a, of b, of c, since, thousands, opcode)
 *
 * The columns are as in instruction.h; `name` is the variant's. */
#ifndef KERNELS_SM_MATRIX_MATRIX_H
#define KERNELS_SM_MATRIX_MATRIX_H

#include "kernels/sm/instructions/operands.h"

/* How many fragments of this format and size a tile has, within the room in a thread's registers.
 */
#define MATRIX_AS(a, a_words) ((a_words) == 4 ? 3 : (a) == F64 && (a_words) == 2 ? 2 : 4)
#define MATRIX_BS 6

/* Loading a tile takes longer than its few mma do. So the widest go over it again, with the values
 * of a moved on by one place each round. Not fp8: where that is emulated, the registers run out. */
#define MMA_ROUNDS(a, a_words) ((a_words) == 4 && (a) != E4M3X4 && (a) != E5M2X4 ? 4 : 1)

EVERYWHERE uint32_t matrix_addend(uint32_t a, uint32_t b, uint32_t c_words) {
  return (a + b) % (TILE_SIDE / c_words);
}

/* clang-format off */
#define MMA_INSTRUCTIONS(ROW) \
  ROW(sm_tensor, bf16, 4_2_4, "bf16", "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", BF16X2, BF16X2, F32, 4, 2, 4, 80, 68, "HMMA.16816.F32.BF16") \
  ROW(sm_tensor, fp16, 4_2_4, "fp16", "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", F16X2, F16X2, F32, 4, 2, 4, 80, 17, "HMMA.16816.F32") \
  ROW(sm_tensor, fp16_k8, 2_1_4, "fp16 k8", "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", F16X2, F16X2, F32, 2, 1, 4, 75, 3.5, "HMMA.1688.F32") \
  ROW(sm_tensor, fp16_sums, 4_2_2, "fp16 into fp16", "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16", F16X2, F16X2, F16X2, 4, 2, 2, 80, 17, "HMMA.16816.F16") \
  ROW(sm_tensor, fp16_k4, 2_2_8, "fp16 k4", "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32", F16X2, F16X2, F32, 2, 2, 8, 70, 0.3, "CALL/FFMA") \
  ROW(sm_tensor, tf32, 4_2_4, "tf32", "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", TF32, TF32, F32, 4, 2, 4, 80, 17, "HMMA.1688.F32.TF32") \
  ROW(sm_tensor, int8, 4_2_4, "int8", "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", B8X4, B8X4, B32, 4, 2, 4, 80, 8, "IMMA.16832.S8.S8") \
  ROW(sm_tensor, uint8, 1_1_2, "uint8", "mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32", B8X4, B8X4, B32, 1, 1, 2, 75, 3.5, "IMMA.8816.U8.U8") \
  ROW(sm_tensor, fp8, 4_2_4, "fp8", "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32", E4M3X4, E4M3X4, F32, 4, 2, 4, 89, 5, "HMMA") \
  ROW(sm_tensor, e5m2, 4_2_4, "fp8 e5m2", "mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32", E5M2X4, E5M2X4, F32, 4, 2, 4, 89, 5, "HMMA") \
  ROW(sm_tensor, fp64, 1_1_2, "fp64", "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", F64, F64, F64, 1, 1, 2, 80, 7, "DMMA") \
  ROW(sm_tensor, fp64_m16, 2_1_4, "fp64 m16", "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64", F64, F64, F64, 2, 1, 4, 90, 1.5, "DMMA")

/* A form says where a is, and which immediate operands the type takes. */
#define WGMMA_INSTRUCTIONS(ROW) \
  ROW(sm_wgmma, bf16, SHARED_HALF, "bf16", "wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16", BF16X2, BF16X2, F32, 4, 2, 4, 90, 5, "HGMMA.64x16x16.F32.BF16") \
  ROW(sm_wgmma, bf16_held, HELD_HALF, "bf16 from registers", "wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16", BF16X2, BF16X2, F32, 4, 2, 4, 90, 5, "HGMMA.64x16x16.F32.BF16") \
  ROW(sm_wgmma, bf16_transposed, HELD_TRANSPOSED, "bf16 transposed", "wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16", BF16X2, BF16X2, F32, 4, 2, 4, 90, 2, "HGMMA.64x16x16.F32.BF16") \
  ROW(sm_wgmma, fp16, SHARED_HALF, "fp16", "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16", F16X2, F16X2, F32, 4, 2, 4, 90, 3.5, "HGMMA.64x16x16.F32") \
  ROW(sm_wgmma, fp16_held, HELD_HALF, "fp16 from registers", "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16", F16X2, F16X2, F32, 4, 2, 4, 90, 3.5, "HGMMA.64x16x16.F32") \
  ROW(sm_wgmma, tf32, SHARED_SCALED, "tf32", "wgmma.mma_async.sync.aligned.m64n16k8.f32.tf32.tf32", TF32, TF32, F32, 4, 2, 4, 90, 2, "HGMMA.64x16x8.F32.TF32") \
  ROW(sm_wgmma, tf32_held, HELD_SCALED, "tf32 from registers", "wgmma.mma_async.sync.aligned.m64n16k8.f32.tf32.tf32", TF32, TF32, F32, 4, 2, 4, 90, 3, "HGMMA.64x16x8.F32.TF32") \
  ROW(sm_wgmma, e4m3, SHARED_SCALED, "e4m3", "wgmma.mma_async.sync.aligned.m64n16k32.f32.e4m3.e4m3", E4M3X4, E4M3X4, F32, 4, 2, 4, 90, 3.5, "QGMMA.64x16x32.F32.E4M3.E4M3") \
  ROW(sm_wgmma, e4m3_held, HELD_SCALED, "e4m3 from registers", "wgmma.mma_async.sync.aligned.m64n16k32.f32.e4m3.e4m3", E4M3X4, E4M3X4, F32, 4, 2, 4, 90, 3.5, "QGMMA.64x16x32.F32.E4M3.E4M3") \
  ROW(sm_wgmma, e5m2, SHARED_SCALED, "e5m2", "wgmma.mma_async.sync.aligned.m64n16k32.f32.e5m2.e5m2", E5M2X4, E5M2X4, F32, 4, 2, 4, 90, 2, "QGMMA.64x16x32.F32.E5M2.E5M2") \
  ROW(sm_wgmma, e5m2_held, HELD_SCALED, "e5m2 from registers", "wgmma.mma_async.sync.aligned.m64n16k32.f32.e5m2.e5m2", E5M2X4, E5M2X4, F32, 4, 2, 4, 90, 3, "QGMMA.64x16x32.F32.E5M2.E5M2") \
  ROW(sm_wgmma, both_fp8, SHARED_SCALED, "e4m3 by e5m2", "wgmma.mma_async.sync.aligned.m64n16k32.f32.e4m3.e5m2", E4M3X4, E5M2X4, F32, 4, 2, 4, 90, 2, "QGMMA.64x16x32.F32.E4M3.E5M2") \
  ROW(sm_wgmma, int8, SHARED_PLAIN, "int8", "wgmma.mma_async.sync.aligned.m64n16k32.s32.s8.s8", B8X4, B8X4, B32, 4, 2, 4, 90, 2, "IGMMA.64x16x32.S8.S8") \
  ROW(sm_wgmma, int8_held, HELD_PLAIN, "int8 from registers", "wgmma.mma_async.sync.aligned.m64n16k32.s32.s8.s8", B8X4, B8X4, B32, 4, 2, 4, 90, 3, "IGMMA.64x16x32.S8.S8")
/* clang-format on */

#endif
