#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "base/file.hpp"
#include "base/memory.hpp"
#include "trivet/plan/planner.hpp"

namespace trivet::detail {

/// Keeps blocks between stages: in memory while the engine uses less than half its budget, and otherwise in one
/// private, checksummed spill file. The other half is for running tasks, which never wait for memory.
class BlockStore : public std::enable_shared_from_this<BlockStore> {
 public:
  BlockStore(Resources resources, bool spill_everything)
      : resources_(std::move(resources)), spill_everything_(spill_everything) {}

  [[nodiscard]] BlockRun::value_type keep(const BlockPtr& block, Decode decode);

  [[nodiscard]] const Resources& resources() const { return resources_; }
  [[nodiscard]] bool spills_everything() const { return spill_everything_; }
  [[nodiscard]] Memory& memory() const { return *memory_; }
  [[nodiscard]] std::uint64_t bytes_spilled() const { return bytes_spilled_; }

 private:
  class Slot;
  using Residents = std::list<std::weak_ptr<Slot>>;

  /// Spills the youngest resident block; false if there is none. Loops read their oldest blocks again and again, so
  /// those are the ones to keep.
  bool spill_one();
  /// Appends to the spill file, and returns the offset.
  std::uint64_t write(std::string_view bytes);

  Resources resources_;
  bool spill_everything_;
  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>();
  std::atomic<std::uint64_t> bytes_spilled_ = 0;

  std::mutex mutex_;
  Residents residents_;
  File file_;
  std::uint64_t file_end_ = 0;
};

}  // namespace trivet::detail
