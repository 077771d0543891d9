#include "formats/write_text.hpp"

#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>

#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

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

/// Reads `Texts` in turn. It keeps its place in registers, where the bytes that a loop writes cannot alias it.
class Cursor {
 public:
  explicit Cursor(const Texts& texts) : bytes_(texts.joined().data()), ends_(texts.ends().data()) {}
  std::string_view next() {
    const std::uint64_t start = std::exchange(at_, *ends_++);
    return {bytes_ + start, at_ - start};
  }

 private:
  const char* bytes_;
  const std::uint64_t* ends_;
  std::uint64_t at_ = 0;
};

/// The fields of the lines of some rows. Each entry's column is in `words`, unless that is null.
struct LineParts {
  const std::uint64_t* offsets;
  std::size_t row_count;
  Cursor rows, cols;
  const std::uint64_t* words;
  Cursor values;
  Spread spread;
};

/// Writes where each line ends, or each row that has lines, and returns the end of those.
template <bool EachLine>
std::uint64_t* join_lines(LineParts parts, char* const text, std::uint64_t* ends) {
  char* out = text;
  std::string_view value = parts.spread == Spread::one ? parts.values.next() : std::string_view();
  for (std::size_t row = 0; row < parts.row_count; ++row) {
    const std::string_view key = parts.rows.next();
    if (parts.spread == Spread::by_row) value = parts.values.next();
    const std::size_t count = parts.offsets[row + 1] - parts.offsets[row];
    for (std::size_t i = 0; i < count; ++i) {
      out = copy_padded(key, out);
      if (parts.words == nullptr) {
        out = copy_padded(parts.cols.next(), out);
      } else {
        const std::uint64_t word = *parts.words++;
        std::memcpy(out, &word, sizeof word);
        out += (std::bit_width(word) + 7) / 8;
      }
      out = copy_padded(parts.spread == Spread::by_entry ? parts.values.next() : value, out);
      out[-1] = '\n';  // a separator, where nothing follows the keys
      if constexpr (EachLine) *ends++ = static_cast<std::uint64_t>(out - text);
    }
    if (!EachLine && count > 0) *ends++ = static_cast<std::uint64_t>(out - text);
  }
  return ends;
}

/// The same entries, which within a row no longer ascend by column.
Tile with_best_first(const Tile& tile) {
  if (tile.spread != Spread::by_entry) return tile;
  const Buffer<std::uint64_t> ranks = tile.values.type->number->best_first(tile.values);
  Buffer<std::uint64_t> order(tile.entries());
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::span own(order.data() + tile.offsets[row], order.data() + tile.offsets[row + 1]);
      std::ranges::iota(own, tile.offsets[row]);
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

void push_line_key(Texts& keys, std::string_view row, std::optional<std::uint64_t> rank, std::string_view col) {
  Encoder out(keys.open());
  out.put_text(row);
  if (rank) out.put(*rank);
  keys.push_back(col);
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
  make_in_order(
      blocks.size(), [&](std::size_t i) { return format_rows(*blocks[i].tile, blocks[i].begin, blocks[i].end); }, emit);
}

Texts RowFormatter::line_ends(const Tile& tile, std::size_t begin, std::size_t end) const {
  const std::size_t first = tile.value_index(begin, tile.offsets[begin]);
  const std::size_t last = tile.spread == Spread::one ? 1 : tile.value_index(end, tile.offsets[end]);
  std::vector<Texts> parts;
  if (options_.values) {
    parts.push_back(tile.values.type->format(tile.values, first, last, style_.separator));
    for (std::size_t row = begin; tile.spread == Spread::by_row && row < end; ++row) {
      if (tile.offsets[row] < tile.offsets[row + 1]) refuse_nan(parts[0][row - begin], types_);
    }
    if (tile.spread != Spread::by_row && tile.offsets[begin] < tile.offsets[end]) refuse_nan(parts[0].joined(), types_);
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
  const Texts values = line_ends(tile, begin, end);
  const std::uint32_t* const ids = tile.ids.data() + first;

  // One tight pass finds the columns' texts, so that its cache misses overlap.
  Buffer<std::uint64_t> words;
  Texts cols;
  if (col_words_.empty()) {
    cols.gather(col_fields_, {ids, entries});
  } else {
    std::transform(ids, ids + entries, words.extend(entries),
                   [all = col_words_.data()](std::uint32_t id) { return all[id]; });
  }
  std::size_t most = cols.joined().size() + words.size() * sizeof(std::uint64_t);
  most += tile.spread == Spread::by_entry ? values.joined().size() : 0;
  for (std::size_t row = begin; row < end; ++row) {
    const std::size_t shared = tile.spread == Spread::by_entry ? 0 : values[tile.value_index(row - begin, 0)].size();
    most += (rows[row - begin].size() + shared) * (tile.offsets[row + 1] - tile.offsets[row]);
  }

  Buffer<char> text(most);
  Buffer<std::uint64_t> ends(style_.interleaves ? entries : end - begin);
  const LineParts parts = {
      tile.offsets.data() + begin, end - begin, Cursor(rows), Cursor(cols), words.data(), Cursor(values), tile.spread};
  ends.end_at(style_.interleaves ? join_lines<true>(parts, text.data(), ends.data())
                                 : join_lines<false>(parts, text.data(), ends.data()));
  text.resize(ends.empty() ? 0 : ends.back());
  if (!style_.interleaves && !style_.merges && !ends.empty()) ends = {1, text.size()};
  Texts keys;
  for (std::size_t row = begin; style_.merges && !style_.interleaves && row < end; ++row) {
    if (tile.offsets[row] < tile.offsets[row + 1]) keys.push_back(tile.rows->keys()[tile.first_row + row]);
  }
  if (style_.interleaves) keys = line_keys(tile, begin, end, options_.best_first);
  Texts lines(std::move(text), std::move(ends));
  return keyed_lines(std::move(keys), cols_span_lines_ || spans_lines(rows) || options_.labels
                                          ? with_doubtful_records_quoted(lines, style_.separator)
                                          : std::move(lines));
}

}  // namespace trivet::detail
