#pragma once

#include <vector>

#include "trivet/kernels/kernels.hpp"

namespace trivet::detail {

/// Makes one whole tile of all that arrives for a cell: strips, partial results, pieces with other dictionaries.
/// Cells that come more than once are combined in the order of arrival. Zeros are kept.
class CellSum {
 public:
  /// Pieces are merged whenever they outgrow both `memory_share` and the sum so far.
  CellSum(const Kernels& kernels, Repeats rule, std::size_t memory_share)
      : kernels_(kernels), rule_(rule), share_(memory_share) {}

  void add(const Tile& tile);
  /// Requires that something was added.
  [[nodiscard]] Tile take();
  /// Whether tiles were merged, which may have made zeros.
  [[nodiscard]] bool has_merged() const { return merged_; }

 private:
  void end_strips();
  void merge_pieces();

  const Kernels& kernels_;
  Repeats rule_;
  std::size_t share_;
  std::vector<Tile> strips_;
  std::vector<Tile> pieces_;
  std::size_t waiting_bytes_ = 0;  ///< in the pieces after the first
  bool merged_ = false;
};

}  // namespace trivet::detail
