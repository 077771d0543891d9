#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "trivet/kernels/tile.hpp"

namespace trivet::detail {

/// A tile rearranged for repeated products with a dense row vector `x`.
///
/// A *term* is `x[row]` times one value of that row. Rows of a graph have one value or a few, so there are far fewer
/// terms than entries: each step computes the terms once, and an entry only names its term, in 16 bits. Where most
/// values differ, the term is `x[row]` alone and the entries carry their values.
///
/// Terms are cut into bands and columns into windows, so that a band and a window stay in the L2 cache together. Within
/// such a block, columns are sorted by their number of entries and taken four at a time: four independent sums, and
/// loop lengths that the branch predictor learns. Each column still adds its terms in row order, so the result has the
/// bits of the plain loop. The terms of long rows come first in their band, where they share the L1 cache.
struct VectorLayout {
  static constexpr std::size_t lanes = 4;
  static constexpr std::size_t band_stride = std::size_t{1} << 16;
  /// The last place of each band holds zero, and pads the shorter lanes.
  static constexpr std::uint16_t padding = band_stride - 1;

  struct Band {
    Buffer<std::uint32_t> rows;  ///< of each term
    Values values;               ///< of each term, unless the entries carry them
  };
  struct Block {
    Buffer<std::uint16_t> lengths;  ///< of each group of lanes
    Buffer<std::uint16_t> cols;     ///< of each lane, within the window; a spare lane repeats its group's first
    Buffer<std::uint16_t> terms;    ///< interleaved by lane
    Values values;                  ///< beside `terms`, if the entries carry them
  };

  bool entries_carry_values = false;
  std::size_t window = 0;
  std::size_t windows = 0;
  std::vector<Band> bands;
  std::vector<Block> blocks;  ///< by window, then band

  /// Empty where the tile is too small or too sparse to gain.
  static std::optional<VectorLayout> of(const Tile& given);
};

/// What a tile of a persisted matrix builds on first use, and keeps while it stays in memory.
struct TileCache {
  /// False for a tile that was read back for one task, for which nothing is worth building.
  const bool lasts;

  explicit TileCache(bool is_lasting) : lasts(is_lasting) {}

  /// The layout of the tile (`row_axis`: the vector meets its rows) or of its transpose; null if it has none.
  const VectorLayout* layout(const Tile& tile, Axis meets);

  /// Null where one thread does as well without.
  const Tile* transposed(const Tile& tile);

 private:
  std::mutex mutex_;
  std::array<bool, 2> tried_ = {false, false};
  std::array<std::optional<VectorLayout>, 2> layouts_;
  std::optional<Tile> transposed_;
};

}  // namespace trivet::detail
