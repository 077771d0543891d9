#include "trivet/kernels/selection.hpp"

#include <algorithm>
#include <numeric>

#include "trivet/base/cpu.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// The tile with rows of the lengths that `offsets` gives. `choose(begin, end, out)` writes the positions of the
/// entries that those rows keep.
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

std::size_t length_of(const Tile& tile, std::size_t row) { return tile.offsets[row + 1] - tile.offsets[row]; }

/// The first entries of each row.
Tile take_fronts(const Tile& tile, const Array<std::uint64_t>& offsets) {
  return take(tile, offsets, [&](std::size_t begin, std::size_t end, std::uint64_t* out) {
    for (std::size_t row = begin; row < end; ++row)
      std::iota(out + (offsets[row] - offsets[begin]), out + (offsets[row + 1] - offsets[begin]), tile.offsets[row]);
  });
}

/// Writes the positions of the `count` lowest of `size` ranks, in order. There are more than `count`.
void choose_lowest(const std::uint64_t* ranks, std::size_t first, std::size_t size, std::size_t count,
                   std::uint64_t* out) {
  const auto better = [ranks](std::uint64_t a, std::uint64_t b) {
    return std::pair(ranks[a], a) < std::pair(ranks[b], b);
  };
  std::iota(out, out + count, first);
  std::make_heap(out, out + count, better);
  std::uint64_t worst = ranks[out[0]];
  constexpr std::size_t block = 16;  // most blocks of a long row have nothing better, which one vector test shows
  for (std::size_t at = first + count, end = first + size; at < end;) {
    const std::size_t stop = std::min(end, at + block);
    std::size_t candidates = 0;
    if (stop - at == block) {
      for (std::size_t i = 0; i < block; ++i) candidates += ranks[at + i] < worst ? 1 : 0;
      if (candidates == 0) at = stop;
    }
    for (; at < stop; ++at) {
      if (ranks[at] >= worst) continue;
      std::pop_heap(out, out + count, better);
      out[count - 1] = at;
      std::push_heap(out, out + count, better);
      worst = ranks[out[0]];
    }
  }
  std::sort(out, out + count);
}

}  // namespace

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

Tile top_per_row(const Tile& tile, const Values& scores, std::size_t count, bool largest) {
  if (count == 0) return without_entries(tile);
  Buffer<std::uint64_t> ranks = scores.type->number->best_first(scores);
  if (!largest) std::ranges::transform(ranks, ranks.begin(), std::bit_not<>());
  const Array<std::uint64_t> offsets =
      offsets_from(tile.offsets, [&](std::size_t row) { return std::min(count, length_of(tile, row)); });
  return take(tile, offsets, [&](std::size_t begin, std::size_t end, std::uint64_t* out) {
    vectorized([&] {
      for (std::size_t row = begin; row < end; ++row) {
        const std::size_t length = length_of(tile, row);
        length <= count ? std::iota(out, out + length, tile.offsets[row])
                        : choose_lowest(ranks.data(), tile.offsets[row], length, count, out);
        out += std::min(count, length);
      }
    });
  });
}

}  // namespace trivet::detail
