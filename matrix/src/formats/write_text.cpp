#include "formats/write_text.hpp"

#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>
#include <ranges>

#include "base/sort_keys.hpp"
#include "io/pieces.hpp"
#include "io/split_line.hpp"
#include "trivet/formats/labels.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t lines_per_block = std::size_t{1} << 14;

BlockPtr keyed_lines(Texts keys, Texts lines) {
  if (keys.size() == 0) keys = {{}, {lines.size(), 0}};
  auto batch = std::make_shared<Batch<std::string>>();
  batch->column.texts = std::move(lines);
  return std::make_shared<Keyed>(std::move(keys), std::move(batch));
}

/// Calls `make` for `count` blocks on all threads, and emits them in order.
template <class Make, class Emit>
void emit_in_order(std::size_t count, const Make& make, const Emit& emit) {
  if (count <= 1) {
    if (count == 1) emit(make(0));
    return;
  }
  std::vector<std::pair<std::size_t, decltype(make(0))>> slots(pipeline_slots());
  std::size_t next = 0;
  pipeline([&](std::size_t slot) { return (slots[slot].first = next++) < count; },
           [&](std::size_t slot) { slots[slot].second = make(slots[slot].first); },
           [&](std::size_t slot) { emit(std::exchange(slots[slot].second, {})); });
}

void refuse_unreadable(const Texts& fields) {
  const bool all_text = is_text(fields.joined());
  for (std::size_t i = 0; i < fields.size() && (!all_text || fields.joined().size() > longest_quoted_lines); ++i) {
    const std::string_view field = fields[i].substr(0, fields[i].size() - 1);
    if (is_text(field) &&
        field.size() < (field.find('\n') == std::string_view::npos ? longest_line / 4 : longest_quoted_lines))
      continue;
    throw Error("the key " + in_quotes(field) +
                " is not UTF-8 text, or too long for text\n  write the matrix to a .h5ad file");
  }
}

/// The fields of `count` keys, each with the separator behind it.
template <class KeyAt>
Texts format_keys(const KeyType& type, std::size_t count, TextStyle style, bool start_lines, const KeyAt& key_at) {
  const std::size_t number_size = type.kind == KeyType::Kind::mixed ? 1 + sizeof(std::int64_t) : SIZE_MAX;
  Texts fields;
  fields.reserve(count, 8 * count + longest_number);
  for (std::size_t i = 0; i < count; fields.finish(), ++i) {
    const std::string_view key = key_at(i);
    Buffer<char>& text = fields.open();
    if (key.size() == number_size && key[0] == 0) {  // the commonest key, without a call through its type
      char* const end = write_number(text.extend(longest_number), decode_key<std::int64_t>(key.substr(1)));
      *end = style.separator;
      text.resize(static_cast<std::size_t>(end + 1 - text.data()));
      continue;
    }
    LineWriter line(text, style.separator, start_lines);
    if (style.quotes_marks) line.quote_comment_marks();
    type.write(key, line);
  }
  refuse_unreadable(fields);
  return fields;
}

Texts format_keys(const KeyType& type, const Dictionary& keys, std::size_t begin, std::size_t end, TextStyle style,
                  bool start_lines) {
  return format_keys(type, end - begin, style, start_lines, [&](std::size_t i) { return keys.keys()[begin + i]; });
}

/// Empty unless each field has from one to eight bytes.
Buffer<std::uint64_t> as_words(const Texts& fields) {
  if (fields.joined().size() > fields.size() * sizeof(std::uint64_t)) return {};
  Buffer<std::uint64_t> words(fields.size());
  std::atomic<bool> fit = true;
  parallel_ranges(fields.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      if (fields[i].empty() || fields[i].size() > sizeof words[i]) {
        fit = false;
        return;
      }
      std::memcpy(&words[i], fields[i].data(), sizeof words[i]);
      words[i] &= UINT64_MAX >> 8 * (sizeof words[i] - fields[i].size());
    }
  });
  return fit ? std::move(words) : Buffer<std::uint64_t>();
}

bool spans_lines(const Texts& fields) { return fields.joined().find('\n') != std::string_view::npos; }

/// Where a key holds both a line break and a separator, its lines could pass for entries. A reader believes the quotes
/// of a record that has them around every field, so such a record gets those.
Texts with_doubtful_records_quoted(const Texts& records, char separator) {
  Texts out;
  Fields fields;
  for (std::size_t i = 0; i < records.size(); out.finish(), ++i) {
    for (std::string_view rest = records[i]; !rest.empty(); rest.remove_prefix(fields.end)) {
      fields.split(rest, separator, true);
      const auto is_doubtful = [&](std::string_view text) {
        return text.find('\n') != std::string_view::npos && text.find(separator) != std::string_view::npos;
      };
      if (std::ranges::none_of(fields.texts, is_doubtful)) {
        out.open().append(rest.data(), fields.end);
        continue;
      }
      for (std::uint32_t field = 0; field < fields.size(); ++field) {
        const bool is_escaped = std::ranges::binary_search(fields.in_quotes, field);
        out.open().push_back('"');
        for (const char c : fields.texts[field])
          out.open().append(std::array{c, c}.data(), c == '"' && !is_escaped ? 2 : 1);
        out.open().append(std::array{'"', field + 1 < fields.size() ? separator : '\n'}.data(), 2);
      }
    }
  }
  return out;
}

/// Each line of the first part with those of the others behind it. Each ends with a separator or a line end.
Texts side_by_side(std::span<const Texts> parts, char separator) {
  std::size_t size = 0;
  for (const Texts& part : parts) size += part.joined().size();
  Buffer<char> text(size);
  Buffer<std::uint64_t> ends(parts[0].size());
  char* out = text.data();
  for (std::size_t i = 0; i < ends.size(); ++i) {
    for (const Texts& part : parts) {
      if (part[i].empty()) continue;  // the key of a scalar
      out = copy_padded(part[i], out);
      out[-1] = separator;
    }
    out[-1] = '\n';
    ends[i] = static_cast<std::uint64_t>(out - text.data());
  }
  return {std::move(text), std::move(ends)};
}

/// The names of the keys with these ids.
Texts label_fields(const Labels& labels, const Dictionary& keys, std::span<const std::uint32_t> ids, char separator) {
  const Array<std::uint32_t> places = keys.ids_in(*labels.keys);
  Texts fields;
  for (const std::uint32_t id : ids) {
    LineWriter(fields.open(), separator, false)
        .put(places[id] == no_id ? std::nullopt : std::optional(labels.names[places[id]]));
    fields.finish();
  }
  return fields;
}

/// The same entries, which within a row no longer ascend by column.
Tile with_best_first(const Tile& tile) {
  if (tile.spread != Spread::by_entry) return tile;
  const Buffer<std::uint64_t> ranks = tile.values.type->number->best_first(tile.values);
  Buffer<std::uint64_t> order(tile.entries());
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::span own(order.data() + tile.offsets[row], order.data() + tile.offsets[row + 1]);
      std::iota(own.begin(), own.end(), tile.offsets[row]);
      std::ranges::sort(own, {}, [&](std::uint64_t at) { return std::pair(ranks[at], at); });
    }
  });
  Tile sorted = tile.with_values(tile.values.type->gather(tile.values, order), Spread::by_entry);
  sorted.ids = tabulate<std::uint32_t>(order.size(), [&](std::size_t i) { return tile.ids[order[i]]; });
  return sorted;
}

/// As `push_line_key`, for the entries of some rows.
Texts line_keys(const Tile& tile, std::size_t begin, std::size_t end, bool best_first) {
  const std::size_t first = tile.offsets[begin];
  const std::size_t entries = tile.offsets[end] - first;
  Buffer<std::uint64_t> ranks;
  if (best_first) {
    const auto positions =
        tabulate<std::uint64_t>(entries, [&](std::size_t i) { return tile.value_index(0, first + i); });
    ranks = tile.values.type->number->best_first(tile.values.type->gather(tile.values, positions));
  }
  Texts cols;
  cols.gather(tile.cols->keys(), {tile.ids.data() + first, entries});
  Texts keys;
  keys.reserve(entries, 3 * cols.joined().size());
  Texts start;
  for (std::size_t row = begin, i = 0; row < end; ++row) {
    for (const std::size_t own = i, last = tile.offsets[row + 1] - first; i < last; ++i) {
      if (i == own || best_first) {
        start.clear();
        push_line_key(start, tile.rows->keys()[tile.first_row + row],
                      best_first ? std::optional(ranks[i]) : std::nullopt, {});
      }
      Buffer<char>& bytes = keys.open();
      bytes.end_at(copy_padded(cols[i], copy_padded(start[0], bytes.room(start[0].size() + cols[i].size()))));
      keys.finish();
    }
  }
  return keys;
}

}  // namespace

void refuse_nan(const Texts& values, const TileTypes& types) {
  if (types.values().number != nullptr && values.joined().find('a') != std::string_view::npos) {
    throw Error(
        "a value of the result is not a number (NaN), so no file of text can hold it\n"
        "  look for an overflow, or for infinite values that cancel");
  }
}

void write_in_order(TextOutput& output, std::size_t count, FunctionRef<Buffer<char>(std::size_t)> make) {
  emit_in_order(count, make, [&](const Buffer<char>& text) { output.write({text.data(), text.size()}); });
}

void push_line_key(Texts& keys, std::string_view row, std::optional<std::uint64_t> rank, std::string_view col) {
  Encoder out(keys.open());
  out.put_text(row);
  if (rank) out.put(*rank);
  keys.push_back(col);
}

bool has_integer(const KeyType& type, const Dictionary& keys) {
  const auto is_integer = [&](std::size_t id) {
    if (type.kind == KeyType::Kind::text) return plain_integer<std::int64_t>(keys.keys()[id]).has_value();
    return plain_integer<std::int64_t>(type.spell(keys.keys()[id])).has_value();
  };
  const std::size_t candidates =
      type.kind == KeyType::Kind::text ? keys.size() : std::min<std::size_t>(keys.size(), 1);  // numbers come first
  return std::ranges::any_of(std::views::iota(std::size_t{0}, candidates), is_integer);
}

void RowFormatter::format(std::span<const Tile> strips, BlockSink emit) {
  if (const DictionaryPtr& cols = strips.front().cols; !cols_ || !cols_->equals(*cols)) {
    std::vector<Texts> parts(divide_up(cols->size(), light_grain));
    parallel_ranges(cols->size(), [&](std::size_t begin, std::size_t end) {
      parts[begin / light_grain] = format_keys(*types_.keys[col_axis], *cols, begin, end, style_, false);
    });
    cols_ = cols;
    col_fields_ = Texts::concatenate(parts);
    cols_span_lines_ = spans_lines(col_fields_);
    col_words_ = as_words(col_fields_);
  }
  struct Rows {
    const Tile* tile;
    std::size_t begin, end;
  };
  std::vector<Tile> tiles(strips.size());
  std::vector<Rows> blocks;
  for (std::size_t i = 0; i < strips.size(); ++i) {
    tiles[i] = types_.kernels->compressed(strips[i]);
    if (tiles[i].spread == Spread::by_col || options_.labels || options_.best_first)
      tiles[i] = with_entry_values(tiles[i]);
    if (options_.best_first) tiles[i] = with_best_first(tiles[i]);
    const Buffer<std::uint32_t> cuts = cut_rows(tiles[i].offsets, lines_per_block);
    for (std::size_t cut = 1; cut < cuts.size(); ++cut) blocks.push_back({&tiles[i], cuts[cut - 1], cuts[cut]});
  }
  emit_in_order(
      blocks.size(), [&](std::size_t i) { return format_rows(*blocks[i].tile, blocks[i].begin, blocks[i].end); }, emit);
}

Texts RowFormatter::line_ends(const Tile& tile, std::size_t begin, std::size_t end) const {
  const std::size_t first = tile.value_index(begin, tile.offsets[begin]);
  const std::size_t last = tile.spread == Spread::one ? 1 : tile.value_index(end, tile.offsets[end]);
  std::vector<Texts> parts;
  if (options_.values) {
    parts.push_back(tile.values.type->format(tile.values, first, last, style_.separator));
    if (tile.offsets[begin] < tile.offsets[end]) refuse_nan(parts[0], types_);
  }
  if (!options_.labels) return parts.empty() ? Texts({}, {last - first, 0}) : std::move(parts[0]);
  const Axis named = labelled_axis(types_, options_);
  Buffer<std::uint32_t> ids;
  for (std::size_t row = begin; row < end; ++row) {
    for (std::size_t at = tile.offsets[row]; at < tile.offsets[row + 1]; ++at)
      ids.push_back(named == row_axis ? static_cast<std::uint32_t>(tile.first_row + row) : tile.ids[at]);
  }
  parts.push_back(label_fields(*options_.labels, *tile.keys(named), ids, style_.separator));
  return side_by_side(parts, style_.separator);
}

BlockPtr RowFormatter::format_rows(const Tile& tile, std::size_t begin, std::size_t end) const {
  const Texts rows =
      format_keys(*types_.keys[row_axis], *tile.rows, tile.first_row + begin, tile.first_row + end, style_, true);
  const std::size_t first = tile.offsets[begin];
  const std::size_t entries = tile.offsets[end] - first;
  const bool per_entry = tile.spread == Spread::by_entry;
  const std::size_t first_value = tile.value_index(begin, first);
  const Texts values = line_ends(tile, begin, end);

  // One tight pass finds the columns' texts, so that its cache misses overlap.
  Buffer<std::string_view> cols(entries);
  std::size_t size = per_entry ? values.joined().size() : 0;
  Buffer<std::uint64_t> words(col_words_.empty() ? 0 : entries);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = col_words_[tile.ids[first + i]];
  for (std::size_t i = 0; i < entries; ++i) {
    cols[i] = words.empty()
                  ? col_fields_[tile.ids[first + i]]
                  : std::string_view(reinterpret_cast<const char*>(&words[i]), (std::bit_width(words[i]) + 7) / 8);
    size += cols[i].size();
  }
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
      out[-1] = '\n';  // a separator, where nothing follows the keys
      if (style_.interleaves) ends.push_back(static_cast<std::uint64_t>(out - text.data()));
    }
    if (style_.interleaves) continue;
    ends.push_back(static_cast<std::uint64_t>(out - text.data()));
    if (style_.merges) keys.push_back(tile.rows->keys()[tile.first_row + row]);
  }
  if (style_.interleaves) keys = line_keys(tile, begin, end, options_.best_first);
  Texts lines(std::move(text), std::move(ends));
  return keyed_lines(std::move(keys), cols_span_lines_ || spans_lines(rows) || options_.labels
                                          ? with_doubtful_records_quoted(lines, style_.separator)
                                          : std::move(lines));
}

void format_listing(const Tile& table, const TileTypes& types, TextStyle style, const Listing& listing,
                    BlockSink emit) {
  const ValueType& type = *table.values.type;
  const std::size_t width = table.cols->size();
  const auto values_at = [&](std::uint32_t col, std::size_t count, const auto& row) {
    return type.gather(table.values,
                       tabulate<std::uint64_t>(count, [&](std::size_t i) { return row(i) * width + col; }));
  };
  Buffer<std::uint64_t> ranks;
  Buffer<std::uint32_t> order;
  if (listing.order) {
    ranks = type.number->best_first(width == 1 ? table.values
                                               : values_at(*listing.order, table.rows->size(), std::identity{}));
    if (!listing.largest_first) std::ranges::transform(ranks, ranks.begin(), std::bit_not<>());
    order = sort_numbers(ranks);
  }
  const std::size_t count = std::min(listing.count, table.rows->size());
  const auto make = [&](std::size_t block) {
    const std::size_t first = block * lines_per_block;
    const std::size_t size = std::min(lines_per_block, count - first);
    const auto row = [&](std::size_t i) { return listing.order ? order[first + i] : first + i; };
    const auto names = tabulate<std::string_view>(size, [&](std::size_t i) { return table.rows->keys()[row(i)]; });
    std::vector<Texts> parts;
    parts.push_back(format_keys(*types.keys[row_axis], size, style, true, [&](std::size_t i) {
      __builtin_prefetch(names[std::min(i + 8, size - 1)].data());
      return names[i];
    }));
    for (const std::uint32_t col : listing.shown) {
      parts.push_back(type.format(values_at(col, size, row), 0, size, style.separator));
      refuse_nan(parts.back(), types);
    }
    if (listing.labels) {
      const auto ids = tabulate<std::uint32_t>(size, [&](std::size_t i) { return static_cast<std::uint32_t>(row(i)); });
      parts.push_back(label_fields(*listing.labels, *table.rows, ids, style.separator));
    }
    Texts sort_keys;
    for (std::size_t i = 0; i < size && style.merges; ++i) {
      if (listing.order) Encoder(sort_keys.open()).put(ranks[row(i)]);
      sort_keys.push_back(names[i]);
    }
    Texts lines = side_by_side(parts, style.separator);
    if (spans_lines(parts[0]) || listing.labels) lines = with_doubtful_records_quoted(lines, style.separator);
    return keyed_lines(std::move(sort_keys), std::move(lines));
  };
  emit_in_order(divide_up(count, lines_per_block), make, emit);
}

void write_wide(const std::string& path, const OrderedMatrix& matrix, const TileTypes& types) {
  const TextStyle style{separator_for(path), has_integer(*types.keys[row_axis], *matrix.rows)};
  const std::size_t width = matrix.cols->size();
  if (width >= most_fields)
    throw Error(path + ": the matrix has too many columns for a wide table\n  write a line for each entry");
  const auto fields_of = [&](Axis axis, std::size_t begin, std::size_t end) {
    Texts fields = format_keys(*types.keys[axis], *matrix.keys(axis), begin, end, style, axis == row_axis);
    if (types.is_unit(axis)) fields = {};
    if (types.is_unit(axis)) fields.push_back(std::string("value") + style.separator);
    return fields;
  };
  TextOutput output(path);
  std::string header = std::string(wide_corner) + style.separator + std::string(fields_of(col_axis, 0, width).joined());
  header.back() = '\n';
  output.write(header);

  const Texts zero = types.values().format(types.kernels->zero(), 0, 1, style.separator);
  const std::size_t step = divide_up(4 * lines_per_block, width + 1);
  const auto format = [&](const Tile& tile, std::size_t block) {
    const std::size_t begin = block * step;
    const std::size_t end = std::min(tile.row_count(), begin + step);
    const std::size_t first = tile.value_index(begin, tile.offsets[begin]);
    const Texts values =
        types.values().format(tile.values, first, tile.spread == Spread::one ? 1 : tile.offsets[end], style.separator);
    refuse_nan(values, types);
    const Texts rows = fields_of(row_axis, tile.first_row + begin, tile.first_row + end);
    Texts lines;
    Buffer<char>& text = lines.open();
    for (std::size_t row = begin; row < end; lines.finish(), ++row) {
      text.append(rows[row - begin].data(), rows[row - begin].size());
      for (std::size_t col = 0, at = tile.offsets[row]; col < width; ++col) {
        const std::string_view value =
            at < tile.offsets[row + 1] && tile.ids[at] == col ? values[tile.value_index(row, at++) - first] : zero[0];
        text.append(value.data(), value.size());
        text[text.size() - 1] = style.separator;
      }
      text[text.size() - 1] = '\n';
    }
    if (spans_lines(rows)) lines = with_doubtful_records_quoted(lines, style.separator);
    return std::move(lines.open());
  };
  matrix.for_each_strip([&](const Tile& strip) {
    const Tile tile = with_own_values(strip);
    write_in_order(output, divide_up(tile.row_count(), step), [&](std::size_t block) { return format(tile, block); });
  });
  output.commit();
}

}  // namespace trivet::detail
