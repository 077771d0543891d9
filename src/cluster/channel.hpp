#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "trivet/plan/step.hpp"

// What a driver and a task process say to each other. The driver sends an order, the task's input blocks and `end`.
// The task reads all of that, and then answers with its output blocks and `end` (holding its counters), or `error`.

namespace trivet::detail {

/// A task process finds its channel on this descriptor, and knows what it is by this variable.
inline constexpr int task_descriptor = 3;
inline constexpr const char* task_variable = "TRIVET_TASK";

/// One thing that the driver did: a stage, or an action of its own. A task process reads the outcome from here.
struct LogEntry {
  std::vector<std::string> plan;  ///< a line for each step of the stage; empty for an action
  bool failed = false;
  std::string outcome = {};  ///< the encoded result, or the error's message
};

/// Run one partition of the stage at the end of the log.
struct TaskOrder {
  std::vector<LogEntry> log;
  std::uint64_t partition = 0;
  std::uint64_t budget = 0;
  std::uint64_t least_partitions = 0;
};

/// The steps of a stage with their source lines and partition counts. Replay must find the same.
[[nodiscard]] std::vector<std::string> describe_stage(const Step& last);

struct Frame {
  enum class Kind : std::uint8_t { order, block, error, end };
  Kind kind = Kind::end;
  std::uint32_t input = 0;  ///< which of the stage's barriers a block is from
  std::uint64_t partition = 0;
  Buffer<char> payload = {};

  [[nodiscard]] std::string_view bytes() const { return {payload.data(), payload.size()}; }
  [[nodiscard]] BlockPtr block(Decode decode) const;
};

/// One end of a socket pair. Both calls throw `Error` if the other end has gone.
class Channel {
 public:
  explicit Channel(File socket) : socket_(std::move(socket)) {}

  void send(Frame::Kind kind, std::string_view payload, std::size_t input = 0, std::size_t partition = 0) const;
  void send(const Block& block, std::size_t input, std::size_t partition) const;
  [[nodiscard]] Frame receive() const;

 private:
  File socket_;
};

}  // namespace trivet::detail
