#pragma once

#include "engine/block_store.hpp"

namespace trivet::detail {

/// The operators up to `last`, and the router that spreads their output (null: it keeps its partition).
struct Stage {
  Step& last;
  const Router* route = nullptr;

  static Stage before(const Step& barrier) { return {*barrier.inputs[0], barrier.route ? &barrier.route : nullptr}; }
};

/// The partitions of `input` that task `partition` of `reader` reads: the first, and how many.
[[nodiscard]] inline std::pair<std::size_t, std::size_t> share_of(const Step& input, const Step& reader,
                                                                  std::size_t partition) {
  const std::size_t count = input.partitions / reader.partitions;
  return {partition * count, count};
}

/// One task, as every back end runs it: from the stored blocks of one partition to routed output blocks.
Counters run_task(const Stage& stage, std::size_t partition, BlockStore& store, RoutedSink output);

}  // namespace trivet::detail
