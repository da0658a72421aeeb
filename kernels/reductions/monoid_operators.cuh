// The types and operators that kernels/reductions/monoid.h lists.
#pragma once

#include <math.h>
#include <type_traits>

#include "kernels/kernel.cuh"

namespace {
namespace monoids {

using i8 = int8_t;
using u8 = uint8_t;
using i16 = int16_t;
using u16 = uint16_t;
using i32 = int;
using u32 = unsigned;
using i64 = long long; // CUDA's atomics take these spellings only
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

struct boolean {
  uint8_t byte;
  DEVICE explicit operator u32() const { return byte != 0; }
};

struct alignas(8) gaussian {
  uint32_t real;
  uint32_t imaginary;
};

// The unsigned integer of a result's size.
template <class T> using Bits = std::conditional_t<sizeof(T) == 4, u32, u64>;

// Signed sums and products wrap, as unsigned ones do.
template <class T> using Wrapping = std::conditional_t<std::is_integral_v<T>, Bits<T>, T>;

template <class T> DEVICE T highest() {
  if constexpr (std::is_floating_point_v<T>) {
    return T(INFINITY);
  } else {
    return T(~Bits<T>(0) >> (std::is_signed_v<T> ? 1 : 0));
  }
}

template <class T> DEVICE T lowest() {
  if constexpr (std::is_floating_point_v<T>) {
    return -highest<T>();
  } else {
    return ~highest<T>();
  }
}

// An operator that has no built-in atomic for a type leaves the total alone; the host does not ask.
template <class T> struct plus {
  DEVICE static T identity() { return 0; }
  DEVICE T operator()(T a, T b) const { return T(Wrapping<T>(a) + Wrapping<T>(b)); }
  DEVICE static void atomic(T *total, T value) {
    atomicAdd(reinterpret_cast<Wrapping<T> *>(total), Wrapping<T>(value));
  }
};

template <class T> struct times {
  DEVICE static T identity() { return 1; }
  DEVICE T operator()(T a, T b) const { return T(Wrapping<T>(a) * Wrapping<T>(b)); }
  DEVICE static void atomic(T * /*total*/, T /*value*/) {}
};

template <> struct times<gaussian> {
  DEVICE static gaussian identity() { return {1, 0}; }
  DEVICE gaussian operator()(gaussian a, gaussian b) const {
    return {a.real * b.real - a.imaginary * b.imaginary,
            a.real * b.imaginary + a.imaginary * b.real};
  }
  DEVICE static void atomic(gaussian * /*total*/, gaussian /*value*/) {}
};

#define INTEGER_ATOMIC(function, Type)                                                             \
  DEVICE static void atomic([[maybe_unused]] T *total, [[maybe_unused]] T value) {                 \
    if constexpr (std::is_integral_v<T>) {                                                         \
      function(reinterpret_cast<std::add_pointer_t<Type>>(total), static_cast<Type>(value));       \
    }                                                                                              \
  }

template <class T> struct min {
  DEVICE static T identity() { return highest<T>(); }
  DEVICE T operator()(T a, T b) const { return b < a ? b : a; }
  INTEGER_ATOMIC(atomicMin, T)
};

template <class T> struct max {
  DEVICE static T identity() { return lowest<T>(); }
  DEVICE T operator()(T a, T b) const { return b > a ? b : a; }
  INTEGER_ATOMIC(atomicMax, T)
};

template <class T> struct band {
  DEVICE static T identity() { return ~T(0); }
  DEVICE T operator()(T a, T b) const { return a & b; }
  INTEGER_ATOMIC(atomicAnd, Bits<T>)
};

template <class T> struct bor {
  DEVICE static T identity() { return 0; }
  DEVICE T operator()(T a, T b) const { return a | b; }
  INTEGER_ATOMIC(atomicOr, Bits<T>)
};

template <class T> struct bxor {
  DEVICE static T identity() { return 0; }
  DEVICE T operator()(T a, T b) const { return a ^ b; }
  INTEGER_ATOMIC(atomicXor, Bits<T>)
};

} // namespace monoids
} // namespace
