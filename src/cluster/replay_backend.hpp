#pragma once

#include <memory>

#include "cluster/protocol.hpp"
#include "engine/local_backend.hpp"

namespace trivet::detail {

/// What a task process got from its driver before any block.
struct Assignment {
  Channel channel;
  std::size_t threads;
  std::vector<LogEntry> log = {};
  TaskOrder order = {};
  std::size_t partition = 0;

  /// Null unless this process was started as a task. From then on, the process ends when its driver does.
  static std::unique_ptr<Assignment> receive();
};

/// The back end inside a task process. It answers each stage and action from the driver's log, without I/O, until it
/// reaches the ordered stage. Then it runs that one task and ends the process.
class ReplayBackend final : public LocalBackend {
 public:
  ReplayBackend(BlockStore& store, std::unique_ptr<Assignment> assignment)
      : LocalBackend(store), task_(std::move(assignment)) {}

  Dataset store(Step& barrier) override;
  void deliver(Step& last, Receiver receive) override;
  std::string once(FunctionRef<std::string()> action) override;
  [[nodiscard]] bool is_replayed() const override { return true; }

  /// Reports that the job function ended before it reached the ordered stage.
  [[noreturn]] void end_early(std::string_view cause);

 private:
  std::string next_outcome(const Stage* stage);
  void receive_inputs(const Stage& stage);
  [[nodiscard]] TaskAnswer run_ordered_task(const Stage& stage);
  [[noreturn]] void differ(std::string_view logged, std::string_view found);
  [[noreturn]] void answer(Frame::Kind kind, std::string_view payload);

  std::unique_ptr<Assignment> task_;
  std::size_t next_ = 0;
  bool has_read_all_ = false;
};

}  // namespace trivet::detail
