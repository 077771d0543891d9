#pragma once

#include <algorithm>

#include "trivet/kernels/structure.hpp"

// The ways between a tile's two forms: compressed rows, and a dense array in which `zero` means "absent".

namespace trivet::detail {

template <class V>
Tile compressed(const Tile& tile, const V& zero) {
  if (!tile.is_dense()) return tile;
  const V* const values = tile.values.as<V>();
  const std::size_t width = tile.cols->size();
  const Array<std::uint64_t> offsets = offsets_from(even_offsets(tile.rows->size(), width), [&](std::size_t row) {
    return width - static_cast<std::size_t>(std::count(values + row * width, values + (row + 1) * width, zero));
  });
  const std::size_t entries = offsets[tile.rows->size()];
  const bool full = entries == tile.values.count;
  Buffer<std::uint32_t> ids(entries);
  Buffer<V> kept(full ? 0 : entries);
  parallel_rows(offsets, [&, out_ids = ids.data(), out = kept.data()](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin, next = offsets[begin]; row < end; ++row) {
      const V* const from = values + row * width;
      const std::size_t last = offsets[row + 1];
      for (std::uint32_t col = 0; next < last; next += from[col++] == zero ? 0 : 1) {
        out_ids[next] = col;
        if (!full) out[next] = from[col];
      }
    }
  });
  return {
      tile.rows, tile.cols, 0, offsets, std::move(ids), Spread::by_entry, full ? tile.values : erase(std::move(kept))};
}

/// The values of a dense vector over `own` keys, for `wanted` keys instead; `absent` where it has none.
template <class V>
Values values_for(const Values& values, const Dictionary& own, const Dictionary& wanted, const V& absent) {
  if (own.equals(wanted)) return values;
  const Array<std::uint32_t> ids = wanted.ids_in(own);
  return erase(tabulate<V>(ids.size(), [absent, from = values.as<V>(), id = ids.data()](std::size_t i) -> V {
    const V* const choice = id[i] == no_id ? &absent : from + id[i];
    return *choice;
  }));
}

/// A whole tile as a dense one with the given keys. One that has every cell shares its values.
template <class V>
Tile dense(const Tile& tile, const DictionaryPtr& rows, const DictionaryPtr& cols, const V& zero) {
  const bool same_rows = rows->equals(*tile.rows);
  const bool same_cols = cols->equals(*tile.cols);
  if (tile.is_dense() || tile.is_full()) {
    if (same_rows && same_cols) return dense_tile(rows, cols, tile.values);
    if (same_rows && rows->size() == 1) return dense_tile(rows, cols, values_for(tile.values, *tile.cols, *cols, zero));
    if (same_cols && cols->size() == 1) return dense_tile(rows, cols, values_for(tile.values, *tile.rows, *rows, zero));
  }
  const Tile source = rekey(compressed(tile, zero), rows, cols);
  const std::size_t width = cols->size();
  Buffer<V> values(rows->size() * width);
  const auto fill = [&, from = source.values.as<V>()](std::size_t begin, std::size_t end) {
    std::fill(values.data() + begin * width, values.data() + end * width, zero);
    for (std::size_t row = begin; row < end; ++row) {
      for (std::size_t at = source.offsets[row]; at < source.offsets[row + 1]; ++at)
        values[row * width + source.ids[at]] = from[source.value_index(row, at)];
    }
  };
  parallel_ranges(rows->size(), fill, 1 + light_grain / (width + 1));
  return dense_tile(rows, cols, erase(std::move(values)));
}

}  // namespace trivet::detail
