#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/memory.hpp"
#include "engine/spill_file.hpp"
#include "trivet/plan/planner.hpp"

namespace trivet::detail {

/// Keeps blocks between stages: in memory while the engine uses less than half its budget, and otherwise in spill
/// files. The rest is for running tasks, which never wait for memory: when they need more, more blocks spill.
class BlockStore : public std::enable_shared_from_this<BlockStore> {
 public:
  BlockStore(Resources resources, bool spill_everything);

  [[nodiscard]] BlockRun::value_type keep(const BlockPtr& block, Decode decode);

  [[nodiscard]] const Resources& resources() const { return resources_; }
  [[nodiscard]] bool spills_everything() const { return spill_everything_; }
  [[nodiscard]] Memory& memory() const { return *memory_; }
  [[nodiscard]] std::uint64_t bytes_spilled() const { return bytes_spilled_; }

 private:
  class Slot;
  using Residents = std::list<std::weak_ptr<Slot>>;

  /// Spills the youngest resident block that no task holds; false if there is none. Loops read their oldest blocks
  /// again and again, so those are the ones to keep.
  bool spill_one();
  // The mutex is held for these two.
  void list(const std::shared_ptr<Slot>& slot);
  void unlist(Slot& slot);
  [[nodiscard]] std::shared_ptr<const Shelved> write(std::span<const char> bytes);
  [[nodiscard]] std::shared_ptr<const Shelved> shelve(const Fingerprint& name, FunctionRef<Buffer<char>()> encode);

  Resources resources_;
  bool spill_everything_;
  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>();
  /// A file takes one write at a time, so threads use several.
  std::array<std::shared_ptr<SpillFile>, 8> files_;
  std::atomic<std::uint64_t> bytes_spilled_ = 0;

  std::mutex mutex_;
  Residents residents_;
  /// A block that is kept again gets the same slot. With two, each would take the other for a task that holds it.
  std::unordered_map<const Block*, std::weak_ptr<Slot>> slots_;
  std::map<Fingerprint, std::weak_ptr<const Shelved>> shelved_;
  std::size_t shelved_after_sweep_ = 0;
};

}  // namespace trivet::detail
