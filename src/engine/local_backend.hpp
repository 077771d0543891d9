#pragma once

#include <atomic>

#include "engine/task.hpp"

namespace trivet::detail {

/// Runs the tasks of a stage on the engine's threads, and keeps their output in the engine's store.
class LocalBackend : public Backend {
 public:
  explicit LocalBackend(BlockStore& store) : store_(store) {}

  Dataset store(Step& barrier) override;
  void deliver(Step& last, Receiver receive) override;
  std::string once(FunctionRef<std::string()> action) override { return action(); }
  [[nodiscard]] bool is_replayed() const override { return false; }

  [[nodiscard]] std::uint64_t stages() const { return stages_; }
  [[nodiscard]] std::uint64_t tasks() const { return tasks_; }

 protected:
  [[nodiscard]] BlockStore& blocks() const { return store_; }

  /// Where a task runs: here, on the calling thread.
  virtual Counters call(const Stage& stage, std::size_t partition, RoutedSink output) {
    return run_task(stage, partition, store_, output);
  }

 private:
  Dataset run_stage(const Stage& stage, std::size_t output_partitions);

  BlockStore& store_;
  std::atomic<std::uint64_t> stages_ = 0;
  std::atomic<std::uint64_t> tasks_ = 0;
};

}  // namespace trivet::detail
