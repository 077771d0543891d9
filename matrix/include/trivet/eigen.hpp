#pragma once

// Matrices to and from Eigen's types, with the keys alongside. It is apart from matrix.hpp, since Eigen takes seconds
// to compile. In Eigen an absent cell is 0, so these are for ordinary arithmetic.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <limits>
#include <memory>
#include <vector>

#include "trivet/matrix.hpp"

namespace trivet {

/// An Eigen matrix, with the key of each of its rows and columns.
template <class Row, class Col, class EigenMatrix>
struct KeyedEigen {
  std::vector<Row> rows;
  std::vector<Col> cols;
  EigenMatrix values;
};

namespace detail {

template <class K>
std::vector<K> keys_of(const Dictionary& dictionary) {
  std::vector<K> keys;
  keys.reserve(dictionary.size());
  for (std::size_t id = 0; id < dictionary.size(); ++id) keys.push_back(key_from<K>(dictionary.keys()[id]));
  return keys;
}

template <class EigenMatrix, class Row, class Col, class V, class Fill>
auto to_eigen(const Matrix<Row, Col, V>& matrix, Fill fill) {
  using Result = KeyedEigen<Row, Col, EigenMatrix>;
  return Execution<Result>([formula = matrix.formula(), fill](Planner& planner) {
    const std::optional<Tile> tile = evaluate_tile(planner, formula);
    if (!tile) return Result{};
    Result result{keys_of<Row>(*tile->rows), keys_of<Col>(*tile->cols), {}};
    fill(*formula.type.kernels, *tile, std::ssize(result.rows), std::ssize(result.cols), result.values);
    return result;
  });
}

template <class K>
Dictionary::Numbering number_keys(const std::vector<K>& keys, Eigen::Index count, const std::string& what) {
  if (std::ssize(keys) != count)
    throw UsageError("the Eigen matrix has " + std::to_string(count) + " " + what + "s, and there are " +
                     std::to_string(keys.size()) + " " + what + " keys");
  Texts encoded;
  for (const K& key : keys) encode_key<K>(key, encoded);
  Dictionary::Numbering numbering = Dictionary::of(std::move(encoded));
  if (numbering.dictionary->size() < keys.size())
    throw UsageError(
        "two " + what +
        "s of the Eigen matrix have the same key\n  give each its own, and merge them afterwards if that is meant");
  return numbering;
}

}  // namespace detail

/// Brings the matrix to the caller, with its keys in order, those without entries included. Throws `Error` if it has
/// more entries than `Index` counts.
template <class Index = int, class Row, class Col, class V>
auto to_eigen_sparse(const Matrix<Row, Col, V>& matrix) {
  using Sparse = Eigen::SparseMatrix<V, Eigen::RowMajor, Index>;
  return detail::to_eigen<Sparse>(
      matrix, [](const detail::Kernels& kernels, const detail::Tile& whole, auto rows, auto cols, Sparse& out) {
        const detail::Tile tile = detail::with_entry_values(kernels.compressed(whole));
        if (!std::in_range<Index>(std::max({tile.entries(), tile.rows->size(), tile.cols->size()})))
          throw Error("the matrix is too large for Eigen's index type\n  use to_eigen_sparse<std::int64_t>");
        const auto narrow = [](auto number) { return static_cast<Index>(number); };
        out.resize(rows, cols);
        out.resizeNonZeros(static_cast<Eigen::Index>(tile.entries()));
        std::ranges::transform(tile.offsets, out.outerIndexPtr(), narrow);
        std::ranges::transform(tile.ids, out.innerIndexPtr(), narrow);
        std::copy_n(tile.values.as<V>(), tile.entries(), out.valuePtr());
      });
}

/// The same with a value for every cell.
template <class Row, class Col, class V>
auto to_eigen_dense(const Matrix<Row, Col, V>& matrix) {
  using Dense = Eigen::Matrix<V, Eigen::Dynamic, Eigen::Dynamic>;
  return detail::to_eigen<Dense>(
      matrix, [](const detail::Kernels& kernels, const detail::Tile& tile, auto rows, auto cols, Dense& out) {
        out = Eigen::Map<const Dense>(kernels.dense(tile).values.as<V>(), cols, rows).transpose();
      });
}

/// A copy of any dense or sparse Eigen matrix or expression. The keys are distinct, and in any order; for a vector,
/// give `std::vector<Unit>(1)` on its short side. Throws `UsageError` where they do not fit the matrix.
template <class Derived, class Row, class Col>
[[nodiscard]] auto from_eigen(const Eigen::EigenBase<Derived>& values, const std::vector<Row>& rows,
                              const std::vector<Col>& cols, detail::Where where = detail::Where::current()) {
  using V = typename Derived::Scalar;
  const auto row_keys = detail::number_keys(rows, values.rows(), "row");
  const auto col_keys = detail::number_keys(cols, values.cols(), "column");
  std::array<detail::Buffer<std::uint32_t>, 2> ids;
  detail::Buffer<V> entries;
  const auto add = [&](Eigen::Index row, Eigen::Index col, const V& value) {
    ids[0].push_back(row_keys.ids[static_cast<std::size_t>(row)]);
    ids[1].push_back(col_keys.ids[static_cast<std::size_t>(col)]);
    entries.push_back(value);
  };
  const auto& plain = [&]() -> decltype(auto) {
    if constexpr (requires { values.derived().eval(); }) {
      return values.derived().eval();
    } else {  // a view, such as a diagonal or a triangle
      constexpr bool is_dense = std::derived_from<Derived, Eigen::TriangularBase<Derived>>;
      return std::conditional_t<is_dense, Eigen::Matrix<V, Eigen::Dynamic, Eigen::Dynamic>, Eigen::SparseMatrix<V>>(
          values.derived());
    }
  }();
  for (Eigen::Index outer = 0; outer < plain.outerSize(); ++outer) {
    for (Eigen::InnerIterator entry(plain, outer); entry; ++entry) {
      if (entry.value() != V(0)) add(entry.row(), entry.col(), entry.value());
    }
  }
  const detail::Triples triples{std::move(ids[0]), std::move(ids[1]), erase(std::move(entries))};
  const auto make = [triples, keys = std::array{row_keys.dictionary, col_keys.dictionary}] {
    return detail::sort_triples({triples}, keys[0], keys[1]);
  };
  return Matrix<Row, Col, V>(detail::from_tile(make, Matrix<Row, Col, V>::type(), where));
}

template <class Row, class Col, class EigenMatrix>
[[nodiscard]] auto from_eigen(const KeyedEigen<Row, Col, EigenMatrix>& keyed,
                              detail::Where where = detail::Where::current()) {
  return from_eigen(keyed.values, keyed.rows, keyed.cols, where);
}

}  // namespace trivet
