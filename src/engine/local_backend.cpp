#include "engine/local_backend.hpp"

#include "trivet/base/parallel.hpp"

namespace trivet::detail {

Dataset LocalBackend::run_stage(const Stage& stage, std::size_t output_partitions) {
  struct Output {
    std::vector<std::pair<std::size_t, BlockRun::value_type>> blocks;
    Measures measures;
  };
  std::vector<Output> outputs(stage.last.partitions);
  ++stages_;
  tasks_ += outputs.size();
  parallel_for(outputs.size(), [&](std::size_t partition) {
    Output& output = outputs[partition];
    BlockPtr previous;  // a block that goes to several partitions is stored once
    output.measures.counters = call(stage, partition, [&](std::size_t destination, const BlockPtr& block) {
      auto kept = block == previous ? output.blocks.back().second : store_.keep(block, stage.last.decode);
      output.blocks.emplace_back(destination, std::move(kept));
      output.measures.bytes += block->bytes();
      if (stage.route != nullptr) previous = block;
    });
  });

  Dataset dataset{std::vector<BlockRun>(output_partitions), {}};
  for (Output& output : outputs) {
    for (auto& [destination, block] : output.blocks) dataset.partitions[destination].push_back(std::move(block));
    dataset.measures.bytes += output.measures.bytes;
    for (const auto& [name, amount] : output.measures.counters) dataset.measures.counters[name] += amount;
  }
  return dataset;
}

Dataset LocalBackend::store(Step& barrier) { return run_stage(Stage::before(barrier), barrier.partitions); }

// A single task streams straight to the receiver. Several finish in any order, so their output is stored first.
void LocalBackend::deliver(Step& last, Receiver receive) {
  receive([&](BlockSink consume) {
    if (last.partitions == 1) {
      ++stages_;
      ++tasks_;
      call({last}, 0, [&](std::size_t, const BlockPtr& block) { consume(block); });
      return;
    }
    for (BlockRun& run : run_stage({last}, last.partitions).partitions) {
      for (auto& block : run) consume(std::exchange(block, nullptr)->load());
    }
  });
}

}  // namespace trivet::detail
