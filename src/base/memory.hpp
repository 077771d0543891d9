#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>

#include "base/free_ranges.hpp"

namespace trivet::detail {

struct ProgressBoard;

/// One engine's account of memory, and the pool that its large buffers come from.
///
/// A page fault costs more than most kernels spend on that page. So large buffers are cut from regions that ask for
/// huge pages, and a freed range is reused at any size before a new region is mapped.
class Memory : public std::enable_shared_from_this<Memory> {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  /// Before an allocation takes it past two thirds of the budget, it calls `relieve` until that returns false.
  void set_budget(std::size_t budget, std::function<bool()> relieve);

  /// Whether a buffer of this size comes from the pool, if this thread asks for it now.
  [[nodiscard]] static bool pools(std::size_t bytes);
  /// What is pooled starts at a cache line.
  void* allocate(std::size_t bytes, bool pooled);
  void release(void* data, std::size_t bytes, bool pooled) noexcept;

  /// Counts memory that was obtained elsewhere, such as the strings inside records.
  void charge(std::size_t bytes) noexcept;
  void refund(std::size_t bytes) noexcept { used_ -= bytes; }

  /// Gives free ranges back to the system until at most `keep` bytes of them are left.
  void trim(std::size_t keep) noexcept;

  [[nodiscard]] std::size_t budget() const { return limit_ / 2 * 3; }
  [[nodiscard]] std::size_t used() const { return used_; }
  [[nodiscard]] std::size_t peak() const { return peak_; }

  // These two are here because this account is what follows an engine's work from thread to thread.
  alignas(64) const std::atomic<bool>* interrupt = nullptr;
  std::shared_ptr<ProgressBoard> progress;

  /// The account that this thread's allocations go to; null outside an engine.
  [[nodiscard]] static Memory* current();

  /// Makes `memory` current on this thread while it lives.
  class Scope {
   public:
    explicit Scope(Memory* memory);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Memory* previous_;
  };

  /// While it lives, this thread's small buffers come from the pool too. It is for many that will be kept, which would
  /// each meet fresh small pages elsewhere.
  class Lasting {
   public:
    Lasting();
    Lasting(const Lasting&) = delete;
    Lasting& operator=(const Lasting&) = delete;
    ~Lasting();
  };

  /// While it lives, this thread's allocations ask for no relief.
  class Relieving {
   public:
    Relieving();
    Relieving(const Relieving&) = delete;
    Relieving& operator=(const Relieving&) = delete;
    ~Relieving();

   private:
    bool previous_;
  };

 private:
  void unmap_free(std::size_t keep, std::size_t page);

  std::size_t limit_ = SIZE_MAX / 2;
  std::size_t spare_bytes_ = 0;  ///< lets a stream of mixed sizes settle without new pages
  std::function<bool()> relieve_;
  alignas(64) std::atomic<std::size_t> used_ = 0;
  std::atomic<std::size_t> peak_ = 0;
  alignas(64) std::mutex mutex_;
  FreeRanges free_;
};

}  // namespace trivet::detail
