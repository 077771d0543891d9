#pragma once

#include "trivet/algebra/operators.hpp"

namespace trivet {

/// The cosine of each row of `a` with each row of `b` that shares a column with it. Follow it with a top-k or a filter,
/// and the other pairs are never stored.
template <class A, class B, class Col, class V>
[[nodiscard]] auto cosine(const Matrix<A, Col, V>& a, const Matrix<B, Col, V>& b,
                          detail::Where where = detail::Where::current()) {
  return a.normalize_rows(Norm::l2, where) * b.normalize_rows(Norm::l2, where).transpose(where);
}

/// The same among the rows of one matrix.
template <class Row, class Col, class V>
[[nodiscard]] auto cosine(const Matrix<Row, Col, V>& a, detail::Where where = detail::Where::current()) {
  const auto unit = a.normalize_rows(Norm::l2, where);
  return unit * unit.transpose(where);
}

}  // namespace trivet
