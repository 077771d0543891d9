#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <utility>

#include "trivet/base/error.hpp"

namespace trivet::detail {

[[noreturn, gnu::cold]] inline void throw_overflow() {
  throw Error("integer overflow\n  use a wider value type, or double");
}

/// Whether `To` holds `value`: an integer exactly, and a floating-point type to its own precision.
template <class To, class From>
bool holds(From value) {
  using Limits = std::numeric_limits<To>;
  const auto wide = static_cast<long double>(value);  // exact for every 64-bit integer
  if constexpr (std::integral<To>) {
    return wide >= Limits::lowest() && wide <= Limits::max() && wide == std::trunc(wide);
  } else {
    return !std::isfinite(wide) || wide == 0 ||
           (std::abs(wide) <= Limits::max() && std::abs(wide) >= Limits::denorm_min());
  }
}

/// `To(value)`; throws `Error` where a number would not survive that.
template <class To, class From>
To checked_cast(const From& value) {
  if constexpr (std::is_arithmetic_v<To> && std::is_arithmetic_v<From> && !std::same_as<To, From> &&
                !std::same_as<To, bool>) {
    if (!holds<To>(value))
      throw Error("a number does not fit the matrix's value type\n  use a wider one, or round it first");
  }
  return To(value);
}

/// `a + b`; throws `Error` where an integer would overflow.
template <class T>
T checked_plus(T a, const T& b) {
  if constexpr (std::integral<T>) {
    T sum{};
    if (__builtin_add_overflow(a, b, &sum)) throw_overflow();
    return sum;
  } else {
    return std::move(a) + b;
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
