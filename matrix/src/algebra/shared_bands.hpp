#pragma once

#include "algebra/tile_pipe.hpp"

namespace trivet::detail {

/// Stored whole tiles with any keys, on a grid whose cells share a dictionary for each band. `finish` gets each cell
/// sorted, with its repeats.
[[nodiscard]] TilePipe into_shared_bands(const TilePipe& pieces, Grid grid,
                                         std::function<Tile(Task&, const Tile&)> finish);

}  // namespace trivet::detail
