#pragma once

#include <span>
#include <vector>

#include "trivet/kernels/tile.hpp"

// Kernels that move entries and do no arithmetic, compiled once for all value types. Unless they say otherwise, they
// take tiles that are not dense.

namespace trivet::detail {

/// The same tile with a value for each entry.
[[nodiscard]] Tile with_entry_values(const Tile& tile);

/// One whole tile from strips that have equal dictionaries and ascending, disjoint rows.
[[nodiscard]] Tile concatenate(std::span<const Tile> strips);

/// A whole tile under dictionaries that contain its own.
[[nodiscard]] Tile rekey(const Tile& tile, const DictionaryPtr& rows, const DictionaryPtr& cols);

/// The entries whose flag is set.
[[nodiscard]] Tile keep_entries(const Tile& tile, const Buffer<bool>& keep);

[[nodiscard]] Tile without_diagonal(const Tile& tile);

/// The `count` largest or smallest entries of each row; ties go to the smaller column. The values must be numbers.
[[nodiscard]] Tile top_per_row(const Tile& tile, std::size_t count, bool largest);

/// Of a whole tile, which may be dense.
[[nodiscard]] Tile transpose(const Tile& tile);

/// Entries in any order, by id. `values` has one for each, or one for all.
struct Triples {
  Array<std::uint32_t> rows, cols;
  Values values;
};

/// A whole tile of all `parts`, of which there is at least one. Repeats of a cell are still there, side by side and in
/// the order of `parts`: see `Kernels::combine_repeats`.
[[nodiscard]] Tile sort_triples(std::vector<Triples> parts, DictionaryPtr rows, DictionaryPtr cols);

/// The same from tiles with any dictionaries.
[[nodiscard]] Tile sort_together(std::span<const Tile> tiles);

/// For each entry, the id of its row.
[[nodiscard]] Buffer<std::uint32_t> row_ids(const Tile& tile);

/// The hash bands that a tile's keys are to be cut into on one axis: `count` of them, from `first`, out of `total`.
struct BandRange {
  std::uint32_t first, count, total;
};

/// A whole tile cut into `rows.count * cols.count` whole tiles, row by row. Together they have all its keys.
[[nodiscard]] std::vector<Tile> cut_into_bands(const Tile& tile, BandRange rows, BandRange cols);

}  // namespace trivet::detail
