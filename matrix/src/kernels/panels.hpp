#pragma once

#include <span>

#include "trivet/kernels/tile.hpp"

// Products of tall, dense tiles of `double` that have equal rows, and are taken as one matrix, side by side.

namespace trivet::detail {

/// The transpose of the last tile times all of them, row by row.
[[nodiscard]] Buffer<double> cross_panels(std::span<const Tile> tiles);

/// The tiles times a small matrix with rows of `width` values.
[[nodiscard]] Buffer<double> combine_panels(std::span<const Tile> tiles, std::span<const double> factor,
                                            std::size_t width);

}  // namespace trivet::detail
