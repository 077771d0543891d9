#pragma once

#include "trivet/pipe/operators.hpp"

// An external merge sort on encoded keys, within one task. Ranked records with equal keys go by their ranks, and any
// that still tie keep their order.

namespace trivet::detail {

/// The positions of a block's records in order.
[[nodiscard]] Buffer<std::uint32_t> order_of(const Keyed& records, bool is_ranked);

/// Merges sorted runs, which must outlive it. It holds one block of each.
class RunMerger {
 public:
  RunMerger(std::span<const BlockRun> runs, bool is_ranked);
  RunMerger(const RunMerger&) = delete;
  RunMerger& operator=(const RunMerger&) = delete;
  ~RunMerger();

  /// Null at the end.
  [[nodiscard]] BlockPtr next();

 private:
  class Cursor;
  std::vector<Cursor> cursors_;
  std::vector<Cursor*> heap_;
};

/// A task's share of an input, sorted. What exceeds its share of memory goes into runs, which may spill.
class SortedRecords {
 public:
  SortedRecords(Task& task, std::size_t input, bool is_ranked);

  /// A block that is not empty; null at the end.
  [[nodiscard]] BlockPtr next();

 private:
  void sort(std::vector<BlockPtr>& blocks, std::size_t bytes, bool is_ranked);
  [[nodiscard]] BlockPtr next_in_memory();

  std::shared_ptr<Records> all_;
  Buffer<std::uint32_t> order_;
  std::size_t done_ = 0;
  std::size_t per_block_ = 1;
  std::vector<BlockRun> runs_;
  std::unique_ptr<RunMerger> merger_;
};

}  // namespace trivet::detail
