#pragma once

#include <sys/types.h>

#include <optional>

#include "cluster/channel.hpp"

namespace trivet::detail {

/// A copy of this process that runs one function, for code that may crash or hang on bad input. It has one thread, no
/// open file but its channel, and no way to print. It ends with this object.
class Forked {
 public:
  /// `serve` may take no lock that another thread could hold now. It may allocate `most_bytes`.
  Forked(std::size_t most_bytes, FunctionRef<void(const Channel&)> serve);
  Forked(const Forked&) = delete;
  Forked& operator=(const Forked&) = delete;
  ~Forked();

  /// Its calls throw `Error` once the copy has ended.
  [[nodiscard]] const Channel& channel() const { return *channel_; }

  /// In the copy: ends it if it spends so much more processor time before the next such call.
  static void allow_seconds(std::uint64_t seconds);

 private:
  std::optional<Channel> channel_;
  pid_t id_ = -1;
};

}  // namespace trivet::detail
