#pragma once

#include "trivet/kernels/structure.hpp"

// Cutting tiles into the cells of a grid, by the hashes of their keys.

namespace trivet::detail {

/// The hash bands that a tile's keys are to be cut into on one axis: `count` of them, from `first`, out of `total`.
struct BandRange {
  std::uint32_t first, count, total;
};

/// A whole tile cut into `rows.count * cols.count` whole tiles, row by row. Together they have all its keys.
[[nodiscard]] std::vector<Tile> cut_into_bands(const Tile& tile, BandRange rows, BandRange cols);

/// The ids of the keys in each band, ascending.
[[nodiscard]] std::vector<Buffer<std::uint32_t>> ids_by_band(const Dictionary& keys, std::uint32_t bands);

/// Where a key goes: its band, and its id in that band's dictionary.
struct BandPlace {
  std::uint32_t band, id;
};

/// The entries of a tile for each of `bands[0] * bands[1]` cells, row by row. `places` has one for each key of each
/// axis.
[[nodiscard]] std::vector<Triples> deal_entries(const Tile& tile, const std::array<Buffer<BandPlace>, 2>& places,
                                                std::array<std::uint32_t, 2> bands);

}  // namespace trivet::detail
