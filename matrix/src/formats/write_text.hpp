#pragma once

#include <span>

#include "trivet/kernels/tile_types.hpp"
#include "trivet/pipe/batch.hpp"

// Tiles as text. Lines leave as `Keyed` blocks of texts in key order, so that the bands of a grid can be merged.

namespace trivet::detail {

/// Writes a line for each entry. The lines of a row form one text, under the row's key.
class RowFormatter {
 public:
  /// A row key that starts like a comment is quoted if another row key is an integer, or may be: one band of several
  /// cannot tell.
  RowFormatter(const TileTypes& types, bool sees_all_rows) : types_(types), quote_marks_(!sees_all_rows) {}

  /// Formats consecutive strips on all threads, and passes the blocks on in order while it does.
  void format(std::span<const Tile> strips, BlockSink emit);

 private:
  [[nodiscard]] BlockPtr format_rows(const Tile& tile, std::size_t begin, std::size_t end) const;

  TileTypes types_;
  bool quote_marks_;
  DictionaryPtr cols_;
  Texts col_fields_;  ///< of `cols_`, formatted once for all strips
};

/// Writes a line for each of the `count` best keys of a dense column of numbers: by value, then by key.
void format_ranking(const Tile& column, const KeyType& keys, std::size_t count, BlockSink emit);

}  // namespace trivet::detail
