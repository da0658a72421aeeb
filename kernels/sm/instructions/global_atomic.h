/* Atomics on global memory. instruction.h explains the columns. */
#ifndef KERNELS_SM_INSTRUCTIONS_GLOBAL_ATOMIC_H
#define KERNELS_SM_INSTRUCTIONS_GLOBAL_ATOMIC_H

/* clang-format off */
#define GLOBAL_ATOMIC_INSTRUCTIONS(ROW) \
  ROW(sm_scatter, atom_add_u32, GLOBAL_B32, "atom.global.add.u32", GLOBAL, B32, B32, B32, NONE, 70, 0.6, sum, "ATOMG.E.ADD") \
  ROW(sm_scatter, atom_add_u64, GLOBAL_B64, "atom.global.add.u64", GLOBAL, B64, B64, B64, NONE, 70, 0.6, sum, "ATOMG.E.ADD.64") \
  ROW(sm_scatter, atom_add_f32, GLOBAL_B32, "atom.global.add.f32", GLOBAL, F32, F32, F32, NONE, 70, 0.6, add_in_memory, "ATOMG.E.ADD.F32") \
  ROW(sm_scatter, atom_add_f64, GLOBAL_B64, "atom.global.add.f64", GLOBAL, F64, F64, F64, NONE, 70, 0.6, add_in_memory, "ATOMG.E.ADD.F64") \
  ROW(sm_scatter, atom_add_f16x2, GLOBAL_B32, "atom.global.add.noftz.f16x2", GLOBAL, F16X2, F16X2, F16X2, NONE, 70, 0.6, add_in_memory, "ATOM.E.ADD.F16x2/ATOMG.E.ADD.F16x2") \
  ROW(sm_scatter, atom_add_bf16x2, GLOBAL_B32, "atom.global.add.noftz.bf16x2", GLOBAL, BF16X2, BF16X2, BF16X2, NONE, 90, 0.6, add_in_memory, "ATOM.E.ADD.BF16x2/ATOMG.E.ADD.BF16x2") \
  ROW(sm_scatter, atom_min_s32, GLOBAL_B32, "atom.global.min.s32", GLOBAL, B32, B32, B32, NONE, 70, 0.6, least, "ATOMG.E.MIN") \
  ROW(sm_scatter, atom_max_u32, GLOBAL_B32, "atom.global.max.u32", GLOBAL, B32, B32, B32, NONE, 70, 0.6, greatest, "ATOMG.E.MAX") \
  ROW(sm_scatter, atom_max_s64, GLOBAL_B64, "atom.global.max.s64", GLOBAL, B64, B64, B64, NONE, 70, 0.6, greatest, "ATOMG.E.MAX") \
  ROW(sm_scatter, atom_and_b32, GLOBAL_B32, "atom.global.and.b32", GLOBAL, B32, B32, B32, NONE, 70, 0.6, and, "ATOMG.E.AND") \
  ROW(sm_scatter, atom_or_b32, GLOBAL_B32, "atom.global.or.b32", GLOBAL, B32, B32, B32, NONE, 70, 0.6, or, "ATOMG.E.OR") \
  ROW(sm_scatter, atom_xor_b32, GLOBAL_B32, "atom.global.xor.b32", GLOBAL, B32, B32, B32, NONE, 70, 0.6, xor, "ATOMG.E.XOR") \
  ROW(sm_scatter, atom_inc_u32, GLOBAL_B32, "atom.global.inc.u32", GLOBAL, B32, B32, B32, NONE, 70, 0.6, increment, "ATOMG.E.INC") \
  ROW(sm_scatter, atom_dec_u32, GLOBAL_B32, "atom.global.dec.u32", GLOBAL, B32, B32, B32, NONE, 70, 0.6, decrement, "ATOMG.E.DEC") \
  ROW(sm_scatter, atom_exch_b32, GLOBAL_B32, "atom.global.exch.b32", GLOBAL, B32, B32, B32, NONE, 70, 0.6, exchange, "ATOMG.E.EXCH") \
  ROW(sm_scatter, atom_cas_b32, GLOBAL_SWAP, "atom.global.cas.b32", GLOBAL, B32, B32, B32, B32, 70, 0.6, compare_and_swap, "ATOMG.E.CAS") \
  ROW(sm_scatter, red_add_f32, GLOBAL_REDUCE, "red.global.add.f32", GLOBAL, F32, F32, F32, NONE, 70, 0.6, add_in_memory, "RED.E.ADD.F32/REDG.E.ADD.F32") \
  ROW(sm_scatter, red_add_u32, GLOBAL_REDUCE, "red.global.add.u32", GLOBAL, B32, B32, B32, NONE, 70, 0.6, sum, "RED.E.ADD/REDG.E.ADD")
/* clang-format on */

#endif
