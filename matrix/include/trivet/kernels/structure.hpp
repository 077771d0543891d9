#pragma once

#include <span>
#include <vector>

#include "trivet/kernels/tile.hpp"

// Kernels that move entries and do no arithmetic, compiled once for all value types. Unless they say otherwise, they
// take tiles that are not dense.

namespace trivet::detail {

/// The same tile with a value for each entry.
[[nodiscard]] Tile with_entry_values(const Tile& tile);

/// The same tile with values that do not go by column.
[[nodiscard]] Tile with_row_values(const Tile& tile);

/// The same tile with values that all belong to entries: one for all, or one for each.
[[nodiscard]] Tile with_own_values(const Tile& tile);

/// Whether two single values are known to be the same.
[[nodiscard]] bool is_same_value(const Values& a, const Values& b);

/// One whole tile from strips that have equal dictionaries and ascending, disjoint rows.
[[nodiscard]] Tile concatenate(std::span<const Tile> strips);

/// A whole tile under other dictionaries. Entries whose keys they lack are dropped.
[[nodiscard]] Tile rekey(const Tile& tile, const DictionaryPtr& rows, const DictionaryPtr& cols);

/// A column vector with a value for each row that `tile` covers, zeros included. `tile` may be dense.
[[nodiscard]] Tile column_beside(const Tile& tile, Values values);

/// Of a whole tile, which may be dense.
[[nodiscard]] Tile transpose(const Tile& tile);

/// Entries in any order, by id. `values` has one for each, or one for all.
struct Triples {
  Array<std::uint32_t> rows, cols;
  Values values;
};

/// A whole tile of all `parts`, of which there is at least one. Repeats of a cell are still there, side by side and in
/// the order of `parts`: see `Kernels::combine_repeats`. If the columns ascend, only the rows are sorted.
[[nodiscard]] Tile sort_triples(std::vector<Triples> parts, DictionaryPtr rows, DictionaryPtr cols,
                                bool cols_ascend = false);

/// The same from tiles with any dictionaries.
[[nodiscard]] Tile sort_together(std::span<const Tile> tiles);

/// A whole tile under other keys, which `rows` and `cols` give for each of its own. Repeats are as for `sort_triples`.
[[nodiscard]] Tile rename(const Tile& tile, const Dictionary::Numbering& rows, const Dictionary::Numbering& cols);

/// `to[id]` for each id.
[[nodiscard]] Buffer<std::uint32_t> translate(std::span<const std::uint32_t> ids, const std::uint32_t* to);

/// For each entry, the id of its row.
[[nodiscard]] Buffer<std::uint32_t> row_ids(const Tile& tile);

}  // namespace trivet::detail
