// Everything that the kernels take from the hardware beyond CUDA's built-in functions. Keeping all
// PTX here leaves the other kernel sources plain C++.
#pragma once

#include <stdint.h>

#define KERNEL_ARCHITECTURE (__CUDA_ARCH__ / 10)
#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define ENTRY(name, Args, threads)                                                                 \
  extern "C" __global__ void __launch_bounds__(threads)                                            \
      name(const Args args, struct injection *plan)

DEVICE uint32_t sm_id() {
  uint32_t id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

DEVICE uint64_t sm_cycles() {
  return clock64();
}

template <class T> DEVICE T *shared_memory() {
  extern __shared__ uint4 dynamic_shared[];
  return reinterpret_cast<T *>(dynamic_shared);
}

// Data is used once, so it bypasses L1. An L2 prefetch hint gains nothing on an H100 and costs an
// H200 a tenth of its bandwidth.
template <class T> DEVICE T load_past_l1(const T *address) {
  return __ldcg(address);
}

template <class T> DEVICE void store_past_l1(T *address, T value) {
  __stcg(address, value);
}

// One look at a word that another block is about to write.
DEVICE uint32_t poll(const uint32_t *address) {
  return *static_cast<const volatile uint32_t *>(address);
}

#define APPROXIMATION(name, instruction)                                                           \
  DEVICE float name(float x) {                                                                     \
    float y;                                                                                       \
    asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));                                 \
    return y;                                                                                      \
  }
APPROXIMATION(approximate_reciprocal, "rcp")
APPROXIMATION(approximate_sqrt, "sqrt")
APPROXIMATION(approximate_exp2, "ex2")
APPROXIMATION(approximate_log2, "lg2")
APPROXIMATION(approximate_sine, "sin")

// The matrix instructions, all in one shape: d (16 x 8) += a (16 x 8 words) * b (8 words x 8), in
// the fragment layout that kernels/sm/tensor.h describes. Where the architecture has only a smaller
// shape, several make up the whole; where it lacks the type, the host never asks for it.
#define MMA_16X8(shape_and_types, constraint)                                                      \
  asm volatile("mma.sync.aligned." shape_and_types                                                 \
               " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                            \
               : constraint(d[0]), constraint(d[1]), constraint(d[2]), constraint(d[3])            \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

DEVICE void mma_fp16(float (&d)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  MMA_16X8("m16n8k16.row.col.f32.f16.f16.f32", "+f");
#elif __CUDA_ARCH__ >= 750
  UNROLL for (int half = 0; half < 2; half++) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
                 " {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
  }
#endif
}

DEVICE void mma_bf16(float (&d)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  MMA_16X8("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
#endif
}

DEVICE void mma_tf32(float (&d)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  MMA_16X8("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
#endif
}

DEVICE void mma_fp8(float (&d)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 890
  MMA_16X8("m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f");
#endif
}

DEVICE void mma_int8(int32_t (&d)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  MMA_16X8("m16n8k32.row.col.s32.s8.s8.s32", "+r");
#elif __CUDA_ARCH__ >= 750
  UNROLL for (int i = 0; i < 4; i++) {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+r"(d[i % 2 * 2]), "+r"(d[i % 2 * 2 + 1])
                 : "r"(a[i]), "r"(b[i / 2]));
  }
#endif
}

DEVICE void mma_fp64(double (&d)[4], const double (&a)[4], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  UNROLL for (int i = 0; i < 4; i++) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(d[i % 2 * 2]), "+d"(d[i % 2 * 2 + 1])
                 : "d"(a[i]), "d"(b[i / 2]));
  }
#endif
}
