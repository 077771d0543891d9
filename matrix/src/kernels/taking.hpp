#pragma once

#include "trivet/kernels/tile.hpp"

namespace trivet::detail {

[[nodiscard]] inline std::size_t length_of(const Tile& tile, std::size_t row) {
  return tile.offsets[row + 1] - tile.offsets[row];
}

/// The tile with rows of the lengths that `offsets` gives. `choose(begin, end, out)` writes the positions of the
/// entries that those rows keep.
[[nodiscard]] Tile take(const Tile& tile, const Array<std::uint64_t>& offsets,
                        FunctionRef<void(std::size_t, std::size_t, std::uint64_t*)> choose);

}  // namespace trivet::detail
