#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>

#include "trivet/base/arithmetic.hpp"

namespace trivet {

/// How values add up: `plus` is associative and commutative, with identity `zero`. An absent cell is `zero`, which is
/// never stored. That is all that sums, masks and `propagate` need.
///
/// Optional member: `static constexpr const char* name` goes into native files.
template <class S>
concept Monoid = std::semiregular<typename S::Value> && requires(const typename S::Value& a) {
  { S::zero() } -> std::convertible_to<typename S::Value>;
  { S::plus(a, a) } -> std::convertible_to<typename S::Value>;
  { a == a } -> std::convertible_to<bool>;
};

/// The arithmetic of products: `times` is associative, has the identity `one` and distributes over `plus`. It need not
/// commute.
///
/// Optional members: `static constexpr bool commutative = true` lets products swap their factors, and
/// `static constexpr bool regroups = false` keeps them in the order in which they are written.
/// `static constexpr bool selective = true` says that `plus` picks one of its operands, as `fixpoint` needs.
template <class S>
concept Semiring = Monoid<S> && requires(const typename S::Value& a) {
  { S::one() } -> std::convertible_to<typename S::Value>;
  { S::times(a, a) } -> std::convertible_to<typename S::Value>;
};

namespace detail {

template <class V>
inline constexpr V greatest =
    std::numeric_limits<V>::has_infinity ? std::numeric_limits<V>::infinity() : std::numeric_limits<V>::max();
template <class V>
inline constexpr V least = std::numeric_limits<V>::has_infinity ? -greatest<V> : std::numeric_limits<V>::lowest();

template <class S>
inline constexpr bool is_commutative = requires { requires S::commutative; };
template <class S>
inline constexpr bool regroups = !requires { requires !S::regroups; };

template <class S>
inline constexpr bool is_selective = requires { requires S::selective; };

template <Monoid S>
bool is_zero(const typename S::Value& value) {
  return value == S::zero();
}

/// `times`, for values that may be zero. An absent entry stays absent even beside an infinite one.
template <Semiring S>
typename S::Value times_if_present(const typename S::Value& a, const typename S::Value& b) {
  if constexpr (std::floating_point<typename S::Value>) {
    const auto product = S::times(a, b);  // harmless on any input, and so the loop has no branch
    return is_zero<S>(a) || is_zero<S>(b) ? S::zero() : product;
  } else {
    return is_zero<S>(a) || is_zero<S>(b) ? S::zero() : S::times(a, b);
  }
}

template <class V>
struct BuiltIn {
  using Value = V;
  static constexpr bool commutative = true;
};

template <class V>
struct Selective : BuiltIn<V> {
  static constexpr bool selective = true;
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

/// A pair or tuple `V` whose members each have their own arithmetic.
template <class V, Monoid... S>
struct Componentwise {
  using Value = V;
  static constexpr bool commutative = (detail::is_commutative<S> && ...);
  static constexpr bool regroups = (detail::regroups<S> && ...);
  static V zero() { return {S::zero()...}; }
  static V one()
    requires(Semiring<S> && ...)
  {
    return {S::one()...};
  }
  static V plus(const V& a, const V& b) { return plus(a, b, std::index_sequence_for<S...>{}); }
  static V times(const V& a, const V& b)
    requires(Semiring<S> && ...)
  {
    return times(a, b, std::index_sequence_for<S...>{});
  }

 private:
  template <std::size_t... I>
  static V plus(const V& a, const V& b, std::index_sequence<I...>) {
    return {S::plus(std::get<I>(a), std::get<I>(b))...};
  }
  template <std::size_t... I>
  static V times(const V& a, const V& b, std::index_sequence<I...>) {
    return {detail::times_if_present<S>(std::get<I>(a), std::get<I>(b))...};
  }
};

template <class... V>
struct PlusTimes<std::tuple<V...>> : Componentwise<std::tuple<V...>, PlusTimes<V>...> {};
template <class A, class B>
struct PlusTimes<std::pair<A, B>> : Componentwise<std::pair<A, B>, PlusTimes<A>, PlusTimes<B>> {};

/// Shortest paths. Its zero is infinity, so a length of 0 is stored.
template <class V>
struct MinPlus : detail::Selective<V> {
  static constexpr const char* name = "min-plus";
  static V zero() { return detail::greatest<V>; }
  static V one() { return V(0); }
  static V plus(V a, V b) { return b < a ? b : a; }
  static V times(V a, V b) { return detail::checked_plus(a, b); }
};

/// Longest paths.
template <class V>
struct MaxPlus : detail::Selective<V> {
  static constexpr const char* name = "max-plus";
  static V zero() { return detail::least<V>; }
  static V one() { return V(0); }
  static V plus(V a, V b) { return a < b ? b : a; }
  static V times(V a, V b) { return detail::checked_plus(a, b); }
};

/// Most reliable paths. 0 means absent, so it loses even to a negative value.
template <class V>
struct MaxTimes : detail::Selective<V> {
  static constexpr const char* name = "max-times";
  static constexpr bool regroups = std::is_unsigned_v<V>;  // a negative factor does not distribute over max
  static V zero() { return V(0); }
  static V one() { return V(1); }
  static V plus(V a, V b) { return a == V(0) || (b != V(0) && a < b) ? b : a; }
  static V times(V a, V b) { return detail::checked_times(a, b); }
};

/// Widest paths.
template <class V>
struct MaxMin : detail::Selective<V> {
  static constexpr const char* name = "max-min";
  static V zero() { return detail::least<V>; }
  static V one() { return detail::greatest<V>; }
  static V plus(V a, V b) { return a < b ? b : a; }
  static V times(V a, V b) { return b < a ? b : a; }
};

/// Reachability. Any value but 0 is true.
template <class V = bool>
struct OrAnd : detail::Selective<V> {
  static constexpr const char* name = "or-and";
  static V zero() { return V(0); }
  static V one() { return V(1); }
  static V plus(V a, V b) { return V(a != V(0) || b != V(0)); }
  static V times(V a, V b) { return V(a != V(0) && b != V(0)); }
};

/// What becomes of a cell that is listed more than once. `plus` is the semiring's; `sum` is ordinary addition.
enum class Repeats : std::uint8_t { plus, sum, min, max, first, last, error };

/// Whether an edge leads only from its row to its column, or also back.
enum class Edges : std::uint8_t { forward, both_ways };

/// The count of entries, the sum of their magnitudes, the Euclidean length, or the largest magnitude.
enum class Norm : std::uint8_t { l0, l1, l2, max };

}  // namespace trivet
