#pragma once

#include <set>

#include "cluster/channel.hpp"
#include "engine/task.hpp"

// What a driver and a task process say to each other. The task gets each entry of the log, an order, the pieces of its
// input blocks in any order, and `end`. It reads all of that, and then answers with its output blocks and `end`, or
// with `error`.

namespace trivet::detail {

/// A task process finds its channel on these descriptors, and knows what it is by this variable, which holds its
/// threads.
inline constexpr int task_in = 3;
inline constexpr int task_out = 4;
inline constexpr const char* task_variable = "TRIVET_TASK";

struct Fault {
  std::string message;
  bool is_usage = false;

  static Fault of(const std::exception& error);
  [[noreturn]] void raise() const;
};

/// One thing that the driver did: a stage, or an action of its own. A task process reads the outcome from here.
struct LogEntry {
  std::vector<std::string> plan;  ///< a line for each step of the stage; empty for an action
  std::optional<Fault> fault = {};
  std::string outcome = {};
};

/// Run the stage that follows the log, for the partition in the frame.
struct TaskOrder {
  std::vector<std::string> plan;
  std::uint64_t budget = 0;
  std::uint64_t least_partitions = 0;
  std::uint64_t workers = 0;
  bool optimize = true;
  /// If there is one, output beyond the first few blocks goes to a file there, which a `file` frame names.
  std::string folder = {};
};

/// The payload of a task's `end`.
struct TaskAnswer {
  Counts counts;
  std::uint64_t bytes = 0;
};

[[nodiscard]] TaskOrder order_for(const Step& last, const Resources& resources);

/// The steps of a stage with their source lines and partition counts. Replay must find the same.
[[nodiscard]] std::vector<std::string> describe_stage(const Step& last);

/// The partitions that one task reads of each of `stage_inputs(last)`.
[[nodiscard]] std::vector<std::set<std::size_t>> partitions_read(Step& last, std::size_t partition);

/// The driver's log, with each entry encoded.
class Log {
 public:
  /// Runs `action`, which is the stage that ends in `last` unless that is null, and notes how it ended.
  std::string record(const Step* last, FunctionRef<std::string()> action);
  [[nodiscard]] const std::vector<std::string>& entries() const { return entries_; }

 private:
  std::vector<std::string> entries_;
};

}  // namespace trivet::detail
