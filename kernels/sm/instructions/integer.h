/* Integer arithmetic, logic, and exchanges within a warp. instruction.h explains the columns. */
#ifndef KERNELS_SM_INSTRUCTIONS_INTEGER_H
#define KERNELS_SM_INSTRUCTIONS_INTEGER_H

/* clang-format off */
#define INTEGER_INSTRUCTIONS(ROW) \
  ROW(sm_int, mad_lo_s32, FUSED, "mad.lo.s32", LANE, B32, B32, B32, B32, 70, 10, mad_low, "IMAD") \
  ROW(sm_int, mul_lo_s32, BINARY, "mul.lo.s32", LANE, B32, B32, B32, NONE, 70, 5, mad_low, "IMAD") \
  ROW(sm_int, mad_hi_u32, TERNARY, "mad.hi.u32", LANE, B32, B32, B32, B32, 70, 5, mad_high, "IMAD.HI.U32") \
  ROW(sm_int, mul_hi_s32, BINARY, "mul.hi.s32", LANE, B32, B32, B32, NONE, 70, 7, mad_high, "IMAD.HI") \
  ROW(sm_int, mad_wide_u32, FUSED, "mad.wide.u32", LANE, B64, B32, B32, B64, 70, 3.5, mad_low, "IMAD.WIDE.U32") \
  ROW(sm_int, mad_wide_s32, FUSED, "mad.wide.s32", LANE, B64, B32, B32, B64, 70, 3.5, mad_low, "IMAD.WIDE") \
  ROW(sm_int, mul_wide_s32, BINARY, "mul.wide.s32", LANE, B64, B32, B32, NONE, 70, 3, mad_low, "IMAD.WIDE") \
  ROW(sm_int, mul_lo_u64, BINARY, "mul.lo.u64", LANE, B64, B64, B64, NONE, 70, 3.5, mad_low, "IMAD.WIDE.U32") \
  ROW(sm_int, mul_hi_u64, BINARY, "mul.hi.u64", LANE, B64, B64, B64, NONE, 70, 3, mad_high, "IMAD.WIDE.U32") \
  ROW(sm_int, add_s64, BINARY, "add.s64", LANE, B64, B64, B64, NONE, 70, 5, sum, "IADD3") \
  ROW(sm_int, sub_s32, BINARY, "sub.s32", LANE, B32, B32, B32, NONE, 70, 4.5, difference, "IADD3/IMAD.IADD") \
  ROW(sm_int, sub_s64, BINARY, "sub.s64", LANE, B64, B64, B64, NONE, 70, 3, difference, "IADD3") \
  ROW(sm_int, addc_u32, AFTER_ADD, "addc.u32", LANE, B64, B32, B32, B32, 70, 5, add_with_carry, "IADD3.X/IMAD.X") \
  ROW(sm_int, subc_u32, AFTER_SUB, "subc.u32", LANE, B64, B32, B32, B32, 70, 4.5, subtract_with_borrow, "IADD3.X/IMAD.X") \
  ROW(sm_int, madc_hi_u32, AFTER_MAD, "madc.hi.u32", LANE, B64, B32, B32, B32, 70, 4.5, mad_with_carry, "IMAD") \
  ROW(sm_int, div_u32, BINARY, "div.u32", LANE, B32, B32, B32, NONE, 70, 3, quotient, "IMAD.HI.U32") \
  ROW(sm_int, div_s32, BINARY, "div.s32", LANE, B32, B32, B32, NONE, 70, 3, quotient, "IMAD.HI.U32") \
  ROW(sm_int, rem_u32, BINARY, "rem.u32", LANE, B32, B32, B32, NONE, 70, 3, remainder, "IMAD.HI.U32") \
  ROW(sm_int, rem_s32, BINARY, "rem.s32", LANE, B32, B32, B32, NONE, 70, 3, remainder, "IMAD.HI.U32") \
  ROW(sm_int, div_u64, BINARY, "div.u64", LANE, B64, B64, B64, NONE, 70, 0.6, quotient, "CALL") \
  ROW(sm_int, rem_s64, BINARY, "rem.s64", LANE, B64, B64, B64, NONE, 70, 0.6, remainder, "CALL") \
  ROW(sm_int, abs_s32, UNARY, "abs.s32", LANE, B32, B32, NONE, NONE, 70, 5, magnitude, "IABS") \
  ROW(sm_int, min_s32, BINARY, "min.s32", LANE, B32, B32, B32, NONE, 70, 7, least, "IMNMX/VIMNMX") \
  ROW(sm_int, max_u32, BINARY, "max.u32", LANE, B32, B32, B32, NONE, 70, 7, greatest, "IMNMX/VIMNMX") \
  ROW(sm_int, max_s32, OF_SUM, "max.s32", LANE, B32, B32, B32, B32, 70, 5, greatest_of_sum, "IMNMX/VIADDMNMX") \
  ROW(sm_int, min_u32, BINARY, "min.u32", LANE, B32, B32, B32, NONE, 70, 7, least, "IMNMX/VIMNMX") \
  ROW(sm_int, min_s64, BINARY, "min.s64", LANE, B64, B64, B64, NONE, 70, 3, least, "SEL") \
  ROW(sm_int, setp_lt_s32, CHOICE_B32, "setp.lt.s32", LANE, B32, B32, B32, B32, 70, 5, choose_integer, "ISETP") \
  ROW(sm_int, setp_ge_u32, CHOICE_B32, "setp.ge.u32", LANE, B32, B32, B32, B32, 70, 4.5, choose_integer, "ISETP") \
  ROW(sm_int, setp_gt_u64, CHOICE_B64, "setp.gt.u64", LANE, B64, B64, B64, B64, 70, 3, choose_integer, "ISETP") \
  ROW(sm_int, sad_u32, TERNARY, "sad.u32", LANE, B32, B32, B32, B32, 70, 3, distance, "VABSDIFF") \
  ROW(sm_int, shl_b32, BINARY, "shl.b32", LANE, B32, B32, SHIFT, NONE, 70, 5, shift_left, "SHF.L") \
  ROW(sm_int, shr_u32, BINARY, "shr.u32", LANE, B32, B32, SHIFT, NONE, 70, 7, shift_right, "SHF.R.U32") \
  ROW(sm_int, shr_s32, BINARY, "shr.s32", LANE, B32, B32, SHIFT, NONE, 70, 7, shift_right, "SHF.R.S32") \
  ROW(sm_int, shl_b64, BINARY, "shl.b64", LANE, B64, B64, SHIFT, NONE, 70, 3, shift_left, "SHF.L.U64") \
  ROW(sm_int, shr_s64, BINARY, "shr.s64", LANE, B64, B64, SHIFT, NONE, 70, 3, shift_right, "SHF.R.S64") \
  ROW(sm_int, shf_l_wrap_b32, TERNARY, "shf.l.wrap.b32", LANE, B32, B32, B32, SHIFT, 70, 5, funnel_left, "SHF.L.W") \
  ROW(sm_int, shf_r_wrap_b32, TERNARY, "shf.r.wrap.b32", LANE, B32, B32, B32, SHIFT, 70, 5, funnel_right, "SHF.R.W") \
  ROW(sm_int, lop3_b32, BITWISE_CHOICE, "lop3.b32", LANE, B32, B32, B32, B32, 70, 7, bitwise_choice, "LOP3") \
  ROW(sm_int, and_b32, BINARY, "and.b32", LANE, B32, B32, B32, NONE, 70, 7, and, "LOP3") \
  ROW(sm_int, or_b32, BINARY, "or.b32", LANE, B32, B32, B32, NONE, 70, 7, or, "LOP3") \
  ROW(sm_int, xor_b32, BINARY, "xor.b32", LANE, B32, B32, B32, NONE, 70, 4.5, xor, "LOP3") \
  ROW(sm_int, prmt_b32, TERNARY, "prmt.b32", LANE, B32, B32, B32, B32, 70, 10, permute, "PRMT") \
  ROW(sm_int, popc_b32, UNARY, "popc.b32", LANE, B32, B32, NONE, NONE, 70, 4.5, population, "POPC") \
  ROW(sm_int, clz_b32, UNARY, "clz.b32", LANE, B32, B32, NONE, NONE, 70, 4.5, leading_zeros, "FLO") \
  ROW(sm_int, bfind_s32, UNARY, "bfind.s32", LANE, B32, B32, NONE, NONE, 70, 3.5, top_signed_bit, "FLO") \
  ROW(sm_int, brev_b32, UNARY, "brev.b32", LANE, B32, B32, NONE, NONE, 70, 4.5, reversed, "BREV") \
  ROW(sm_int, bfe_u32, TERNARY, "bfe.u32", LANE, B32, B32, SHIFT, SHIFT, 70, 4.5, extract, "SGXT") \
  ROW(sm_int, bfe_s32, TERNARY, "bfe.s32", LANE, B32, B32, SHIFT, SHIFT, 70, 3, extract, "SGXT") \
  ROW(sm_int, bfi_b32, INSERT, "bfi.b32", LANE, B32, B32, B32, SHIFT, 70, 4.5, insert, "LOP3") \
  ROW(sm_int, dp4a_s32_s32, TERNARY, "dp4a.s32.s32", LANE, B32, B32, B32, B32, 70, 5, dot_of_bytes, "IDP.4A.S8.S8") \
  ROW(sm_int, dp4a_u32_u32, TERNARY, "dp4a.u32.u32", LANE, B32, B32, B32, B32, 70, 4.5, dot_of_bytes, "IDP.4A.U8.U8") \
  ROW(sm_int, dp2a_lo_s32_s32, TERNARY, "dp2a.lo.s32.s32", LANE, B32, B32, B32, B32, 70, 7, dot_of_halves, "IDP.2A.LO") \
  ROW(sm_int, shfl_idx_b32, SHUFFLE, "shfl.sync.idx.b32", WARP, B32, B32, SHIFT, NONE, 70, 5, shuffle_index, "SHFL.IDX") \
  ROW(sm_int, shfl_bfly_b32, SHUFFLE, "shfl.sync.bfly.b32", WARP, B32, B32, SHIFT, NONE, 70, 5, shuffle_butterfly, "SHFL.BFLY") \
  ROW(sm_int, shfl_down_b32, SHUFFLE, "shfl.sync.down.b32", WARP, B32, B32, SHIFT, NONE, 70, 5, shuffle_down, "SHFL.DOWN") \
  ROW(sm_int, shfl_up_b32, SHUFFLE_UP, "shfl.sync.up.b32", WARP, B32, B32, SHIFT, NONE, 70, 4.5, shuffle_up, "SHFL.UP") \
  ROW(sm_int, vote_ballot_b32, BALLOT, "vote.sync.ballot.b32", WARP, B32, B32, B32, NONE, 70, 4.5, ballot, "VOTE/VOTEU") \
  ROW(sm_int, vote_any_pred, ANY_DIFFER, "vote.sync.any.pred", WARP, B32, FEW, FEW, B32, 70, 2, any_differ, "VOTE.ANY/VOTEU.ANY") \
  ROW(sm_int, vote_all_pred, ALL_EQUAL, "vote.sync.all.pred", WARP, B32, FEW, FEW, B32, 70, 2, all_equal, "VOTE.ALL/VOTEU.ALL") \
  ROW(sm_int, match_any_b32, ACROSS, "match.any.sync.b32", WARP, B32, FEW, NONE, NONE, 70, 3, match, "MATCH.ANY") \
  ROW(sm_int, redux_add_u32, ACROSS, "redux.sync.add.u32", WARP, B32, B32, NONE, NONE, 80, 5, warp_sum, "REDUX.SUM") \
  ROW(sm_int, redux_min_s32, ACROSS, "redux.sync.min.s32", WARP, B32, B32, NONE, NONE, 80, 3.5, warp_least, "REDUX.MIN") \
  ROW(sm_int, redux_max_u32, ACROSS, "redux.sync.max.u32", WARP, B32, B32, NONE, NONE, 80, 3.5, warp_greatest, "REDUX.MAX") \
  ROW(sm_int, redux_xor_b32, ACROSS_SUMS, "redux.sync.xor.b32", WARP, B32, B32, B32, NONE, 80, 5, warp_xor_of_sums, "REDUX.XOR")
/* clang-format on */

#endif
