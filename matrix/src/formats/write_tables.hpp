#pragma once

#include "formats/ordered_matrix.hpp"
#include "formats/text_fields.hpp"

// Tables with a line for each row key.

namespace trivet::detail {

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

}  // namespace trivet::detail
