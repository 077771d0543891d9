#pragma once

#include "trivet/pipe/group_loops.hpp"
#include "trivet/pipe/single.hpp"

namespace trivet {

template <class K, class V>
class SortedGrouped;

/// The records of a pipe by key. Each key's values keep the pipe's order, so a result has the same bits for any thread
/// count. Results are pipes of pairs, whose keys come in a fixed order that is not sorted. Grouping such a pipe again
/// takes no second shuffle.
template <class K, class V>
class Grouped {
  using Where = detail::Where;
  using Ref = detail::Ref<V>;
  using Pairs = Pipe<std::pair<K, V>>;

 public:
  using key_type = K;
  using value_type = V;

  explicit Grouped(detail::Flow keyed) : flow_(std::move(keyed)) {}

  [[nodiscard]] Pairs pairs(Where where = Where::current()) const {
    return detail::finished_pairs<K, V>(flow_, where, std::identity{});
  }
  /// Each key once.
  [[nodiscard]] Pipe<K> keys(Where where = Where::current()) const {
    const auto decode = [](const detail::BlockPtr& block, detail::BlockSink out) {
      out(detail::Batch<K>::with(detail::decoded_keys<K>(detail::Keyed::of(*block).keys)));
    };
    return Pipe<K>(
        detail::map_node(detail::distinct_keys(flow_, where).node, "keys", where, &detail::Batch<K>::decode, decode));
  }

  // Reductions, which fold what they can before the shuffle. Each gives a pair for each key.

  template <class A>
  [[nodiscard]] auto aggregate(A aggregator, Where where = Where::current()) const {
    using State = decltype(aggregator.first_state(std::declval<Ref>()));
    using Later = detail::Ref<State>;
    const auto partial =
        detail::fold_with<V, State>([aggregator](Ref value) { return aggregator.first_state(value); },
                                    [aggregator](State& state, Ref value) { aggregator.add_value(state, value); });
    const auto merge = detail::fold_with<State, State>([](Later state) { return State(state); },
                                                       [merge = aggregator.merge](State& state, Later later) {
                                                         merge(state, static_cast<detail::Argument<State>>(later));
                                                       });
    return detail::finished_pairs<K, State>(
        detail::combine_flow(flow_, where, &detail::Keyed::decode<State>, partial, merge), where, aggregator.finish);
  }

  // Each of these is `aggregate` with the aggregator of the same name.
  [[nodiscard]] auto size(Where where = Where::current()) const { return aggregate(agg::size(), where); }
  [[nodiscard]] auto sum(Where where = Where::current()) const { return aggregate(agg::sum(), where); }
  [[nodiscard]] auto product(Where where = Where::current()) const { return aggregate(agg::product(), where); }
  [[nodiscard]] auto mean(Where where = Where::current()) const { return aggregate(agg::mean(), where); }
  [[nodiscard]] auto first(Where where = Where::current()) const { return aggregate(agg::first(), where); }
  [[nodiscard]] auto last(Where where = Where::current()) const { return aggregate(agg::last(), where); }
  [[nodiscard]] auto to_vector(Where where = Where::current()) const { return aggregate(agg::to_vector(), where); }
  [[nodiscard]] auto to_set(Where where = Where::current()) const { return aggregate(agg::to_set(), where); }
  template <class F>
  [[nodiscard]] auto reduce(F f, Where where = Where::current()) const {
    return aggregate(agg::reduce(f), where);
  }
  template <class F>
  [[nodiscard]] auto count(F test, Where where = Where::current()) const {
    return aggregate(agg::count(test), where);
  }
  template <class F>
  [[nodiscard]] auto any(F test, Where where = Where::current()) const {
    return aggregate(agg::any(test), where);
  }
  template <class F>
  [[nodiscard]] auto all(F test, Where where = Where::current()) const {
    return aggregate(agg::all(test), where);
  }
  template <class F = std::identity>
  [[nodiscard]] auto min(F key = {}, Where where = Where::current()) const {
    return aggregate(agg::min(key), where);
  }
  template <class F = std::identity>
  [[nodiscard]] auto max(F key = {}, Where where = Where::current()) const {
    return aggregate(agg::max(key), where);
  }
  template <class F = std::identity>
  [[nodiscard]] auto least(std::size_t k, F key = {}, Where where = Where::current()) const {
    return aggregate(agg::least(k, key), where);
  }
  template <class F = std::identity>
  [[nodiscard]] auto greatest(std::size_t k, F key = {}, Where where = Where::current()) const {
    return aggregate(agg::greatest(k, key), where);
  }

  /// Each pair of a key and a value once. Unlike `to_set`, it holds no key's values together.
  [[nodiscard]] Pairs distinct_values(Where where = Where::current()) const { return pairs(where).distinct(where); }
  [[nodiscard]] auto distinct_count(Where where = Where::current()) const {
    const auto encode = [](const detail::Records& values) {
      return detail::encoded_keys(detail::Batch<V>::of(values));
    };
    return Grouped<K, Unit>(detail::key_for_each_distinct(flow_, where, encode)).size(where);
  }

  // A key's values in a row. They are streamed, so a group need not fit in memory.

  /// Orders each key's values by `rank(value)`; ties keep their order. See also `descending`.
  template <class F>
  [[nodiscard]] SortedGrouped<K, V> sort_by(F rank, Where where = Where::current()) const {
    const auto loop = [rank](const detail::BlockPtr& block, detail::BlockSink out) {
      const detail::Keyed& keyed = detail::Keyed::of(*block);
      out(keyed.with(std::make_shared<detail::Keyed>(detail::keys_of<true>(detail::Batch<V>::of(*keyed.values), rank),
                                                     keyed.values)));
    };
    return {detail::map_flow(flow_, "rank", where, &detail::Keyed::decode_ranked<V>, true, detail::Keys::kept, loop),
            where};
  }
  [[nodiscard]] auto sorted(Where where = Where::current()) const { return sort_by(std::identity{}, where); }
  /// The same by a comparison. It holds one key's values in memory.
  template <class F>
  [[nodiscard]] Grouped sort_with(F less, Where where = Where::current()) const {
    return stream<V>("sort_with", where,
                     [less](Stream<V> values, Emit<V>& emit) {
                       std::vector<V> held = values.to_vector();
                       std::stable_sort(held.begin(), held.end(), less);
                       detail::use_each(held, emit);
                     })
        .group(where);
  }

  /// Calls `f(key, Stream<V>, Emit<U>&)` for each key, and pairs the key with what that emits. With several inputs,
  /// `cogroup` does the same.
  template <class F>
  [[nodiscard]] auto map_group(F f, Where where = Where::current()) const {
    return streams<F>({flow_}, "map_group", where, std::move(f), std::index_sequence<>{}, std::tuple<>{});
  }
  /// `state = f(state, value)` for each value, from `start`; the last state. Prefer `aggregate` where it fits.
  template <class State, class F>
  [[nodiscard]] Pipe<std::pair<K, State>> fold(State start, F f, Where where = Where::current()) const {
    if constexpr (std::is_trivially_copyable_v<State> && sizeof(State) <= 64) {  // a task can hold one for each key
      const auto step = [f](State state, Ref value) {
        return State(f(std::move(state), detail::as_taken<F, State>(value)));
      };
      const auto all = detail::fold_with<V, State>([step, start](Ref value) { return step(start, value); },
                                                   [step](State& state, Ref value) { state = step(state, value); });
      return detail::finished_pairs<K, State>(
          detail::combine_flow(flow_, where, &detail::Keyed::decode<State>, all, {}), where, std::identity{});
    } else {
      return folded<false>("fold", std::move(start), std::move(f), where);
    }
  }
  /// The same, with the state after each value.
  template <class State, class F>
  [[nodiscard]] Pipe<std::pair<K, State>> scan(State start, F f, Where where = Where::current()) const {
    return folded<true>("scan", std::move(start), std::move(f), where);
  }
  [[nodiscard]] Pairs take(std::size_t count, Where where = Where::current()) const {
    return sort_by([](Ref) { return Unit{}; }, where).take(count, where);
  }
  [[nodiscard]] Pairs drop(std::size_t count, Where where = Where::current()) const {
    return stream<V>("drop", where, [count](Stream<V> values, Emit<V>& emit) {
      for (std::size_t i = 0; i < count && !values.empty(); ++i) values.pop();
      detail::use_each(values, emit);
    });
  }
  template <class F>
  [[nodiscard]] Pairs take_while(F test, Where where = Where::current()) const {
    return stream<V>("take_while", where, [test](Stream<V> values, Emit<V>& emit) {
      for (; !values.empty() && test(detail::argument<F, V>(values.front())); values.pop()) emit(values.front());
    });
  }
  template <class F>
  [[nodiscard]] Pairs drop_while(F test, Where where = Where::current()) const {
    return stream<V>("drop_while", where, [test](Stream<V> values, Emit<V>& emit) {
      while (!values.empty() && test(detail::argument<F, V>(values.front()))) values.pop();
      detail::use_each(values, emit);
    });
  }

  // Joins give (key, (value, other value)) for every pair with equal keys. A side that may be missing is an optional.
  // The planner measures the smaller side, and sends it to every task if it is small.

  template <class W>
  [[nodiscard]] auto join(const Grouped<K, W>& other, Where where = Where::current()) const {
    return joined<V, W>(other, detail::JoinMethod::measured, where);
  }
  template <class W>
  [[nodiscard]] auto left_join(const Grouped<K, W>& other, Where where = Where::current()) const {
    return joined<V, std::optional<W>>(other, detail::JoinMethod::measured, where);
  }
  template <class W>
  [[nodiscard]] auto right_join(const Grouped<K, W>& other, Where where = Where::current()) const {
    return joined<std::optional<V>, W>(other, detail::JoinMethod::measured, where);
  }
  template <class W>
  [[nodiscard]] auto outer_join(const Grouped<K, W>& other, Where where = Where::current()) const {
    return joined<std::optional<V>, std::optional<W>>(other, detail::JoinMethod::measured, where);
  }
  /// Every task holds all of `small`, whatever its size, and the records here keep their order.
  template <class W>
  [[nodiscard]] auto broadcast_join(const Grouped<K, W>& small, Where where = Where::current()) const {
    return joined<V, W>(small, detail::JoinMethod::broadcast, where);
  }
  template <class W>
  [[nodiscard]] auto broadcast_left_join(const Grouped<K, W>& small, Where where = Where::current()) const {
    return joined<V, std::optional<W>>(small, detail::JoinMethod::broadcast, where);
  }
  /// For a few keys with very many values here. A sample finds them, and their work is spread over all tasks.
  template <class W>
  [[nodiscard]] auto skew_join(const Grouped<K, W>& other, Where where = Where::current()) const {
    return joined<V, W>(other, detail::JoinMethod::skewed, where);
  }
  template <class W>
  [[nodiscard]] auto skew_left_join(const Grouped<K, W>& other, Where where = Where::current()) const {
    return joined<V, std::optional<W>>(other, detail::JoinMethod::skewed, where);
  }

  /// Calls `f(key, Stream<V>, Stream<W>, Emit<U>&)` for each key of either side, and pairs the key with what that
  /// emits.
  template <class W, class F>
  [[nodiscard]] auto cogroup(const Grouped<K, W>& other, F f, Where where = Where::current()) const {
    return cogroup(std::tuple<Grouped<K, W>>(other), std::move(f), where);
  }
  /// The same with a stream for each of several others.
  template <class... W, class F>
  [[nodiscard]] auto cogroup(const std::tuple<Grouped<K, W>...>& others, F f, Where where = Where::current()) const {
    auto inputs = std::apply([&](const auto&... other) { return std::vector{flow_, other.flow_...}; }, others);
    return streams<F>(std::move(inputs), "cogroup", where, std::move(f), std::index_sequence_for<W...>{},
                      std::tuple<std::type_identity<W>...>{});
  }

 private:
  template <class>
  friend class Pipe;
  template <class, class>
  friend class Grouped;

  static Grouped of_pairs(const detail::Flow& pairs, Where where) {
    const auto loop = [](const detail::BlockPtr& block, detail::BlockSink out) {
      const auto& records = detail::Batch<std::pair<K, V>>::of(*block);
      out(std::make_shared<detail::Keyed>(detail::encoded_keys(records.first), detail::batch_of(records.second)));
    };
    return Grouped(detail::map_flow(pairs, "key", where, &detail::Keyed::decode<V>, true, detail::Keys::kept, loop));
  }
  static Grouped of_keys(const detail::Flow& keys, Where where) {
    const auto loop = [](const detail::BlockPtr& block, detail::BlockSink out) {
      out(detail::without_values(detail::encoded_keys(detail::Batch<K>::of(*block))));
    };
    return Grouped(detail::map_flow(keys, "key", where, &detail::Keyed::decode<V>, true, detail::Keys::other, loop));
  }

  template <class U, class Visit>
  Pipe<std::pair<K, U>> stream(const char* name, Where where, Visit visit) const {
    return detail::each_group<K, U>({flow_}, name, where, [visit](detail::Groups& groups, Emit<U>& emit) {
      visit(Stream<V>(groups.side(0)), emit);
    });
  }

  template <class F, std::size_t... I, class... W>
  static auto streams(std::vector<detail::Flow> inputs, const char* name, Where where, F f, std::index_sequence<I...>,
                      std::tuple<std::type_identity<W>...>) {
    static_assert(
        requires { typename detail::Emitted<F>; },
        "This function takes a key, a Stream of each input and an Emit<U>&. Spell out their types: auto hides U");
    using U = detail::Emitted<F>;
    return detail::each_group<K, U>(std::move(inputs), name, where, [f](detail::Groups& groups, Emit<U>& emit) {
      Stream<V> own(groups.side(0));
      [[maybe_unused]] std::tuple<Stream<W>...> others{Stream<W>(groups.side(I + 1))...};
      f(detail::argument<F, K, Stream<V>&, Stream<W>&..., Emit<U>&>(detail::decode_key<K>(groups.key())), own,
        std::get<I>(others)..., emit);
    });
  }

  template <bool EachState, class State, class F>
  Pipe<std::pair<K, State>> folded(const char* name, State start, F f, Where where) const {
    return stream<State>(name, where, [start, f](Stream<V> values, Emit<State>& emit) {
      State state = start;
      for (Ref value : values) {
        state = State(f(std::move(state), detail::as_taken<F, State>(value)));
        if (EachState) emit(state);
      }
      if (!EachState) emit(std::move(state));
    });
  }

  template <class Left, class Right, class W>
  Pipe<std::pair<K, std::pair<Left, Right>>> joined(const Grouped<K, W>& other, detail::JoinMethod method,
                                                    Where where) const {
    using Joined = std::pair<K, std::pair<Left, Right>>;
    return Pipe<Joined>(detail::join_node(flow_, other.flow_, where,
                                          {{!std::same_as<Right, W>, !std::same_as<Left, V>},
                                           method,
                                           &detail::Batch<Joined>::decode,
                                           &detail::pair_up<K, V, W, Left, Right>}));
  }

  detail::Flow flow_;
};

/// A `Grouped` whose values the shuffle puts in order within each key.
template <class K, class V>
class SortedGrouped : public Grouped<K, V> {
  using Where = detail::Where;

 public:
  SortedGrouped(detail::Flow ranked, Where where)
      : Grouped<K, V>(detail::order_groups(ranked, where, &detail::Keyed::decode<V>)), ranked_(std::move(ranked)) {}

  /// The opposite order. Ties still keep the pipe's.
  [[nodiscard]] SortedGrouped reverse(Where where = Where::current()) const {
    return {detail::reverse_ranks(ranked_, where), where};
  }

  /// The first `count` of each key. Most others are dropped before the shuffle.
  [[nodiscard]] Pipe<std::pair<K, V>> take(std::size_t count, Where where = Where::current()) const {
    return Grouped<K, V>(detail::order_groups(ranked_, where, &detail::Keyed::decode<V>, count)).pairs(where);
  }

 private:
  detail::Flow ranked_;
};

namespace detail {

/// Joins each of `others` in turn to tuples, by `join(tuples, other)`.
template <class K, class Tuple, class Join, class Other, class... Others>
auto join_each(const Pipe<std::pair<K, Tuple>>& tuples, const Join& join, const Other& other, const Others&... others) {
  auto wider = join(tuples.group({}), other)
                   .map_values(
                       [](const auto& pair) {
                         const std::tuple<Owned<decltype(pair.second)>> last(pair.second);
                         if constexpr (is_optional<Owned<decltype(pair.first)>>) {
                           return std::tuple_cat(pair.first.value_or(Tuple{}), last);
                         } else {
                           return std::tuple_cat(pair.first, last);
                         }
                       },
                       {});
  if constexpr (sizeof...(Others) == 0) {
    return wider;
  } else {
    return join_each(wider, join, others...);
  }
}

template <class Member, class K, class V>
auto as_tuples(const Grouped<K, V>& first) {
  return first.pairs({}).map_values([](Ref<V> value) { return std::tuple<Member>(Member(V(value))); }, {});
}

}  // namespace detail

// Joins of several inputs, which give (key, tuple of values). Each input is shuffled at most once.

template <class K, class V, class... W>
[[nodiscard]] auto join_all(const Grouped<K, V>& first, const Grouped<K, W>&... others) {
  return detail::join_each(
      detail::as_tuples<V>(first), [](const auto& a, const auto& b) { return a.join(b, {}); }, others...);
}
template <class K, class V, class... W>
[[nodiscard]] auto left_join_all(const Grouped<K, V>& first, const Grouped<K, W>&... others) {
  return detail::join_each(
      detail::as_tuples<V>(first), [](const auto& a, const auto& b) { return a.left_join(b, {}); }, others...);
}
template <class K, class V, class... W>
[[nodiscard]] auto outer_join_all(const Grouped<K, V>& first, const Grouped<K, W>&... others) {
  return detail::join_each(
      detail::as_tuples<std::optional<V>>(first), [](const auto& a, const auto& b) { return a.outer_join(b, {}); },
      others...);
}

}  // namespace trivet
