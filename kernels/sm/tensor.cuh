// The per-SM screen of the matrix units.
#pragma once

#include <type_traits>

#include "kernels/sm/screen.cuh"
#include "kernels/sm/tensor.h"

namespace {

template <unsigned TYPE>
using TensorSum = std::conditional_t<TYPE == TENSOR_INT8, int32_t,
                                     std::conditional_t<TYPE == TENSOR_FP64, double, float>>;

DEVICE double widen(uint32_t upper, uint32_t data) {
  return bits_as<double>(uint64_t{upper} << 32 | (data == TENSOR_FULL ? mix32(upper) : 0));
}

template <unsigned TYPE>
DEVICE void multiply_add(TensorSum<TYPE> (&d)[4], const uint32_t (&a)[4], const uint32_t (&b)[2],
                         [[maybe_unused]] uint32_t data) {
  if constexpr (TYPE == TENSOR_FP16) {
    mma_fp16(d, a, b);
  } else if constexpr (TYPE == TENSOR_BF16) {
    mma_bf16(d, a, b);
  } else if constexpr (TYPE == TENSOR_TF32) {
    mma_tf32(d, a, b);
  } else if constexpr (TYPE == TENSOR_INT8) {
    mma_int8(d, a, b);
  } else if constexpr (TYPE == TENSOR_FP8) {
    mma_fp8(d, a, b);
  } else {
    mma_fp64(d, {widen(a[0], data), widen(a[1], data), widen(a[2], data), widen(a[3], data)},
             {widen(b[0], data), widen(b[1], data)});
  }
}

template <size_t COUNT> DEVICE uint64_t fold_all(uint64_t digest, const uint32_t (&words)[COUNT]) {
  UNROLL for (const uint32_t word : words) {
    digest = fold(digest, word);
  }
  return digest;
}

// Fresh operands for every product; they and the results all go into the digest.
template <unsigned TYPE> DEVICE uint64_t tensor_products(const screen_args &args, const Tap &tap) {
  using Sum = TensorSum<TYPE>;
  const struct tensor_mask mask = args.variant == TENSOR_EXACT ? operand_mask(TYPE, TENSOR_EXACT)
                                                               : operand_mask(TYPE, TENSOR_FULL);
  Stream stream = {derive_seed(args.seed, threadIdx.x), 0};
  repeat(args.steps, stream, tap, [&](uint32_t /*step*/) {
    struct {
      uint32_t a[4];
      uint32_t b[2];
    } operands;
    tensor_words(mask, &stream.state, operands.a, 4);
    tensor_words(mask, &stream.state, operands.b, 2);
    const uint64_t addends = next_random(&stream.state);
    Sum d[4];
    UNROLL for (unsigned i = 0; i < 4; i++) {
      d[i] = Sum(tensor_addend(addends, i)) * Sum(TYPE == TENSOR_INT8 ? 1 : 0.0625);
    }
    tap(operands);
    __syncwarp();
    multiply_add<TYPE>(d, operands.a, operands.b, args.variant);
    UNROLL for (Sum &sum : d) {
      sum += Sum(0); // the sign of a zero sum is not specified; this makes it plus
    }
    tap(d);
    stream.digest = fold_all(fold_all(stream.digest, operands.a), operands.b);
    UNROLL for (const Sum sum : d) { stream.digest = fold(stream.digest, bits_of(sum)); }
  });
  return stream.digest;
}

DEVICE uint64_t tensor_rate(const screen_args &args, const Tap &tap) {
  uint64_t state = derive_seed(args.seed, threadIdx.x);
  struct {
    uint32_t a[RATE_A][4];
    uint32_t b[RATE_B][2];
    float d[RATE_A * RATE_B][4];
  } live;
  UNROLL for (auto &a : live.a) {
    tensor_words(tensor_rate_mask(), &state, a, 4);
  }
  UNROLL for (auto &b : live.b) {
    tensor_words(tensor_rate_mask(), &state, b, 2);
  }
  UNROLL for (auto &d : live.d) {
    d[0] = d[1] = d[2] = d[3] = RATE_START;
  }
  repeat<RATE_UNROLL>(args.steps, live, tap, [&](uint32_t /*step*/) {
    __syncwarp();
    UNROLL for (unsigned i = 0; i < RATE_A * RATE_B; i++) {
      mma_bf16(live.d[i], live.a[i / RATE_B], live.b[i % RATE_B]);
    }
  });
  uint32_t words[sizeof live / 4];
  memcpy(words, &live, sizeof live);
  return fold_all(0, words);
}

} // namespace

SINCE_75(SCREEN_KERNEL(sm_tensor_fp16, tensor_products<TENSOR_FP16>))
SINCE_80(SCREEN_KERNEL(sm_tensor_bf16, tensor_products<TENSOR_BF16>))
SINCE_80(SCREEN_KERNEL(sm_tensor_tf32, tensor_products<TENSOR_TF32>))
SINCE_75(SCREEN_KERNEL(sm_tensor_int8, tensor_products<TENSOR_INT8>))
SINCE_89(SCREEN_KERNEL(sm_tensor_fp8, tensor_products<TENSOR_FP8>))
SINCE_80(SCREEN_KERNEL(sm_tensor_fp64, tensor_products<TENSOR_FP64>))
SINCE_80(SCREEN_KERNEL(sm_tensor_rate, tensor_rate))
