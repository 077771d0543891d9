#pragma once

#include "pipe/table/bad_cells.hpp"

// What the operations of a `Table` share. A row is its cells, end to end, in a `Pipe<std::string>`.

namespace trivet::detail {

using FieldNames = std::vector<std::string>;
using Picks = std::vector<std::size_t>;
using Cells = std::span<const std::string_view>;

[[nodiscard]] std::size_t position_in(const FieldNames& all, std::string_view name);
[[nodiscard]] Picks positions_in(const FieldNames& all, const Names& some);
[[nodiscard]] FieldNames all_but(const FieldNames& all, const Names& some);
[[nodiscard]] FieldNames followed_by(FieldNames first, const FieldNames& second);

void split_cells(std::string_view row, std::vector<std::string_view>& cells);
inline void append_cell(Buffer<char>& out, std::string_view cell) {
  out.append(cell.data(), cell.size());
  out.push_back(cell_end);
}
inline void append_cells(Buffer<char>& out, Cells cells, const Picks& picks) {
  for (const std::size_t pick : picks) append_cell(out, cells[pick]);
}

/// `visit` gets the cells of each row, and appends any number of rows.
[[nodiscard]] Pipe<std::string> each_row(const Pipe<std::string>& rows, const char* name, Where where,
                                         std::function<void(Cells, Texts&)> visit);

}  // namespace trivet::detail
