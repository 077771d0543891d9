#include "trivet/kernels/selection.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/taking.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// The first entries of each row.
Tile take_fronts(const Tile& tile, const Array<std::uint64_t>& offsets) {
  return take(tile, offsets, [&](std::size_t begin, std::size_t end, std::uint64_t* out) {
    for (std::size_t row = begin; row < end; ++row)
      std::iota(out + (offsets[row] - offsets[begin]), out + (offsets[row + 1] - offsets[begin]), tile.offsets[row]);
  });
}

}  // namespace

Tile take(const Tile& tile, const Array<std::uint64_t>& offsets,
          FunctionRef<void(std::size_t, std::size_t, std::uint64_t*)> choose) {
  const std::size_t kept = offsets[tile.row_count()];
  if (kept == tile.entries()) return tile;
  const bool words = tile.spread == Spread::by_entry && tile.values.type->is_word;
  Buffer<std::uint32_t> ids(kept);
  Buffer<std::uint64_t> positions(kept);  // words take the place of their positions while those are in the cache
  parallel_rows(tile.offsets, [&, out = positions.data()](std::size_t begin, std::size_t end) {
    choose(begin, end, out + offsets[begin]);
    for (std::size_t i = offsets[begin], last = offsets[end]; i < last; ++i) {
      ids[i] = tile.ids[out[i]];
      if (words) out[i] = tile.values.as<Word>()[out[i]].bits;
    }
  });
  Values values = tile.values;
  if (tile.spread == Spread::by_entry) {
    values = words ? Values{values.type, Array(std::move(positions)).shared(), kept}
                   : values.type->gather(values, positions);
  }
  return {tile.rows, tile.cols, tile.first_row, offsets, std::move(ids), tile.spread, std::move(values)};
}

Tile without_entries(const Tile& tile) {
  return {tile.rows,
          tile.cols,
          tile.first_row,
          Buffer<std::uint64_t>(tile.offsets.size(), 0),
          Buffer<std::uint32_t>(0),
          Spread::by_entry,
          tile.values.type->concatenate({})};
}

Tile keep_entries(const Tile& tile, const Buffer<bool>& keep) {
  const bool* const flags = keep.data();
  const Array<std::uint64_t> offsets = offsets_from(tile.offsets, [&](std::size_t row) {
    return static_cast<std::uint64_t>(std::count(flags + tile.offsets[row], flags + tile.offsets[row + 1], true));
  });
  return take(tile, offsets, [&](std::size_t begin, std::size_t end, std::uint64_t* out) {
    const std::uint64_t* const last = out + (offsets[end] - offsets[begin]);
    for (std::size_t at = tile.offsets[begin]; out < last; out += flags[at++] ? 1 : 0) *out = at;
  });
}

Tile keep_by_key(const Tile& tile, Axis axis, const Buffer<bool>& keep) {
  if (axis == col_axis)
    return keep_entries(tile, tabulate<bool>(tile.entries(), [&](std::size_t at) { return keep[tile.ids[at]]; }));
  return take_fronts(tile, offsets_from(tile.offsets, [&](std::size_t row) {
                       return keep[tile.first_row + row] ? length_of(tile, row) : 0;
                     }));
}

Tile select_keys(const Tile& given, Axis axis, const DictionaryPtr& keys, std::span<const std::uint32_t> ids) {
  if (keys == given.keys(axis)) return given;
  if (axis == col_axis) {
    const Array<std::uint32_t> to = given.cols->ids_in(*keys);
    Tile kept = with_own_values(keep_entries(
        given, tabulate<bool>(given.entries(), [&](std::size_t at) { return to[given.ids[at]] != no_id; })));
    return {kept.rows, keys, kept.first_row, kept.offsets, translate(kept.ids, to.data()), kept.spread, kept.values};
  }
  const auto first = std::ranges::lower_bound(ids, given.first_row);
  const std::span own(first, std::ranges::lower_bound(ids, given.first_row + given.row_count()));
  Buffer<bool> flags(given.row_count(), false);
  for (const std::uint32_t id : own) flags[id - given.first_row] = true;
  const Tile kept = with_own_values(take_fronts(
      given, offsets_from(given.offsets, [&](std::size_t row) { return flags[row] ? length_of(given, row) : 0; })));
  const auto offset = [&](std::size_t i) {
    return i < own.size() ? kept.offsets[own[i] - given.first_row] : kept.entries();
  };
  return {keys,
          kept.cols,
          static_cast<std::uint32_t>(first - ids.begin()),
          tabulate<std::uint64_t>(own.size() + 1, offset),
          kept.ids,
          kept.spread,
          kept.values};
}

Tile mask_diagonal(const Tile& tile, bool keep) {
  const Array<std::uint32_t> own_col = tile.rows->ids_in(*tile.cols);
  const auto found = tabulate<std::uint32_t>(tile.row_count(), [&](std::size_t row) {
    const std::span ids(tile.ids.data() + tile.offsets[row], length_of(tile, row));
    const auto place = std::ranges::lower_bound(ids, own_col[tile.first_row + row]);
    return place != ids.end() && *place == own_col[tile.first_row + row]
               ? static_cast<std::uint32_t>(place - ids.begin())
               : no_id;
  });
  const Array<std::uint64_t> offsets = offsets_from(tile.offsets, [&](std::size_t row) {
    const std::size_t on_diagonal = found[row] == no_id ? 0 : 1;
    return keep ? on_diagonal : length_of(tile, row) - on_diagonal;
  });
  return take(tile, offsets, [&](std::size_t begin, std::size_t end, std::uint64_t* out) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t count = offsets[row + 1] - offsets[row];
      for (std::size_t i = 0; i < count; ++i)
        *out++ = tile.offsets[row] + (keep ? found[row] : i + (i >= found[row] ? 1 : 0));
    }
  });
}

Tile first_entries(const Tile& tile, std::size_t count) {
  return take_fronts(tile, tabulate<std::uint64_t>(tile.offsets.size(), [&](std::size_t row) {
                       return std::min<std::uint64_t>(tile.offsets[row], count);
                     }));
}

Tile keep_triangle(const Tile& tile, const Buffer<std::uint32_t>& borders, bool lower) {
  const auto cuts = tabulate<std::uint64_t>(tile.row_count(), [&](std::size_t row) {
    const std::span ids(tile.ids.data() + tile.offsets[row], length_of(tile, row));
    return static_cast<std::uint64_t>(std::ranges::lower_bound(ids, borders[tile.first_row + row]) - ids.begin());
  });
  const Array<std::uint64_t> offsets =
      offsets_from(tile.offsets, [&](std::size_t row) { return lower ? cuts[row] : length_of(tile, row) - cuts[row]; });
  return take(tile, offsets, [&](std::size_t begin, std::size_t end, std::uint64_t* out) {
    for (std::size_t row = begin; row < end; ++row) {
      std::iota(out + (offsets[row] - offsets[begin]), out + (offsets[row + 1] - offsets[begin]),
                tile.offsets[row] + (lower ? 0 : cuts[row]));
    }
  });
}

Tile keep_ascending(const Tile& tile, const double* of_row, const double* of_col,
                    const Buffer<std::uint32_t>& borders) {
  Buffer<bool> kept(tile.entries());
  parallel_rows(tile.offsets, [&, ids = tile.ids.data(), out = kept.data()](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const double own = of_row[tile.first_row + row];
      const std::uint32_t border = borders[tile.first_row + row];
      std::size_t at = tile.offsets[row];
      const std::size_t last = tile.offsets[row + 1];
      for (; at < last && ids[at] < border; ++at) out[at] = own < of_col[ids[at]];
      for (; at < last; ++at) out[at] = own <= of_col[ids[at]];
    }
  });
  return keep_entries(tile, kept);
}

}  // namespace trivet::detail
