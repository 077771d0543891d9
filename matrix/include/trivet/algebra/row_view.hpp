#pragma once

#include <optional>
#include <span>
#include <vector>

#include "trivet/algebra/matrix.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet {

/// The cells of a matrix in memory. Rows and columns are numbered from 0, in the order of their keys.
class Adjacency {
 public:
  [[nodiscard]] std::uint32_t rows() const { return static_cast<std::uint32_t>(tile_.row_count()); }
  [[nodiscard]] std::uint32_t cols() const { return static_cast<std::uint32_t>(tile_.cols->size()); }
  /// The columns of a row's entries, ascending.
  [[nodiscard]] std::span<const std::uint32_t> operator[](std::size_t row) const {
    return {tile_.ids.data() + tile_.offsets[row], tile_.ids.data() + tile_.offsets[row + 1]};
  }

 protected:
  explicit Adjacency(detail::Tile tile) : tile_(std::move(tile)) {}

  detail::Tile tile_;
};

/// A matrix in the caller's memory, for an algorithm that has no fast formula. It shares the matrix's own arrays.
/// After `with_nodes(nodes())`, a node has one number as a row and as a column.
template <class Row, class Col, class Value>
class RowView : public Adjacency {
 public:
  explicit RowView(detail::Tile tile) : Adjacency(std::move(tile)) {}

  [[nodiscard]] Row row_key(std::size_t row) const { return detail::key_from<Row>(tile_.rows->key(row)); }
  [[nodiscard]] Col col_key(std::size_t col) const { return detail::key_from<Col>(tile_.cols->key(col)); }
  /// That of the `i`-th entry of a row.
  [[nodiscard]] const Value& value(std::size_t row, std::size_t i) const {
    return tile_.values.template as<Value>()[tile_.value_index(row, tile_.offsets[row] + i)];
  }

  /// The way back: a vector over the row keys, from a number for each row. Throws `UsageError` for another count.
  [[nodiscard]] ColVector<Row> column(std::span<const double> values,
                                      detail::Where where = detail::Where::current()) const {
    return ColVector<Row>(detail::from_column(tile_.rows, values, ColVector<Row>::type(), where));
  }
};

/// Brings the matrix to the caller. Throws `Error` if it takes more than half the memory budget; `purpose` then says
/// what needed it.
template <class Row, class Col, class Value, class S>
Execution<RowView<Row, Col, Value>> row_view(const Matrix<Row, Col, Value, S>& matrix,
                                             std::string purpose = "a row view") {
  return Execution<RowView<Row, Col, Value>>(
      [formula = matrix.formula(), purpose = std::move(purpose)](detail::Planner& planner) {
        return RowView<Row, Col, Value>(detail::tile_in_memory(planner, formula, purpose));
      });
}

}  // namespace trivet
