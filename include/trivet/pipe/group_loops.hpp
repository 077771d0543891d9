#pragma once

#include "trivet/pipe/loops.hpp"
#include "trivet/pipe/stream.hpp"

// The typed loops behind `Grouped`.

namespace trivet::detail {

/// `start(value)` opens a group's state, and `fold(state, value)` updates it.
template <class V, class State, class Start, class Fold>
class FoldCombiner final : public Combiner {
 public:
  FoldCombiner(Start start, Fold fold) : start_(std::move(start)), fold_(std::move(fold)) {}

  void add(Positions groups, const Records& records) override {
    const Column<V>& values = Batch<V>::of(records);
    for (std::size_t i = 0; i < groups.size(); ++i)
      groups[i] == states_.size() ? states_.push_back(start_(values[i])) : fold_(states_[groups[i]], values[i]);
  }

  RecordsPtr take() override {
    auto batch = std::make_shared<Batch<State>>();
    if constexpr (requires { batch->column.values; }) {
      batch->column.values = std::move(states_);
    } else {
      for (State& state : states_) batch->column.push(std::move(state));
    }
    states_ = {};
    return batch;
  }

  [[nodiscard]] std::size_t bytes() const override {
    std::size_t total = states_.size() * sizeof(State);
    for (const State& state : states_) total += owned_bytes(state);
    return total;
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

/// Each key with `finish(value)`.
template <class K, class V, class Finish>
auto finished_pairs(const Flow& keyed, Where where, Finish finish) {
  using Pair = std::pair<K, Owned<std::invoke_result_t<const Finish&, const V&>>>;
  const auto loop = [=](const BlockPtr& block, BlockSink out) {
    const Column<V>& values = Batch<V>::of(*Keyed::of(*block).values);
    Column<Pair> pairs = {decoded_keys<K>(Keyed::of(*block).keys), {}};
    if constexpr (std::same_as<Finish, std::identity>) {
      pairs.second.append(values);
    } else {
      for (std::size_t i = 0; i < values.size(); ++i) pairs.second.push(finish(static_cast<Argument<V>>(values[i])));
    }
    out(Batch<Pair>::with(std::move(pairs)));
  };
  return Pipe<Pair>(map_flow(keyed, "pair with keys", where, &Batch<Pair>::decode, false, Keys::kept, loop).node);
}

/// Calls `visit(groups, emit)` for each key. What it emits stays under that key.
template <class K, class U, class Visit>
Pipe<std::pair<K, U>> each_group(std::vector<Flow> inputs, const char* name, Where where, Visit visit) {
  const auto loop = [visit](Groups& groups, BlockSink out) {
    Texts keys;
    const auto add_keys = [&](std::size_t count) {
      while (keys.size() < count) keys.push_padded(groups.key());
    };
    const auto pass_on = [&](const BlockPtr& block) {
      add_keys(Records::of(*block).size());
      out(std::make_shared<Keyed>(std::exchange(keys, {}), as_records(block)));
    };
    Emit<U> emit(pass_on);
    for (; groups.next(); add_keys(emit.waiting())) visit(groups, emit);
    emit.flush();
  };
  return finished_pairs<K, U>(cogroup_flow(std::move(inputs), name, where, &Keyed::decode<U>, loop), where,
                              std::identity{});
}

/// One side of some matches. `Side` is `V`, or an optional of it where a partner may be missing.
template <class V, class Side>
Column<Side> side_of(const Matched& matched, std::size_t side) {
  Column<Side> column;
  if constexpr (std::same_as<V, Side>) {
    gather(column, Batch<V>::of(*matched.values[side]), matched.positions[side]);
  } else {
    for (const std::uint32_t at : matched.positions[side])
      column.push(at == no_partner ? Side() : Side(std::in_place, Batch<V>::of(*matched.values[side])[at]));
  }
  return column;
}

template <class K, class V, class W, class Left, class Right>
BlockPtr pair_up(Matched& matched) {
  return Batch<std::pair<K, std::pair<Left, Right>>>::with(
      {decoded_keys<K>(std::move(matched.keys)), {side_of<V, Left>(matched, 0), side_of<W, Right>(matched, 1)}});
}

}  // namespace trivet::detail
