#pragma once

#include <span>

#include "trivet/kernels/tile.hpp"

// The best entries of each row. Ties go to the smaller column.

namespace trivet {

/// The nearest number with so many significant decimal digits, from 1 to 15.
[[nodiscard]] double round_to_digits(double value, int digits);

namespace detail {

/// The `count` largest values of type `double`, after they are rounded to `digits` unless that is 0.
struct Best {
  std::size_t count = 0;
  int digits = 0;
};

/// The `count` entries of each row with the largest or the smallest `scores`, which are numbers, one for each entry.
[[nodiscard]] Tile top_per_row(const Tile& tile, const Values& scores, std::size_t count, bool largest);

/// The same by the tile's own values, which come out rounded. It rounds only those that could be among the best.
[[nodiscard]] Tile top_per_row(const Tile& tile, Best best);

/// Moves the best sums that are not 0 out of an array, in order and unrounded, and returns their number. It leaves
/// zeros behind. `first` is the column of the first sum.
std::size_t take_best(std::span<double> sums, std::uint32_t first, Best best, std::uint32_t* ids, double* values);

}  // namespace detail
}  // namespace trivet
