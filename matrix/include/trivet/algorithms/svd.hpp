#pragma once

#include <vector>

#include "trivet/algebra/matrix.hpp"
#include "trivet/algorithms/iteration.hpp"

namespace trivet {

struct SvdOptions {
  /// The largest residual of a singular triple, relative to its value. It bounds the relative error of that value.
  double tolerance = 1e-6;
  std::optional<std::size_t> max_steps = {};  ///< as in `Stopping`
  std::uint64_t seed = 0;
};

/// `left * diag(values) * right'` is the nearest matrix of its rank. Components are numbered from 1, and the entry of
/// largest magnitude in each right vector is positive. `change` is the largest relative residual.
template <class Row, class Col>
struct Svd : Convergence {
  std::vector<double> values;  ///< the largest first; past the matrix's rank they are 0, and have no vectors
  Matrix<Row, std::int64_t> left;
  Matrix<Col, std::int64_t> right;
};

namespace detail {
struct UntypedSvd : Convergence {
  std::vector<double> values;
  Formula left, right;
};
UntypedSvd svd(Engine& engine, const Formula& matrix, std::size_t rank, const SvdOptions& options);
}  // namespace detail

/// The `rank` largest singular values and their vectors, without centering. Repeated values are all found. Throws
/// `Error` for an infinite entry, or a rank above the number of rows or columns.
template <class Row, class Col>
Svd<Row, Col> svd(Engine& engine, const Matrix<Row, Col>& matrix, std::size_t rank, const SvdOptions& options = {}) {
  const detail::UntypedSvd found = detail::svd(engine, matrix.formula(), rank, options);
  return {found, found.values, Matrix<Row, std::int64_t>(found.left), Matrix<Col, std::int64_t>(found.right)};
}

}  // namespace trivet
