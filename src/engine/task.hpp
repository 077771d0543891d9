#pragma once

#include "engine/block_store.hpp"
#include "trivet/base/counter.hpp"

namespace trivet::detail {

/// The operators up to `last`, and the router that spreads their output (null: it keeps its partition).
struct Stage {
  Step& last;
  const Router* route = nullptr;

  static Stage before(const Step& barrier) { return {*barrier.inputs[0], barrier.route ? &barrier.route : nullptr}; }
};

/// What a task has counted: for the planner, and in users' counters.
struct Counts {
  Counters own;
  CounterValues users;
};

/// One task, as every back end runs it: from the stored blocks of one partition to routed output blocks.
Counts run_task(const Stage& stage, std::size_t partition, BlockStore& store, RoutedSink output);

}  // namespace trivet::detail
