#pragma once

#include "trivet/algebra/matrix.hpp"

namespace trivet {

/// A matrix with entries on its diagonal only. It is a `Matrix`, and a product with it only scales rows or columns.
template <class K, class Value, Monoid S>
class Diagonal : public Matrix<K, K, Value, S> {
  using Where = detail::Where;

 public:
  explicit Diagonal(ColVector<K, Value, S> column, Where where = Where::current())
      : Matrix<K, K, Value, S>(detail::diagonal_matrix(column.formula(), where)), column_(std::move(column)) {}

  [[nodiscard]] const ColVector<K, Value, S>& to_col() const { return column_; }
  [[nodiscard]] RowVector<K, Value, S> to_row(Where where = Where::current()) const { return column_.transpose(where); }
  [[nodiscard]] Diagonal transpose(Where = Where::current()) const { return *this; }

  /// 1 divided by each stored entry; a key without one stays without. Integers give `double`.
  [[nodiscard]] auto inverse(Where where = Where::current()) const
    requires detail::Ordinary<S>
  {
    using Quotient = detail::Quotient<Value>;
    return column_.map_values([](const Value& value) { return Quotient(1) / Quotient(value); }, where)
        .as_diagonal(where);
  }

  /// As for any matrix, but it stays a diagonal.
  [[nodiscard]] Diagonal persist(Where where = Where::current()) const {
    return Diagonal(column_.persist(where), where);
  }
  Execution<Diagonal> materialize(Where where = Where::current()) const {
    return Execution<Diagonal>([stored = column_.materialize(where), where](detail::Planner& planner) {
      return Diagonal(stored.run_on(planner), where);
    });
  }

 private:
  ColVector<K, Value, S> column_;
};

}  // namespace trivet
