#pragma once

#include <cstdint>
#include <utility>

#include "trivet/base/arithmetic.hpp"
#include "trivet/pipe/pipe.hpp"

namespace trivet {

namespace detail {

/// `start(value)` opens a group's state, and `fold(state, value)` updates it.
template <class V, class State, class Start, class Fold>
class FoldCombiner final : public Combiner {
 public:
  FoldCombiner(Start start, Fold fold) : start_(std::move(start)), fold_(std::move(fold)) {}

  void add(std::span<const std::uint32_t> groups, const Records& records) override {
    const Column<V>& values = Batch<V>::of(records);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      groups[i] == states_.size() ? states_.push_back(start_(values[i])) : fold_(states_[groups[i]], values[i]);
    }
  }

  std::shared_ptr<const Records> take() override {
    auto batch = std::make_shared<Batch<State>>();
    for (State& state : states_) batch->column.push(std::move(state));
    states_ = {};
    return batch;
  }

 private:
  Start start_;
  Fold fold_;
  Buffer<State> states_;
};

template <class V, class State, class Start, class Fold>
MakeCombiner fold_with(Start start, Fold fold) {
  return
      [=]() -> std::unique_ptr<Combiner> { return std::make_unique<FoldCombiner<V, State, Start, Fold>>(start, fold); };
}

/// A pair of references to `a` and `b`, for one call of `Emit`.
template <class A, class B>
std::pair<const A&, const B&> both(const A& a, const B& b) {
  return {a, b};
}

}  // namespace detail

/// The records of a pipe by key. Each reduction folds what it can before the shuffle, always in the pipe's order, so
/// that its result has the same bits for any thread count. The order of the resulting keys is fixed, but not sorted.
template <class K, class V>
class Grouped {
  using Where = detail::Where;

 public:
  explicit Grouped(detail::NodePtr keyed) : node_(std::move(keyed)) {}

  /// Each key with the number of its records.
  [[nodiscard]] Pipe<std::pair<K, std::int64_t>> size(Where where = Where::current()) const {
    using Count = std::int64_t;
    return combine<Count>(where,
                          detail::fold_with<V, Count>([](auto&&) { return Count{1}; }, [](Count& n, auto&&) { ++n; }),
                          detail::fold_with<Count, Count>(std::identity{}, [](Count& n, Count more) { n += more; }));
  }

  /// Each key with its values folded by `f(V, V)`, which must be associative, and need not commute.
  template <class F>
  [[nodiscard]] Pipe<std::pair<K, V>> reduce(F f, Where where = Where::current()) const {
    const auto fold =
        detail::fold_with<V, V>([](detail::Ref<V> value) { return V(value); },
                                [f](V& state, detail::Ref<V> value) { state = V(f(std::move(state), V(value))); });
    return combine<V>(where, fold, fold);
  }

  /// Each key with the sum of its values. Integer overflow is an error.
  [[nodiscard]] Pipe<std::pair<K, V>> sum(Where where = Where::current()) const {
    return reduce([](V a, const V& b) { return detail::checked_plus<V>(std::move(a), b); }, where);
  }

  /// Every pair of a value from here and a value from `other` that have the same key.
  template <class W>
  [[nodiscard]] Pipe<std::pair<K, std::pair<V, W>>> join(const Grouped<K, W>& other,
                                                         Where where = Where::current()) const {
    using Joined = std::pair<K, std::pair<V, W>>;
    using Positions = std::span<const std::uint32_t>;
    const auto loop = [](const detail::Keyed& left, Positions lefts, const detail::Keyed& right, Positions rights,
                         detail::BlockSink out) {
      const auto& ours = detail::Batch<V>::of(*left.values);
      const auto& theirs = detail::Batch<W>::of(*right.values);
      Emit<Joined> emit(out);
      for (std::size_t i = 0; i < lefts.size(); ++i) {
        emit(detail::both(detail::decode_key<K>(left.keys[lefts[i]]), detail::both(ours[lefts[i]], theirs[rights[i]])));
      }
      emit.flush();
    };
    return Pipe<Joined>(detail::join_node(node_, other.node_, where, &detail::Batch<Joined>::decode, loop));
  }

 private:
  template <class>
  friend class Pipe;
  template <class, class>
  friend class Grouped;

  static Grouped from_pairs(detail::NodePtr pairs, Where where) {
    const auto loop = [](const detail::BlockPtr& block, detail::BlockSink out) {
      const auto& records = detail::Batch<std::pair<K, V>>::of(*block);
      detail::Texts keys;
      auto values = std::make_shared<detail::Batch<V>>();
      for (std::size_t i = 0; i < records.size(); ++i) {
        detail::encode_key<K>(records.first[i], keys);
        values->column.push(records.second[i]);
      }
      out(std::make_shared<detail::Keyed>(std::move(keys), std::move(values)));
    };
    return Grouped(detail::map_node(std::move(pairs), "key", where, &detail::Keyed::decode<V>, loop));
  }

  template <class State>
  Pipe<std::pair<K, State>> combine(Where where, detail::MakeCombiner partial, detail::MakeCombiner merge) const {
    using Pair = std::pair<K, State>;
    const auto loop = [](const detail::BlockPtr& block, detail::BlockSink out) {
      const auto& keyed = detail::Keyed::of(*block);
      const auto& states = detail::Batch<State>::of(*keyed.values);
      Emit<Pair> emit(out);
      for (std::size_t i = 0; i < keyed.size(); ++i)
        emit(detail::both(detail::decode_key<K>(keyed.keys[i]), states[i]));
      emit.flush();
    };
    auto states =
        detail::combine_node(node_, where, &detail::Keyed::decode<State>, std::move(partial), std::move(merge));
    return Pipe<Pair>(detail::map_node(std::move(states), "pair with keys", where, &detail::Batch<Pair>::decode, loop));
  }

  detail::NodePtr node_;
};

}  // namespace trivet
