// How a kernel is declared, and the taps through which a flipped bit reaches its live values.
//
// Without WITH_TAPS a tap is empty and costs nothing; with it,
// each kernel gets the suffix _injected and its taps obey a struct injection.
#pragma once

#include <platform.cuh>
#include <string.h>

#include "kernels/injection.h"

namespace {

enum { WARP = 32 };
constexpr uint32_t ALL_LANES = 0xffffffffU;

template <class T> DEVICE T *at(uint64_t address) {
  return reinterpret_cast<T *>(address); // NOLINT(performance-no-int-to-ptr)
}

template <class To, class From> DEVICE To bits_as(const From &from) {
  static_assert(sizeof(To) == sizeof(From), "only equal sizes convert");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

DEVICE uint64_t bits_of(float value) {
  return bits_as<uint32_t>(value);
}
DEVICE uint64_t bits_of(int32_t value) {
  return static_cast<uint32_t>(value);
}
DEVICE uint64_t bits_of(double value) {
  return bits_as<uint64_t>(value);
}

DEVICE void atomic_add(uint64_t *total, uint64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long *>(total), static_cast<unsigned long long>(value));
}

#ifdef WITH_TAPS

class Tap {
public:
  DEVICE explicit Tap(struct injection *injection)
      : plan(injection),
        armed(sm_id() == injection->sm && threadIdx.x == injection->thread % blockDim.x) {}

  // Declares the next `steps` steps at once, for a hot loop. Returns the one to flip at, or a
  // number outside them.
  DEVICE uint32_t among(uint32_t steps) const {
    return armed ? plan->step - atomicAdd(&plan->steps_seen, steps) : UINT32_MAX;
  }

  template <class T> DEVICE void flip_if(bool now, T &live) const {
    if (now) {
      constexpr uint32_t count = (sizeof(T) + 3) / 4;
      const uint32_t bit = plan->bit % (8 * sizeof(T));
      uint32_t words[count] = {};
      memcpy(words, &live, sizeof(T));
      UNROLL for (uint32_t i = 0; i < count; i++) {
        words[i] = i == bit / 32 ? (words[i] ^ (1U << bit % 32)) | plan->smear : words[i];
      }
      memcpy(&live, words, sizeof(T));
      plan->fired = 1;
    }
  }

  // One step, at which `live` may be hit.
  template <class T> DEVICE void operator()(T &live) const { flip_if(among(1) == 0, live); }

private:
  struct injection *plan;
  bool armed;
};

#define KERNEL_ENTRY(name, Args, threads) ENTRY(name##_injected, Args, threads)

#else

struct Tap {
  DEVICE explicit Tap(struct injection * /*injection*/) {}
  DEVICE uint32_t among(uint32_t /*steps*/) const { return UINT32_MAX; }
  template <class T> DEVICE void flip_if(bool /*now*/, T & /*live*/) const {}
  template <class T> DEVICE void operator()(T & /*live*/) const {}
};

#define KERNEL_ENTRY(name, Args, threads) ENTRY(name, Args, threads)

#endif

} // namespace

// Exports `name`, which runs the function given last on its arguments and a tap.
#define KERNEL(name, Args, threads, ...)                                                           \
  KERNEL_ENTRY(name, Args, threads) {                                                              \
    __VA_ARGS__(args, Tap(plan));                                                                  \
  }

// A kernel is left out of the code for architectures that lack its instructions.
#define SINCE_70(...) __VA_ARGS__
#if KERNEL_ARCHITECTURE >= 75
#define SINCE_75(...) __VA_ARGS__
#else
#define SINCE_75(...)
#endif
#if KERNEL_ARCHITECTURE >= 80
#define SINCE_80(...) __VA_ARGS__
#else
#define SINCE_80(...)
#endif
#if KERNEL_ARCHITECTURE >= 89
#define SINCE_89(...) __VA_ARGS__
#else
#define SINCE_89(...)
#endif
#if KERNEL_ARCHITECTURE >= 90
#define SINCE_90(...) __VA_ARGS__
#else
#define SINCE_90(...)
#endif
