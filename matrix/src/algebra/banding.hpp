#pragma once

#include "algebra/tile_pipe.hpp"

// Putting entries on a grid. Where they can, its cells share a dictionary for each band. Entries then travel as ids,
// the keys of a band spill once, and work that needs only ids never reads them. That pays unless there are nearly as
// many keys as entries; then each cell has just the keys that it uses (see `TilePipe::cut`).

namespace trivet::detail {

/// The bands that a matrix of this size has, whatever the budget.
[[nodiscard]] std::uint32_t least_bands(const Resources& resources, std::uint64_t bytes = 0);

struct Gathering {
  std::array<bool, 2> is_unit;
  Repeats repeats;
  /// Makes a cell, from what its argument gives: the entries with their repeats combined, and zeros kept.
  std::function<Tile(Task&, FunctionRef<Tile()>)> finish;
};

/// Whole tiles with any keys and repeated cells, as a matrix on the grid that their measured size asks for. They may be
/// read several times.
[[nodiscard]] TilePipe gathered(Planner& planner, const TilePipe& pieces, std::uint64_t bytes, const Gathering& how);

/// The sum of a product's stored parts, if that is too large for the grid of its factors.
[[nodiscard]] std::optional<TilePipe> on_finer_grid(Planner& planner, const TilePipe& parts);

/// The same matrix, with cells that can be held whole.
[[nodiscard]] TilePipe fitted(Planner& planner, const TilePipe& matrix);

}  // namespace trivet::detail
