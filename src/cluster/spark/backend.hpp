#pragma once

#include "cluster/protocol.hpp"
#include "cluster/spark/session.hpp"
#include "engine/local_backend.hpp"

namespace trivet::detail {

/// Has Spark run each stage in task processes (see `ReplayBackend`). A stored result is one of Spark's shuffles, and is
/// known here by its number. A light stage on little data takes less time than Spark needs to start it, so it runs
/// here: its inputs are fetched, and its result is sent when a stage on Spark reads it.
class SparkBackend final : public LocalBackend {
 public:
  /// It sets the workers and the shared folder of `resources`.
  SparkBackend(BlockStore& store, Resources& resources, const SparkSetup& setup);

  Dataset store(Step& barrier) override;
  void deliver(Step& last, Receiver receive) override;
  std::string once(FunctionRef<std::string()> action) override { return log_.record(nullptr, action); }
  [[nodiscard]] bool is_replayed() const override { return true; }

 private:
  struct Stored {
    std::weak_ptr<const std::uint64_t> in_use;
    bool is_here, is_on_spark;
  };

  [[nodiscard]] bool runs_here(const Step& last, std::size_t outputs) const;
  void fetch_inputs(Step& last);
  void send_inputs(Step& last);
  void request(Frame::Kind kind, Step& last, std::size_t outputs);
  Measures receive_answers(const Step& last, BlockSink consume);

  SparkSession session_;
  const Resources& resources_;
  Log log_;
  std::size_t entries_sent_ = 0;
  std::uint64_t next_number_ = 0;
  std::map<std::uint64_t, Stored> stored_;
};

}  // namespace trivet::detail
