#include "engine/local_backend.hpp"

#include <malloc.h>

#include "trivet/base/parallel.hpp"

namespace trivet::detail {

// A task works in a few times its input, or its share. The threads that are left over serve the loops inside the tasks.
std::size_t LocalBackend::tasks_at_once(const Step& last) const {
  constexpr std::size_t working_copies = 4;
  const Resources& resources = store_.resources();
  const std::uint64_t each = std::min<std::uint64_t>(resources.share(), input_bytes(last) / last.partitions) + 1;
  return std::max<std::size_t>(2, resources.budget / 2 / (working_copies * each));
}

LocalBackend::Output LocalBackend::run_kept(const Stage& stage, std::size_t partition) {
  Output output;
  BlockPtr previous;  // a block that goes to several partitions is stored once
  output.counts = call(stage, partition, [&](std::size_t destination, const BlockPtr& block) {
    auto kept = block == previous ? output.blocks.back().second : store_.keep(block, stage.last.decode);
    output.blocks.emplace_back(destination, std::move(kept));
    output.bytes += block->bytes();
    if (stage.route != nullptr) previous = block;
  });
  if (stage.last.is_last_run) release_inputs(stage.last, partition);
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
  const std::uint64_t spilled_before = store_.bytes_spilled();
  parallel_lanes(outputs.size(), outputs.size() > 1 ? tasks_at_once(stage.last) : 1,
                 [&](std::size_t, std::size_t partition) { outputs[partition] = run_kept(stage, partition); });

  // Small blocks come from malloc, which would keep their pages beside the pool's.
  if (store_.bytes_spilled() >= spilled_before + store_.resources().share()) ::malloc_trim(0);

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
    make_in_order(
        last.partitions, [&](std::size_t partition) { return run_kept({last}, partition); },
        [&](Output output) {
          for (auto& [destination, block] : output.blocks) consume(std::exchange(block, nullptr)->load());
          add_to_counters(output.counts.users);
        },
        tasks_at_once(last) + 1);
  });
}

}  // namespace trivet::detail
