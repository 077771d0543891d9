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

  CounterValues counters(bool reset) override;

  [[nodiscard]] std::uint64_t stages() const { return stages_; }
  [[nodiscard]] std::uint64_t tasks() const { return tasks_; }
  [[nodiscard]] std::uint64_t bytes_stored() const { return bytes_stored_; }

 protected:
  [[nodiscard]] BlockStore& blocks() const { return store_; }

  void count_stage(const Step& last) {
    ++stages_;
    tasks_ += last.partitions;
  }
  /// Adds what a task counted to the engine's totals and to the measures of its stage.
  void add_counts(const Counts& counts, std::uint64_t bytes, Measures& measures);

  /// Where a task runs: here, on the calling thread.
  virtual Counts call(const Stage& stage, std::size_t partition, RoutedSink output) {
    return run_task(stage, partition, store_, output);
  }

 private:
  struct Output {
    std::vector<std::pair<std::size_t, BlockRun::value_type>> blocks;  ///< each with its destination
    std::uint64_t bytes = 0;
    Counts counts;
  };
  [[nodiscard]] std::size_t tasks_at_once(const Step& last) const;
  Output run_kept(const Stage& stage, std::size_t partition);
  void add_to_counters(const CounterValues& values);

  BlockStore& store_;
  std::atomic<std::uint64_t> stages_ = 0;
  std::atomic<std::uint64_t> tasks_ = 0;
  std::atomic<std::uint64_t> bytes_stored_ = 0;
  std::mutex mutex_;
  CounterValues counters_;
};

}  // namespace trivet::detail
