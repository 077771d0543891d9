#pragma once

#include "trivet/kernels/tile.hpp"

// Means and deviations of the entries in each row of a `float` or `double` tile that is not dense. They are summed in
// `long double`, so that nothing overflows. A constant row has exactly its value as its mean.

namespace trivet::detail {

/// For each row that the tile covers; 0 for an empty one.
[[nodiscard]] Values row_means(const Tile& tile);
[[nodiscard]] Values row_deviations(const Tile& tile);

/// Each entry less its row's mean. Zeros may result.
[[nodiscard]] Tile center_rows(const Tile& tile);

/// Of a whole tile. It sums in doubles, without a transpose, unless they overflow.
[[nodiscard]] Values col_means(const Tile& tile);

}  // namespace trivet::detail
