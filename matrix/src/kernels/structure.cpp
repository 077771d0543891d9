#include "trivet/kernels/structure.hpp"

#include <algorithm>
#include <ranges>

namespace trivet::detail {
namespace {

Values gather(const Values& values, std::span<const std::uint64_t> positions) {
  return values.type->gather(values, positions);
}

/// Values that go with keys, moved to the ids of `wider`. A new key has no entry, so any value will do for it.
Values spread_over(const Values& values, const Dictionary& own, const Dictionary& wider) {
  const Array<std::uint32_t> from = wider.ids_in(own);
  return gather(values,
                tabulate<std::uint64_t>(from.size(), [&](std::size_t id) { return from[id] == no_id ? 0 : from[id]; }));
}

}  // namespace

Buffer<std::uint32_t> cut_rows(const Array<std::uint64_t>& offsets, std::size_t grain) {
  const auto rows = static_cast<std::uint32_t>(offsets.size() - 1);
  Buffer<std::uint32_t> cuts(1, 0);
  while (cuts.back() < rows) {
    const std::uint64_t goal = offsets[cuts.back()] + cuts.back() + grain;  // a row counts as one more entry
    const auto later = std::views::iota(cuts.back() + 1, rows);
    const auto end = std::ranges::partition_point(later, [&](std::uint32_t row) { return offsets[row] + row < goal; });
    cuts.push_back(cuts.back() + 1 + static_cast<std::uint32_t>(end - later.begin()));
  }
  return cuts;
}

void parallel_rows(const Array<std::uint64_t>& offsets, FunctionRef<void(std::size_t, std::size_t)> body,
                   std::size_t grain) {
  const std::size_t rows = offsets.size() - 1;
  if (offsets[rows] + rows <= grain) {
    body(0, rows);
    return;
  }
  const Buffer<std::uint32_t> cuts = cut_rows(offsets, grain);
  parallel_for(cuts.size() - 1, [&](std::size_t i) { body(cuts[i], cuts[i + 1]); });
}

Buffer<std::uint32_t> row_ids(const Tile& tile) {
  Buffer<std::uint32_t> rows(tile.entries());
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      std::fill(rows.data() + tile.offsets[row], rows.data() + tile.offsets[row + 1],
                static_cast<std::uint32_t>(tile.first_row + row));
    }
  });
  return rows;
}

Tile with_entry_values(const Tile& tile) {
  if (tile.spread == Spread::by_entry) return tile;
  Buffer<std::uint64_t> positions(tile.entries());
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      for (std::size_t at = tile.offsets[row]; at < tile.offsets[row + 1]; ++at)
        positions[at] = tile.value_index(row, at);
    }
  });
  return tile.with_values(gather(tile.values, positions), Spread::by_entry);
}

Tile concatenate(std::span<const Tile> strips) {
  const Tile& first = strips.front();
  if (strips.size() == 1 && first.is_whole()) return first;
  Buffer<std::uint64_t> offsets;
  offsets.reserve(first.rows->size() + 1);
  std::vector<Values> values;
  std::vector<std::uint64_t> starts = {0};
  const auto skip_to = [&](std::size_t row) {
    while (offsets.size() < row) offsets.push_back(starts.back());
  };
  for (const Tile& strip : strips) {
    skip_to(strip.first_row);
    for (std::size_t row = 0; row < strip.row_count(); ++row) offsets.push_back(starts.back() + strip.offsets[row]);
    starts.push_back(starts.back() + strip.entries());
    values.push_back(with_entry_values(strip).values);
  }
  skip_to(first.rows->size() + 1);
  Buffer<std::uint32_t> ids(starts.back());
  parallel_for(strips.size(), [&](std::size_t i) { std::ranges::copy(strips[i].ids, ids.data() + starts[i]); });
  return {first.rows,
          first.cols,
          0,
          std::move(offsets),
          std::move(ids),
          Spread::by_entry,
          first.values.type->concatenate(values)};
}

Tile rekey(const Tile& tile, const DictionaryPtr& rows, const DictionaryPtr& cols) {
  Tile wider = tile.entries() == 0 ? with_entry_values(tile) : tile;
  if (!rows->equals(*tile.rows)) {
    const Array<std::uint32_t> to = tile.rows->ids_in(*rows);
    Buffer<std::uint64_t> offsets(rows->size() + 1);
    std::size_t next = 0;
    for (std::size_t row = 0; row <= to.size(); ++row) {
      for (const std::size_t last = row < to.size() ? to[row] : rows->size(); next <= last; ++next)
        offsets[next] = tile.offsets[row];
    }
    wider.offsets = std::move(offsets);
    if (wider.spread == Spread::by_row) wider.values = spread_over(tile.values, *tile.rows, *rows);
    wider.cache = nullptr;
  }
  if (!cols->equals(*tile.cols)) {
    const Array<std::uint32_t> to = tile.cols->ids_in(*cols);
    wider.ids = tabulate<std::uint32_t>(
        tile.entries(), [map = to.data(), ids = tile.ids.data()](std::size_t at) { return map[ids[at]]; });
    if (wider.spread == Spread::by_col) wider.values = spread_over(tile.values, *tile.cols, *cols);
    wider.cache = nullptr;
  }
  wider.rows = rows;
  wider.cols = cols;
  return wider;
}

Tile keep_entries(const Tile& tile, const Buffer<bool>& keep) {
  const Array<std::uint64_t> offsets = offsets_from(tile.offsets, [&](std::size_t row) {
    return static_cast<std::uint64_t>(
        std::count(keep.data() + tile.offsets[row], keep.data() + tile.offsets[row + 1], true));
  });
  const std::size_t kept = offsets[tile.row_count()];
  if (kept == tile.entries()) return tile;
  Buffer<std::uint64_t> positions(kept);
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = tile.offsets[begin], next = offsets[begin]; next < offsets[end]; ++at) {
      positions[next] = at;
      next += keep[at] ? 1 : 0;
    }
  });
  return {tile.rows,
          tile.cols,
          tile.first_row,
          offsets,
          tabulate<std::uint32_t>(kept, [&](std::size_t i) { return tile.ids[positions[i]]; }),
          tile.spread,
          tile.spread == Spread::by_entry ? gather(tile.values, positions) : tile.values};
}

Tile without_diagonal(const Tile& tile) {
  const Array<std::uint32_t> own_col = tile.rows->ids_in(*tile.cols);
  Buffer<bool> keep(tile.entries());
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::uint32_t diagonal = own_col[tile.first_row + row];
      for (std::size_t at = tile.offsets[row], last = tile.offsets[row + 1]; at < last; ++at)
        keep[at] = tile.ids[at] != diagonal;
    }
  });
  return keep_entries(tile, keep);
}

Tile top_per_row(const Tile& tile, std::size_t count, bool largest) {
  Buffer<std::uint64_t> ranks = tile.values.type->number->best_first(with_entry_values(tile).values);
  if (!largest) std::ranges::transform(ranks, ranks.begin(), std::bit_not<>());
  Buffer<bool> keep(tile.entries(), false);
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> best;  // a heap of (rank, position), the worst on top
    for (std::size_t row = begin; row < end && count > 0; ++row) {
      best.clear();
      for (std::size_t at = tile.offsets[row]; at < tile.offsets[row + 1]; ++at) {
        if (best.size() == count) {
          if (ranks[at] >= best.front().first) continue;
          std::ranges::pop_heap(best);
          best.pop_back();
        }
        best.emplace_back(ranks[at], at);
        std::ranges::push_heap(best);
      }
      for (const auto& [rank, at] : best) keep[at] = true;
    }
  });
  return keep_entries(tile, keep);
}

}  // namespace trivet::detail
