#include "trivet/kernels/structure.hpp"

#include <algorithm>

#include "trivet/kernels/selection.hpp"

namespace trivet::detail {
namespace {

Values gather(const Values& values, std::span<const std::uint64_t> positions) {
  return values.type->gather(values, positions);
}

/// Values that go with keys, moved to the ids of `other`. A new key has no entry, so any value will do for it.
Values spread_over(const Values& values, const Dictionary& own, const Dictionary& other) {
  const Array<std::uint32_t> from = other.ids_in(own);
  return gather(values,
                tabulate<std::uint64_t>(from.size(), [&](std::size_t id) { return from[id] == no_id ? 0 : from[id]; }));
}

}  // namespace

Buffer<std::uint32_t> row_ids(const Tile& tile) {
  Buffer<std::uint32_t> rows(tile.entries());
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    fill_rows(tile.offsets.data(), begin, end, rows.data() + tile.offsets[begin],
              [first = tile.first_row](std::size_t row) { return static_cast<std::uint32_t>(first + row); });
  });
  return rows;
}

Buffer<std::uint32_t> translate(std::span<const std::uint32_t> ids, const std::uint32_t* to) {
  return tabulate<std::uint32_t>(ids.size(), [ids, to](std::size_t at) { return to[ids[at]]; });
}

Tile with_entry_values(const Tile& tile) {
  if (tile.spread == Spread::by_entry) return tile;
  const bool are_words = tile.values.type->is_word;  // those are copied at once, and others by their positions
  Buffer<std::uint64_t> words(tile.entries());
  parallel_rows(tile.offsets,
                [&, out = words.data(), from = tile.values.as<Word>()](std::size_t begin, std::size_t end) {
                  const auto word = [&](std::size_t index) { return are_words ? from[index].bits : index; };
                  if (tile.spread == Spread::by_col) {
                    std::transform(tile.ids.data() + tile.offsets[begin], tile.ids.data() + tile.offsets[end],
                                   out + tile.offsets[begin], word);
                    return;
                  }
                  if (tile.offsets[begin] == tile.offsets[end]) return;
                  fill_rows(tile.offsets.data(), begin, end, out + tile.offsets[begin],
                            [&](std::size_t row) { return word(tile.value_index(row, 0)); });
                });
  return tile.with_values(from_cargo(tile.values, std::move(words)), Spread::by_entry);
}

Tile with_row_values(const Tile& tile) { return tile.spread == Spread::by_col ? with_entry_values(tile) : tile; }

Tile with_own_values(const Tile& tile) {
  return tile.spread == Spread::one && tile.entries() > 0 ? tile : with_entry_values(tile);
}

bool is_same_value(const Values& a, const Values& b) {
  return a.data == b.data || (a.type->is_word && a.as<Word>()->bits == b.as<Word>()->bits);
}

Tile concatenate(std::span<const Tile> strips) {
  const Tile& first = strips.front();
  if (strips.size() == 1 && first.is_whole()) return first;
  std::vector<std::uint64_t> starts = {0};
  for (const Tile& strip : strips) starts.push_back(starts.back() + strip.entries());
  const bool one_value = std::ranges::all_of(strips, [&](const Tile& strip) {
    return strip.spread == Spread::one && first.spread == Spread::one && is_same_value(strip.values, first.values);
  });
  Buffer<std::uint64_t> offsets(first.rows->size() + 1);
  std::fill_n(offsets.data(), first.first_row, 0);
  Buffer<std::uint32_t> ids(starts.back());
  std::vector<Values> values(strips.size());
  parallel_for(strips.size(), [&](std::size_t i) {
    const Tile& strip = strips[i];
    std::uint64_t* const own = offsets.data() + strip.first_row;
    for (std::size_t row = 0; row < strip.row_count(); ++row) own[row] = starts[i] + strip.offsets[row];
    std::fill(own + strip.row_count(), i + 1 < strips.size() ? offsets.data() + strips[i + 1].first_row : offsets.end(),
              starts[i + 1]);
    std::copy_n(strip.ids.data(), strip.entries(), ids.data() + starts[i]);
    if (!one_value) values[i] = with_entry_values(strip).values;
  });
  return {first.rows,
          first.cols,
          0,
          std::move(offsets),
          std::move(ids),
          one_value ? Spread::one : Spread::by_entry,
          one_value ? first.values : first.values.type->concatenate(values)};
}

Tile rekey(const Tile& given, const DictionaryPtr& rows, const DictionaryPtr& cols) {
  Tile tile = given;
  for (const Axis axis : {row_axis, col_axis}) {
    const Dictionary& wanted = axis == row_axis ? *rows : *cols;
    if (tile.keys(axis)->is_within(wanted)) continue;
    const Array<std::uint32_t> to = tile.keys(axis)->ids_in(wanted);
    tile = keep_by_key(tile, axis, tabulate<bool>(to.size(), [&](std::size_t id) { return to[id] != no_id; }));
  }
  if (tile.entries() == 0) tile = with_entry_values(tile);
  if (!rows->equals(*tile.rows)) {
    const Array<std::uint32_t> to = tile.rows->ids_in(*rows);
    Buffer<std::uint64_t> offsets(rows->size() + 1);
    parallel_ranges(to.size() + 1, [&](std::size_t begin, std::size_t end) {
      const auto place = [&](std::size_t row) { return row < to.size() ? to[row] : rows->size(); };
      if (begin > 0 && end <= to.size() && to[begin - 1] != no_id && to[end - 1] != no_id &&
          to[end - 1] - to[begin - 1] == end - begin && std::find(&to[begin], &to[end], no_id) == &to[end]) {
        std::copy_n(&tile.offsets[begin], end - begin, &offsets[to[begin]]);  // no new row falls among these
        return;
      }
      while (begin < end && place(begin) == no_id) ++begin;
      if (begin == end) return;
      std::size_t before = begin;
      while (before > 0 && to[before - 1] == no_id) --before;
      for (std::size_t row = begin, next = before == 0 ? 0 : to[before - 1] + std::size_t{1}; row < end; ++row) {
        for (const std::size_t last = place(row); last != no_id && next <= last; ++next)
          offsets[next] = tile.offsets[row];
      }
    });
    tile.offsets = std::move(offsets);
    if (tile.spread == Spread::by_row) tile.values = spread_over(tile.values, *tile.rows, *rows);
    tile.cache = nullptr;
  }
  if (!cols->equals(*tile.cols)) {
    tile.ids = translate(tile.ids, tile.cols->ids_in(*cols).data());
    if (tile.spread == Spread::by_col) tile.values = spread_over(tile.values, *tile.cols, *cols);
    tile.cache = nullptr;
  }
  tile.rows = rows;
  tile.cols = cols;
  return tile;
}

Tile column_beside(const Tile& tile, Values values) {
  if (tile.is_whole()) return dense_tile(tile.rows, Dictionary::unit(), std::move(values));
  const std::size_t rows = tile.row_count();
  return {tile.rows,        Dictionary::unit(), tile.first_row, even_offsets(rows, 1), Buffer<std::uint32_t>(rows, 0),
          Spread::by_entry, std::move(values)};
}

}  // namespace trivet::detail
