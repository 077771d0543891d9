#pragma once

#include "algebra/tile_pipe.hpp"

// Grids whose cells share a dictionary for each band. Their entries travel as ids, the keys of a band spill once, and
// work that needs only ids never reads them. That pays unless there are nearly as many keys as entries; then each cell
// has just the keys that it uses (see `TilePipe::cut`).

namespace trivet::detail {

/// The bands that a matrix of this size has, whatever the budget.
[[nodiscard]] std::uint32_t least_bands(const Resources& resources, std::uint64_t bytes = 0);

struct GridChoice {
  Grid grid;
  bool shares_keys;
};

/// For stored tiles in no order, of this measured size.
[[nodiscard]] GridChoice choose_grid(Planner& planner, const TilePipe& pieces, const MatrixType& type, std::uint64_t bytes);

/// Stored, whole tiles with any keys, as the cells of a grid that shares keys. `finish` gets each cell as
/// `sort_triples` leaves it.
[[nodiscard]] TilePipe into_shared_bands(const TilePipe& pieces, Grid grid, std::function<Tile(Task&, const Tile&)> finish);

/// A matrix that may be far larger than those that it came from, stored, and on a finer grid if its size asks for one.
[[nodiscard]] TilePipe fitted(Planner& planner, const TilePipe& matrix);

}  // namespace trivet::detail
