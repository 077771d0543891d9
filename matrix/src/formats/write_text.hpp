#pragma once

#include <span>

#include "formats/ordered_matrix.hpp"
#include "io/text_output.hpp"
#include "trivet/formats/options.hpp"
#include "trivet/kernels/tile_types.hpp"
#include "trivet/pipe/batch.hpp"

// Tiles as text. Lines leave as `Keyed` blocks of texts in key order, so that the bands of a grid can be merged.

namespace trivet::detail {

struct TextStyle {
  char separator = '\t';
  /// Whether a line's first key is quoted if it starts like a comment. It must be where other lines start with
  /// integers.
  bool quotes_marks = false;
  /// Whether lines are merged with those of other bands. If not, their sort keys are left empty.
  bool merges = false;
  /// Whether other tiles have entries of the same rows. Then each line is a text of its own, under `push_line_key`.
  bool interleaves = false;
};

/// Appends the key by which the line of an entry sorts. `rank` is that of its value, where the best come first.
void push_line_key(Texts& keys, std::string_view row, std::optional<std::uint64_t> rank, std::string_view col);

/// Whether any of the keys is spelled as an integer.
[[nodiscard]] bool has_integer(const KeyType& type, const Dictionary& keys);

[[nodiscard]] inline Axis labelled_axis(const TileTypes& types, const WriteOptions& options) {
  return options.values && !types.is_unit(col_axis) ? col_axis : row_axis;
}

/// Writes a line for each entry. The lines of a row form one text, under the row's key. Throws `Error` for what would
/// not read back: a key that is no text, or a value that is no number.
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

/// Which columns of a dense tile of numbers are written, and the order of its rows: by one column, then by key.
struct Listing {
  std::vector<std::uint32_t> shown;
  std::optional<std::uint32_t> order;
  bool largest_first;
  std::size_t count;
  std::shared_ptr<const Labels> labels;
};

/// Writes a line for each of the first `count` rows.
void format_listing(const Tile& table, const TileTypes& types, TextStyle style, const Listing& listing, BlockSink emit);

/// Writes a table: a header of column keys, and a value in every cell.
void write_wide(const std::string& path, const OrderedMatrix& matrix, const TileTypes& types);

/// Calls `make` for `count` blocks on all threads, and writes them in order.
void write_in_order(TextOutput& output, std::size_t count, FunctionRef<Buffer<char>(std::size_t)> make);

/// Throws `Error` if any of these values is not a number.
void refuse_nan(const Texts& values, const TileTypes& types);

}  // namespace trivet::detail
