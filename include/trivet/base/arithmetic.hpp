#pragma once

#include <concepts>

#include "trivet/base/error.hpp"

namespace trivet::detail {

[[noreturn, gnu::cold]] inline void throw_overflow() {
  throw Error("integer overflow\n  use a wider value type, or double");
}

/// `a + b`; throws `Error` where an integer would overflow.
template <class T>
T checked_plus(const T& a, const T& b) {
  if constexpr (std::integral<T>) {
    T sum{};
    if (__builtin_add_overflow(a, b, &sum)) throw_overflow();
    return sum;
  } else {
    return a + b;
  }
}

/// `a * b`; throws `Error` where an integer would overflow.
template <class T>
T checked_times(const T& a, const T& b) {
  if constexpr (std::integral<T>) {
    T product{};
    if (__builtin_mul_overflow(a, b, &product)) throw_overflow();
    return product;
  } else {
    return a * b;
  }
}

}  // namespace trivet::detail
