#pragma once

#include "cluster/protocol.hpp"
#include "engine/local_backend.hpp"

namespace trivet::detail {

/// The driver of the test back end: it starts this program again for each task, and carries the encoded blocks.
///
/// Closures cannot be sent, so the child rebuilds them: it runs the job function from the start, and takes the outcome
/// of everything earlier from the driver's log (see `ReplayBackend`).
class ProcessBackend final : public LocalBackend {
 public:
  ProcessBackend(BlockStore& store, std::vector<std::string> arguments)
      : LocalBackend(store), arguments_(std::move(arguments)) {}

  Dataset store(Step& barrier) override;
  void deliver(Step& last, Receiver receive) override;
  std::string once(FunctionRef<std::string()> action) override { return log_.record(nullptr, action); }
  [[nodiscard]] bool is_replayed() const override { return true; }

 protected:
  Counts call(const Stage& stage, std::size_t partition, RoutedSink output) override;

 private:
  void send_task(const Channel& channel, const Stage& stage, std::size_t partition) const;

  std::vector<std::string> arguments_;
  Log log_;
};

}  // namespace trivet::detail
