#pragma once

#include <span>

#include "formats/text_fields.hpp"
#include "trivet/formats/options.hpp"

// Tiles as text. Lines leave as `Keyed` blocks of texts in key order, so that the bands of a grid can be merged.

namespace trivet::detail {

/// Appends the key by which the line of an entry sorts. `rank` is that of its value, where the best come first.
void push_line_key(Texts& keys, std::string_view row, std::optional<std::uint64_t> rank, std::string_view col);

[[nodiscard]] inline Axis labelled_axis(const TileTypes& types, const WriteOptions& options) {
  return options.values && !types.is_unit(col_axis) ? col_axis : row_axis;
}

/// Writes a line for each entry. Where they merge, the lines of a row form one text, under its key. Throws `Error` for
/// what would not read back: a key that is no text, or a value that is no number.
class RowFormatter {
 public:
  RowFormatter(const TileTypes& types, TextStyle style, const WriteOptions& options)
      : types_(types), style_(style), options_(options) {}

  /// Formats consecutive strips on all threads, and passes the blocks on in order while it does.
  void format(std::span<const Tile> strips, BlockSink emit);

 private:
  [[nodiscard]] BlockPtr format_rows(const Tile& tile, std::size_t begin, std::size_t end) const;

  /// What follows the keys in the lines of some rows: a text for each of their values.
  [[nodiscard]] Texts line_ends(const Tile& tile, std::size_t begin, std::size_t end) const;

  TileTypes types_;
  TextStyle style_;
  const WriteOptions& options_;
  bool cols_span_lines_ = false;
  DictionaryPtr cols_;
  Texts col_fields_;                 ///< of `cols_`, formatted once for all strips
  Buffer<std::uint64_t> col_words_;  ///< the same padded with zeros, if each fits: then a look-up misses the cache once
};

}  // namespace trivet::detail
