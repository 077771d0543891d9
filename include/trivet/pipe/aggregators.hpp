#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <set>
#include <tuple>
#include <vector>

#include "trivet/base/arithmetic.hpp"
#include "trivet/pipe/emit.hpp"

namespace trivet {

namespace detail {

/// `value` if `F` takes it behind arguments `Before`, and otherwise an owned copy. See `argument`.
template <class F, class... Before, class V>
decltype(auto) as_taken(const V& value) {
  if constexpr (std::is_invocable_v<const F&, Before..., const V&>) {
    return value;
  } else {
    return Owned<V>(value);
  }
}

}  // namespace detail

/// A way to make one result of many values, in parts that run side by side.
///
/// `start(value)` returns a state, which must be encodable. `add(state, value)` takes in a later value, and
/// `merge(state, later)` another state. `finish(state)` returns the result. How the values are cut into parts must not
/// matter, but their order may: it is always the pipe's.
template <class Start, class Add, class Merge, class Finish = std::identity>
struct Aggregator {
  Start start;
  Add add;
  Merge merge;
  Finish finish = {};

  template <class V>
  auto first_state(const V& value) const {
    using State = detail::Owned<decltype(start(detail::as_taken<Start>(value)))>;
    return State(start(detail::as_taken<Start>(value)));
  }
  template <class State, class V>
  void add_value(State& state, const V& value) const {
    add(state, detail::as_taken<Add, State&>(value));
  }

  /// The same on `f(value)`.
  template <class F>
  [[nodiscard]] auto of(F f) const;
  /// The same, with `f(result)` as its result.
  template <class F>
  [[nodiscard]] auto then(F f) const;
};

template <class... Parts>
Aggregator(Parts...) -> Aggregator<Parts...>;

namespace agg {

/// An aggregator of `start`, `add`, `merge` and perhaps `finish`.
template <class... Parts>
Aggregator<Parts...> make(Parts... parts) {
  return {std::move(parts)...};
}

/// Several in one pass. The result is a tuple.
template <class... A>
auto zip(A... each) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return make([=](const auto& value) { return std::tuple(each.first_state(value)..., Unit{}); },
                [=](auto& states, const auto& value) { (each.add_value(std::get<I>(states), value), ...); },
                [=](auto& states, const auto& later) { (each.merge(std::get<I>(states), std::get<I>(later)), ...); },
                [=](const auto& states) {
                  return std::tuple<detail::Owned<decltype(each.finish(std::get<I>(states)))>...>(
                      each.finish(std::get<I>(states))...);
                });
  }(std::index_sequence_for<A...>{});
}

}  // namespace agg

template <class Start, class Add, class Merge, class Finish>
template <class F>
auto Aggregator<Start, Add, Merge, Finish>::of(F f) const {
  return agg::make(
      [self = *this, f](const auto& value) { return self.first_state(f(detail::as_taken<F>(value))); },
      [self = *this, f](auto& state, const auto& value) { self.add_value(state, f(detail::as_taken<F>(value))); },
      merge, finish);
}

template <class Start, class Add, class Merge, class Finish>
template <class F>
auto Aggregator<Start, Add, Merge, Finish>::then(F f) const {
  return agg::make(start, add, merge, [inner = finish, f](const auto& state) {
    return detail::Owned<decltype(f(inner(state)))>(f(inner(state)));
  });
}

namespace detail {

/// See `agg::sum`.
template <class T, class U>
void add_to(T& sum, const U& more) {
  static_assert(!std::same_as<T, bool>, "Truth values have no sum: use count, any or all");
  if constexpr (std::integral<T>) {
    sum = checked_plus<T>(sum, more);
  } else if constexpr (requires { sum += more; }) {
    sum += more;
  } else if constexpr (requires { sum + more; }) {
    sum = std::move(sum) + more;
  } else if constexpr (is_optional<T>) {
    if (more) sum ? add_to(*sum, *more) : void(sum = more);
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const auto& [key, value] : more) {
      if (const auto [at, is_new] = sum.try_emplace(key, value); !is_new) add_to(at->second, value);
    }
  } else if constexpr (Container<T>) {
    for (const auto& one : more) sum.insert(sum.end(), one);
  } else {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (add_to(std::get<I>(members(sum)), std::get<I>(members(more))), ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(members(sum))>>{});
  }
}

/// One whose state is a value, so that it merges as it adds.
template <class Add>
auto folding(Add add) {
  return agg::make(std::identity{}, add, add);
}

/// `<`, but with NaN last, as in a sort. Otherwise a result would depend on where a NaN stands.
struct Ascending {
  template <class A, class B>
  bool operator()(const A& a, const B& b) const {
    if constexpr (std::floating_point<A>) {
      return a < b || (std::isnan(b) && !std::isnan(a));
    } else if constexpr (TupleLike<A> && requires { std::get<0>(a); }) {
      return [&, this]<std::size_t... I>(std::index_sequence<I...>) {
        bool is_before = false;
        static_cast<void>((
            ((is_before = (*this)(std::get<I>(a), std::get<I>(b))) || (*this)(std::get<I>(b), std::get<I>(a))) || ...));
        return is_before;
      }(std::make_index_sequence<std::tuple_size_v<A>>{});
    } else {
      return a < b;
    }
  }
};

inline constexpr auto reversed = [](const auto& a, const auto& b) { return Ascending()(b, a); };

template <class T>
using AnySet = std::set<T, Ascending>;

template <class F, class Less>
auto comparing(F key, Less less) {
  return [=](const auto& a, const auto& b) -> bool { return less(key(as_taken<F>(a)), key(as_taken<F>(b))); };
}

/// Compares a value with one that is kept, which may own what the first only views.
template <class Before, class V, class Kept>
bool comes_before(const Before& before, const V& value, const Kept& kept) {
  if constexpr (is_pair<V>) {
    return before(Ref<Kept>(value), Ref<Kept>(kept));
  } else {
    return before(value, kept);
  }
}

template <class Before>
auto best(Before before) {
  return folding([before]<class V>(V& kept, const auto& value) {
    if (comes_before(before, value, kept)) kept = V(value);
  });
}

/// Candidates. Once there have been twice as many as are wanted, the best so far are the first of them, in order.
template <class V>
struct Candidates {
  std::vector<V> values;
  bool is_full = false;
};

template <class Before>
auto best_few(std::size_t count, Before before) {
  const auto prune = [=](auto& values) {
    std::stable_sort(values.begin(), values.end(), before);
    if (values.size() > count) values.erase(values.begin() + static_cast<std::ptrdiff_t>(count), values.end());
  };
  const auto add = [=](auto& state, const auto& value) {
    if (count == 0 || (state.is_full && !comes_before(before, value, state.values[count - 1]))) return;
    state.values.emplace_back(value);
    if (state.values.size() / 2 < count) return;
    prune(state.values);
    state.is_full = true;
  };
  return agg::make([]<class V>(const V& value) { return Candidates<Owned<V>>{{Owned<V>(value)}}; }, add,
                   [add](auto& state, const auto& later) {
                     for (const auto& value : later.values) add(state, value);
                   },
                   [prune](auto state) {
                     prune(state.values);
                     return state.values;
                   });
}

template <template <class...> class Collection>
auto collecting() {
  return agg::make([]<class V>(const V& value) { return Collection<Owned<V>>{Owned<V>(value)}; },
                   []<class V>(auto& all, const V& value) { all.insert(all.end(), Owned<V>(value)); },
                   [](auto& all, const auto& later) { add_to(all, later); });
}

}  // namespace detail

/// The stock aggregators. Those that compare use `<`, with NaN as the greatest number, and ties go to the earlier
/// value.
namespace agg {

/// Numbers add, and an integer that overflows is an error. A type's own `+=` or `+` is used. Optionals add what they
/// have, maps add by key, sets unite, vectors are joined, and tuples and plain structs add by member.
inline auto sum() {
  return detail::folding([](auto& total, const auto& value) { detail::add_to(total, value); });
}
inline auto product() {
  return detail::folding([]<class V>(V& total, const auto& value) { total = detail::checked_times<V>(total, value); });
}
/// The values folded by `f(V, V)`, which must be associative, and need not commute.
template <class F>
auto reduce(F f) {
  return detail::folding([f]<class V>(V& state, const auto& value) { state = V(f(std::move(state), V(value))); });
}

/// How many values pass the test.
template <class F>
auto count(F test) {
  return sum().of([test](const auto& value) -> std::int64_t { return test(detail::as_taken<F>(value)) ? 1 : 0; });
}
inline auto size() {
  return count([](const auto&) { return true; });
}
template <class F>
auto any(F test) {
  return count(std::move(test)).then([](std::int64_t passed) { return passed > 0; });
}
template <class F>
auto all(F test) {
  return any([test](const auto& value) { return !test(detail::as_taken<F>(value)); }).then(std::logical_not<>());
}
inline auto mean() {
  return sum().of([](double value) { return std::tuple(value, std::int64_t{1}); }).then([](const auto& total) {
    return std::get<0>(total) / static_cast<double>(std::get<1>(total));
  });
}

inline auto first() {
  return detail::folding([](auto&, const auto&) {});
}
inline auto last() {
  return detail::folding([]<class V>(V& kept, const auto& value) { kept = V(value); });
}

/// The value whose `key(value)` is least, or greatest.
template <class F = std::identity>
auto min(F key = {}) {
  return detail::best(detail::comparing(std::move(key), detail::Ascending()));
}
template <class F = std::identity>
auto max(F key = {}) {
  return detail::best(detail::comparing(std::move(key), detail::reversed));
}
/// A vector of the `k` such values, the least or the greatest first. It holds at most `2 * k`.
template <class F = std::identity>
auto least(std::size_t k, F key = {}) {
  return detail::best_few(k, detail::comparing(std::move(key), detail::Ascending()));
}
template <class F = std::identity>
auto greatest(std::size_t k, F key = {}) {
  return detail::best_few(k, detail::comparing(std::move(key), detail::reversed));
}

// These hold all values of a key, or all distinct ones, in memory.

inline auto to_vector() { return detail::collecting<std::vector>(); }
/// A NaN is an error, since `std::set` cannot hold one.
inline auto to_set() {
  return detail::collecting<detail::AnySet>().then([]<class V>(const detail::AnySet<V>& values) {
    if constexpr (std::equality_comparable<V>) {
      if (!std::ranges::equal(values, values)) throw Error("a set cannot hold a NaN\n  filter such values out");
    }
    return std::set<V>(values.begin(), values.end());
  });
}
inline auto distinct_count() {
  return detail::collecting<detail::AnySet>().then(
      [](const auto& values) { return static_cast<std::int64_t>(values.size()); });
}

}  // namespace agg
}  // namespace trivet
