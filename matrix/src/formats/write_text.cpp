#include "formats/write_text.hpp"

#include <ranges>

#include "base/sort_keys.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t lines_per_block = std::size_t{1} << 14;

BlockPtr keyed_lines(Texts keys, Texts lines) {
  auto batch = std::make_shared<Batch<std::string>>();
  batch->column.texts = std::move(lines);
  return std::make_shared<Keyed>(std::move(keys), std::move(batch));
}

/// Calls `make` for `count` blocks on all threads, and emits them in order.
void emit_in_order(std::size_t count, FunctionRef<BlockPtr(std::size_t)> make, BlockSink emit) {
  if (count <= 1) {
    if (count == 1) emit(make(0));
    return;
  }
  std::vector<std::pair<std::size_t, BlockPtr>> slots(pipeline_slots());
  std::size_t next = 0;
  pipeline([&](std::size_t slot) { return (slots[slot].first = next++) < count; },
           [&](std::size_t slot) { slots[slot].second = make(slots[slot].first); },
           [&](std::size_t slot) { emit(std::exchange(slots[slot].second, nullptr)); });
}

/// The fields of a range of keys, each with a tab behind it.
Texts format_keys(const KeyType& type, const Dictionary& keys, std::size_t begin, std::size_t end, bool start_lines,
                  bool quote_marks = false) {
  Texts fields;
  for (std::size_t id = begin; id < end; ++id) {
    LineWriter line(fields.open(), start_lines);
    if (quote_marks) line.quote_comment_marks();
    type.write(keys.keys()[id], line);
    fields.finish();
  }
  return fields;
}

bool has_integer(const KeyType& type, const Dictionary& keys) {
  const auto is_integer = [&](std::size_t id) {
    return plain_integer<std::int64_t>(type.spell(keys.keys()[id])).has_value();
  };
  const std::size_t candidates =
      type.kind == KeyType::Kind::text ? keys.size() : std::min<std::size_t>(keys.size(), 1);  // numbers come first
  return std::ranges::any_of(std::views::iota(std::size_t{0}, candidates), is_integer);
}

}  // namespace

void RowFormatter::format(std::span<const Tile> strips, BlockSink emit) {
  if (!cols_) quote_marks_ = quote_marks_ || has_integer(*types_.keys[row_axis], *strips.front().rows);
  if (const DictionaryPtr& cols = strips.front().cols; !cols_ || !cols_->equals(*cols)) {
    std::vector<Texts> parts(divide_up(cols->size(), light_grain));
    parallel_ranges(cols->size(), [&](std::size_t begin, std::size_t end) {
      parts[begin / light_grain] = format_keys(*types_.keys[col_axis], *cols, begin, end, false);
    });
    cols_ = cols;
    col_fields_.clear();
    for (const Texts& part : parts) col_fields_.append(part);
  }
  struct Rows {
    const Tile* tile;
    std::size_t begin, end;
  };
  std::vector<Tile> tiles(strips.size());
  std::vector<Rows> blocks;
  for (std::size_t i = 0; i < strips.size(); ++i) {
    tiles[i] =
        strips[i].spread == Spread::by_col ? with_entry_values(strips[i]) : types_.kernels->compressed(strips[i]);
    const Buffer<std::uint32_t> cuts = cut_rows(tiles[i].offsets, lines_per_block);
    for (std::size_t cut = 1; cut < cuts.size(); ++cut) blocks.push_back({&tiles[i], cuts[cut - 1], cuts[cut]});
  }
  emit_in_order(
      blocks.size(), [&](std::size_t i) { return format_rows(*blocks[i].tile, blocks[i].begin, blocks[i].end); }, emit);
}

BlockPtr RowFormatter::format_rows(const Tile& tile, std::size_t begin, std::size_t end) const {
  const Texts rows =
      format_keys(*types_.keys[row_axis], *tile.rows, tile.first_row + begin, tile.first_row + end, true, quote_marks_);
  const std::size_t first = tile.offsets[begin];
  const std::size_t entries = tile.offsets[end] - first;
  const bool per_entry = tile.spread == Spread::by_entry;
  const std::size_t first_value = tile.value_index(begin, first);
  const std::size_t distinct = per_entry ? entries : tile.spread == Spread::one ? 1 : end - begin;
  const Texts values = tile.values.type->format(tile.values, first_value, first_value + distinct);

  // One tight pass finds the columns' texts, so that its cache misses overlap.
  Buffer<std::string_view> cols(entries);
  std::size_t size = per_entry ? values.joined().size() : 0;
  for (std::size_t i = 0; i < entries; ++i) size += (cols[i] = col_fields_[tile.ids[first + i]]).size();
  for (std::size_t row = begin; row < end; ++row) {
    const std::size_t shared =
        rows[row - begin].size() + (per_entry ? 0 : values[tile.value_index(row, 0) - first_value].size());
    size += shared * (tile.offsets[row + 1] - tile.offsets[row]);
  }

  constexpr std::size_t ahead = 16;
  Buffer<char> text(size);
  Buffer<std::uint64_t> ends;
  Texts keys;
  char* out = text.data();
  for (std::size_t row = begin, i = 0; row < end; ++row) {
    const std::size_t last = tile.offsets[row + 1] - first;
    if (i == last) continue;
    const std::string_view key = rows[row - begin];
    const std::size_t row_value = per_entry ? 0 : tile.value_index(row, 0) - first_value;
    for (; i < last; ++i) {
      __builtin_prefetch(cols[std::min(i + ahead, entries - 1)].data());
      out = copy_padded(values[per_entry ? i : row_value], copy_padded(cols[i], copy_padded(key, out)));
    }
    ends.push_back(static_cast<std::uint64_t>(out - text.data()));
    keys.push_back(tile.rows->keys()[tile.first_row + row]);
  }
  return keyed_lines(std::move(keys), {std::move(text), std::move(ends)});
}

void format_ranking(const Tile& column, const KeyType& keys, std::size_t count, BlockSink emit) {
  const ValueType& type = *column.values.type;
  const Buffer<std::uint64_t> ranks = type.number->best_first(column.values);
  const Buffer<std::uint32_t> order = sort_numbers(ranks);
  count = std::min(count, order.size());
  const auto make = [&](std::size_t block) {
    const std::size_t first = block * lines_per_block;
    const auto chosen = tabulate<std::uint64_t>(std::min(lines_per_block, count - first),
                                                [&](std::size_t i) { return order[first + i]; });
    const auto names =
        tabulate<std::string_view>(chosen.size(), [&](std::size_t i) { return column.rows->keys()[chosen[i]]; });
    const auto own_ranks = tabulate<std::uint64_t>(chosen.size(), [&](std::size_t i) { return ranks[chosen[i]]; });
    const Texts values = type.format(type.gather(column.values, chosen), 0, chosen.size());
    Texts sort_keys;
    Texts lines;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      __builtin_prefetch(names[std::min(i + 8, chosen.size() - 1)].data());
      Encoder(sort_keys.open()).put(own_ranks[i]);
      sort_keys.push_back(names[i]);
      LineWriter line(lines.open());
      keys.write(names[i], line);
      lines.push_back(values[i]);
    }
    return keyed_lines(std::move(sort_keys), std::move(lines));
  };
  emit_in_order(divide_up(count, lines_per_block), make, emit);
}

}  // namespace trivet::detail
