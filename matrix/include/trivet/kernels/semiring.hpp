#pragma once

#include <concepts>
#include <cstdint>
#include <limits>

#include "trivet/base/arithmetic.hpp"

namespace trivet {

/// The arithmetic of a matrix. `plus` is associative and commutative, with identity `zero`; `times` is associative,
/// with identity `one`, and need not commute. An absent cell is `zero`, which is never stored.
///
/// Optional members: `static constexpr bool commutative = true` allows faster products with a column vector, and
/// `static constexpr const char* name` goes into native files.
template <class S>
concept Semiring = std::semiregular<typename S::Value> && requires(const typename S::Value& a) {
  { S::zero() } -> std::convertible_to<typename S::Value>;
  { S::one() } -> std::convertible_to<typename S::Value>;
  { S::plus(a, a) } -> std::convertible_to<typename S::Value>;
  { S::times(a, a) } -> std::convertible_to<typename S::Value>;
  { a == a } -> std::convertible_to<bool>;
};

namespace detail {

template <class V>
inline constexpr V greatest =
    std::numeric_limits<V>::has_infinity ? std::numeric_limits<V>::infinity() : std::numeric_limits<V>::max();
template <class V>
inline constexpr V least = std::numeric_limits<V>::has_infinity ? -greatest<V> : std::numeric_limits<V>::lowest();

template <class V>
struct BuiltIn {
  using Value = V;
  static constexpr bool commutative = true;
};

}  // namespace detail

/// Ordinary arithmetic. Integer overflow is an error, here and in the other built-in semirings.
template <class V>
struct PlusTimes : detail::BuiltIn<V> {
  static_assert(!std::same_as<V, bool>, "A matrix of bool needs the semiring OrAnd<bool>");
  static constexpr const char* name = "plus-times";
  static V zero() { return V(0); }
  static V one() { return V(1); }
  static V plus(const V& a, const V& b) { return detail::checked_plus(a, b); }
  static V times(const V& a, const V& b) { return detail::checked_times(a, b); }
};

/// Shortest paths. Its zero is infinity, so a length of 0 is stored.
template <class V>
struct MinPlus : detail::BuiltIn<V> {
  static constexpr const char* name = "min-plus";
  static V zero() { return detail::greatest<V>; }
  static V one() { return V(0); }
  static V plus(V a, V b) { return b < a ? b : a; }
  static V times(V a, V b) { return detail::checked_plus(a, b); }
};

/// Longest paths.
template <class V>
struct MaxPlus : detail::BuiltIn<V> {
  static constexpr const char* name = "max-plus";
  static V zero() { return detail::least<V>; }
  static V one() { return V(0); }
  static V plus(V a, V b) { return a < b ? b : a; }
  static V times(V a, V b) { return detail::checked_plus(a, b); }
};

/// Most reliable paths. 0 means absent, so it loses even to a negative value.
template <class V>
struct MaxTimes : detail::BuiltIn<V> {
  static constexpr const char* name = "max-times";
  static V zero() { return V(0); }
  static V one() { return V(1); }
  static V plus(V a, V b) { return a == V(0) || (b != V(0) && a < b) ? b : a; }
  static V times(V a, V b) { return detail::checked_times(a, b); }
};

/// Widest paths.
template <class V>
struct MaxMin : detail::BuiltIn<V> {
  static constexpr const char* name = "max-min";
  static V zero() { return detail::least<V>; }
  static V one() { return detail::greatest<V>; }
  static V plus(V a, V b) { return a < b ? b : a; }
  static V times(V a, V b) { return b < a ? b : a; }
};

/// Reachability. Any value but 0 is true.
template <class V = bool>
struct OrAnd : detail::BuiltIn<V> {
  static constexpr const char* name = "or-and";
  static V zero() { return V(0); }
  static V one() { return V(1); }
  static V plus(V a, V b) { return V(a != V(0) || b != V(0)); }
  static V times(V a, V b) { return V(a != V(0) && b != V(0)); }
};

/// What becomes of a cell that is listed more than once. `plus` is the semiring's; `sum` is ordinary addition.
enum class Repeats : std::uint8_t { plus, sum, min, max, first, last, error };

/// The count of entries, the sum of their magnitudes, the Euclidean length, or the largest magnitude.
enum class Norm : std::uint8_t { l0, l1, l2, max };

}  // namespace trivet
