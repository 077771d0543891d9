#pragma once

#include "trivet/kernels/tile.hpp"

// Kernels that keep some of the entries of a tile that is not dense, and all of its keys. They are compiled once.

namespace trivet::detail {

[[nodiscard]] Tile without_entries(const Tile& tile);

/// The entries whose flag is set.
[[nodiscard]] Tile keep_entries(const Tile& tile, const Buffer<bool>& keep);

/// The entries whose key on `axis` has its flag set.
[[nodiscard]] Tile keep_by_key(const Tile& tile, Axis axis, const Buffer<bool>& keep);

/// The tile under `keys`, which are those with the ascending `ids` on `axis`. It alone here drops keys.
[[nodiscard]] Tile select_keys(const Tile& tile, Axis axis, const DictionaryPtr& keys,
                               std::span<const std::uint32_t> ids);

/// The entries whose row and column keys differ.
[[nodiscard]] Tile without_diagonal(const Tile& tile);

/// For each row, the value of the entry whose column has the same key, or else the single value `zero`.
[[nodiscard]] Values diagonal_values(const Tile& tile, const Values& zero);

/// The first `count` entries.
[[nodiscard]] Tile first_entries(const Tile& tile, std::size_t count);

/// The entries whose column id is below the border of their row key or, unless `lower`, is not.
[[nodiscard]] Tile keep_triangle(const Tile& tile, const Buffer<std::uint32_t>& borders, bool lower);

/// The entries whose row has a smaller number than their column, or an equal one and a column id from its border on.
[[nodiscard]] Tile keep_ascending(const Tile& tile, const double* of_row, const double* of_col,
                                  const Buffer<std::uint32_t>& borders);

}  // namespace trivet::detail
