/* What a step of a program can be: a row of the dense exam's tables, a function of CUDA's math
 * library, or one of the frame's own. */
#ifndef KERNELS_SM_PROGRAMS_STEPS_H
#define KERNELS_SM_PROGRAMS_STEPS_H

#include "kernels/sm/instructions/convert.h"
#include "kernels/sm/instructions/fp32.h"
#include "kernels/sm/instructions/fp64.h"
#include "kernels/sm/instructions/global_atomic.h"
#include "kernels/sm/instructions/half.h"
#include "kernels/sm/instructions/instruction.h"
#include "kernels/sm/instructions/integer.h"
#include "kernels/sm/instructions/shared_atomic.h"
#include "kernels/sm/instructions/special.h"

/* clang-format off */
#define STEP_INSTRUCTIONS(ROW) \
  INTEGER_INSTRUCTIONS(ROW) FP32_INSTRUCTIONS(ROW) FP64_INSTRUCTIONS(ROW) HALF_INSTRUCTIONS(ROW) \
  CONVERT_INSTRUCTIONS(ROW) SPECIAL_INSTRUCTIONS(ROW) SHARED_ATOMIC_INSTRUCTIONS(ROW) \
  GLOBAL_ATOMIC_INSTRUCTIONS(ROW)

/* ROW(id, shape and types, format of the factors, of the sums): the forms of mma.sync that a
 * program has. */
#define STEP_PRODUCTS(ROW) \
  ROW(bf16, "m16n8k16.row.col.f32.bf16.bf16.f32", BF16X2, F32) \
  ROW(fp16, "m16n8k16.row.col.f32.f16.f16.f32", F16X2, F32) \
  ROW(tf32, "m16n8k8.row.col.f32.tf32.tf32.f32", TF32, F32) \
  ROW(int8, "m16n8k32.row.col.s32.s8.s8.s32", B8X4, B32)

/* The library reduces a larger angle in local memory, which a context would have to reserve. */
#define SMALL_ANGLE(x, limit, value) (fabs(x) >= limit ? 0 : (value))

/* ROW(name, format, the function of x, the same for the host's doubles) */
#define STEP_FUNCTIONS(ROW) \
  ROW(expf, F32, expf(x), exp(x)) \
  ROW(logf, F32, logf(x), log(x)) \
  ROW(log1pf, F32, log1pf(x), log1p(x)) \
  ROW(erff, F32, erff(x), erf(x)) \
  ROW(tanhf, F32, tanhf(x), tanh(x)) \
  ROW(rsqrtf, F32, rsqrtf(x), 1 / sqrt(x)) \
  ROW(sinf, F32, SMALL_ANGLE(x, 105615.F, sinf(x)), SMALL_ANGLE(x, 105615, sin(x))) \
  ROW(cosf, F32, SMALL_ANGLE(x, 105615.F, cosf(x)), SMALL_ANGLE(x, 105615, cos(x))) \
  ROW(exp, F64, exp(x), exp(x)) \
  ROW(log, F64, log(x), log(x)) \
  ROW(rsqrt, F64, rsqrt(x), 1 / sqrt(x)) \
  ROW(sinpi, F64, sinpi(x), sin(M_PI * x)) \
  ROW(cospi, F64, cospi(x), cos(M_PI * x))

/* ROW(name, operand's format, result's format, what the evidence calls it) */
#define STEP_OTHERS(ROW) \
  ROW(start, B32, B32, "a round's first random word") \
  ROW(word, B32, B32, "a random word") \
  ROW(input, B32, F32, "a random fp32 input") \
  ROW(wide_input, B32, F64, "a random fp64 input") \
  ROW(exchange, B32, B32, "an exchange through shared memory") \
  ROW(matrix_load, B32, B32, "a store, and ldmatrix") \
  ROW(term, B32, B32, "a round's digest")
/* clang-format on */

#define STEP_OF_ROW(probe, id, ...) STEP_##probe##_##id,
#define STEP_OF_PRODUCT(id, ...) STEP_sm_tensor_##id,
#define STEP_OF_NAME(name, ...) STEP_##name,
enum step {
  STEP_INSTRUCTIONS(STEP_OF_ROW) STEP_PRODUCTS(STEP_OF_PRODUCT) STEP_FUNCTIONS(STEP_OF_NAME)
      STEP_OTHERS(STEP_OF_NAME) STEP_COUNT
};

#endif
