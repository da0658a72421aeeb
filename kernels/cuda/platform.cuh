// Everything that the kernels take from the hardware beyond CUDA's built-in functions. Kernels that
// keep their PTX here are plain C++, which the simulator can run.
#pragma once

#include <stdint.h>

#define KERNEL_ARCHITECTURE (__CUDA_ARCH__ / 10)
#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define ENTRY(name, Args, threads)                                                                 \
  extern "C" __global__ void __launch_bounds__(threads)                                            \
      name(const Args args, struct injection *plan)
// With so few registers that the kernel's warps can take every slot of an SM.
#define LEAN_ENTRY(name, Args)                                                                     \
  extern "C" __global__ void __maxnreg__(32)                                                       \
      name(const __grid_constant__ Args args, struct injection *)

DEVICE uint32_t sm_id() {
  uint32_t id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

// It can change when the block is preempted.
DEVICE uint32_t warp_slot() {
  uint32_t slot;
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(slot));
  return slot;
}

// Which of the SM's four schedulers runs this warp.
DEVICE uint32_t scheduler_id() {
  return warp_slot() % 4;
}

// As the instructions on shared memory take it.
DEVICE uint32_t shared_address(const void *pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

DEVICE uint64_t sm_cycles() {
  return clock64();
}

// The same on every SM. Before Hopper it moves in steps of about a microsecond.
DEVICE uint64_t card_nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// If the host asks for it, the next launch's blocks take each SM as soon as this one's leave it.
DEVICE void admit_next_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Returns once the launch before is over, and its writes can be seen.
DEVICE void await_earlier_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

DEVICE void doze(uint32_t nanoseconds) {
  __nanosleep(nanoseconds);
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

// Has the compiler work the value out here, and no later. It costs no instruction.
DEVICE void settle(uint32_t &value) {
  asm volatile("" : "+r"(value));
}

// Five words in a row. It is one statement and no branch, since thousands of separate stores under
// an `if` take the compiler minutes. Were they not volatile it would gather them, and run out of
// registers.
template <uint32_t OFFSET>
DEVICE void store_if(bool condition, void *address, uint32_t a, uint32_t b, uint32_t c, uint32_t d,
                     uint32_t e) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0;"
               " @p st.volatile.global.u32 [%1+%2], %3; @p st.volatile.global.u32 [%1+%2+4], %4;"
               " @p st.volatile.global.u32 [%1+%2+8], %5; @p st.volatile.global.u32 [%1+%2+12], %6;"
               " @p st.volatile.global.u32 [%1+%2+16], %7; }" ::"r"(uint32_t{condition}),
               "l"(address), "n"(OFFSET), "r"(a), "r"(b), "r"(c), "r"(d), "r"(e));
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
APPROXIMATION(approximate_reciprocal_sqrt, "rsqrt")
APPROXIMATION(approximate_exp2, "ex2")
APPROXIMATION(approximate_log2, "lg2")
APPROXIMATION(approximate_sine, "sin")

// d (16 x 8) += a (16 x 16) * b (16 x 8), in the layout of kernels/sm/matrix/matrix.h.
DEVICE void mma_bf16(float (&d)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
               " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#endif
}
