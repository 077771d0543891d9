#include "engine/local_backend.hpp"

#include "trivet/base/parallel.hpp"

namespace trivet::detail {

LocalBackend::Output LocalBackend::run_kept(const Stage& stage, std::size_t partition) {
  Output output;
  BlockPtr previous;  // a block that goes to several partitions is stored once
  output.counts = call(stage, partition, [&](std::size_t destination, const BlockPtr& block) {
    auto kept = block == previous ? output.blocks.back().second : store_.keep(block, stage.last.decode);
    output.blocks.emplace_back(destination, std::move(kept));
    output.bytes += block->bytes();
    if (stage.route != nullptr) previous = block;
  });
  return output;
}

void LocalBackend::add_to_counters(const CounterValues& values) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, amount] : values) counters_[name] += amount;
}

void LocalBackend::add_counts(const Counts& counts, std::uint64_t bytes, Measures& measures) {
  measures.bytes += bytes;
  bytes_stored_ += bytes;
  for (const auto& [name, amount] : counts.own) measures.counters[name] += amount;
  add_to_counters(counts.users);
}

CounterValues LocalBackend::counters(bool reset) {
  const std::scoped_lock lock(mutex_);
  return reset ? std::exchange(counters_, {}) : counters_;
}

Dataset LocalBackend::store(Step& barrier) {
  const Stage stage = Stage::before(barrier);
  std::vector<Output> outputs(stage.last.partitions);
  count_stage(stage.last);
  parallel_for(outputs.size(), [&](std::size_t partition) { outputs[partition] = run_kept(stage, partition); });

  Dataset dataset{std::vector<BlockRun>(barrier.partitions), {}};
  for (Output& output : outputs) {
    for (auto& [destination, block] : output.blocks) dataset.partitions[destination].push_back(std::move(block));
    add_counts(output.counts, output.bytes, dataset.measures);
  }
  return dataset;
}

// A single task streams straight to the receiver. Of several, a few run ahead while the earliest is received.
void LocalBackend::deliver(Step& last, Receiver receive) {
  receive([&](BlockSink consume) {
    count_stage(last);
    if (last.partitions == 1) {
      add_to_counters(call({last}, 0, [&](std::size_t, const BlockPtr& block) { consume(block); }).users);
      return;
    }
    std::vector<std::pair<std::size_t, Output>> slots(pipeline_slots());
    std::size_t next = 0;
    pipeline([&](std::size_t slot) { return (slots[slot].first = next++) < last.partitions; },
             [&](std::size_t slot) { slots[slot].second = run_kept({last}, slots[slot].first); },
             [&](std::size_t slot) {
               Output output = std::exchange(slots[slot].second, {});
               for (auto& [destination, block] : output.blocks) consume(std::exchange(block, nullptr)->load());
               add_to_counters(output.counts.users);
             });
  });
}

}  // namespace trivet::detail
