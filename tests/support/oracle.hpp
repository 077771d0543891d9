#pragma once

#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "support/testing.hpp"
#include "trivet/matrix.hpp"

// The definition of the algebra: joins and group-bys on plain triples.

namespace testing {

template <class Row, class Col, class S = trivet::PlusTimes<double>>
struct Plain {
  using V = typename S::Value;
  using Entries = std::vector<trivet::Entry<Row, Col, V>>;

  std::set<Row> rows = {};
  std::set<Col> cols = {};
  std::map<std::pair<Row, Col>, V> cells = {};

  static Plain of(const Entries& entries) {
    Plain result;
    for (const auto& [row, col, value] : entries) result.add(row, col, value);
    return result.without_zeros();
  }

  void add(const Row& row, const Col& col, const V& value) {
    rows.insert(row);
    cols.insert(col);
    if (const auto [cell, is_new] = cells.emplace(std::pair(row, col), value); !is_new)
      cell->second = S::plus(cell->second, value);
  }

  Plain without_zeros() {
    std::erase_if(cells, [](const auto& cell) { return cell.second == S::zero(); });
    return std::move(*this);
  }

  /// `f(row, col, value)` for each entry.
  template <class F>
  [[nodiscard]] Plain map(const F& f) const {
    Plain result = *this;
    for (auto& [cell, value] : result.cells) value = f(cell.first, cell.second, value);
    return result.without_zeros();
  }

  [[nodiscard]] Plain<Col, Row, S> transpose() const {
    Plain<Col, Row, S> result{cols, rows};
    for (const auto& [cell, value] : cells) result.add(cell.second, cell.first, value);
    return result;
  }

  Plain operator+(const Plain& other) const {
    Plain result = *this;
    result.rows.insert(other.rows.begin(), other.rows.end());
    result.cols.insert(other.cols.begin(), other.cols.end());
    for (const auto& [cell, value] : other.cells) result.add(cell.first, cell.second, value);
    return result.without_zeros();
  }

  template <class Last>
  Plain<Row, Last, S> operator*(const Plain<Col, Last, S>& right) const {
    std::map<Col, std::vector<std::pair<Last, V>>> by_inner;
    for (const auto& [cell, value] : right.cells) by_inner[cell.first].emplace_back(cell.second, value);
    Plain<Row, Last, S> result{rows, right.cols};
    for (const auto& [cell, value] : cells) {
      for (const auto& [col, other] : by_inner[cell.second]) result.add(cell.first, col, S::times(value, other));
    }
    return result.without_zeros();
  }

  [[nodiscard]] Plain<Row, trivet::Unit, S> row_sums() const {
    Plain<Row, trivet::Unit, S> result{rows, {trivet::Unit{}}};
    for (const auto& [cell, value] : cells) result.add(cell.first, {}, value);
    return result.without_zeros();
  }

  [[nodiscard]] bool has(const Row& row, const Col& col) const { return cells.contains({row, col}); }
  [[nodiscard]] V at(const Row& row, const Col& col) const { return has(row, col) ? cells.at({row, col}) : S::zero(); }

  [[nodiscard]] V total() const {
    V sum = S::zero();
    for (const auto& [cell, value] : cells) sum = S::plus(sum, value);
    return sum;
  }

  template <class F>
  [[nodiscard]] Plain zip(const Plain& other, const F& f) const {
    Plain result = *this + other;
    for (const Plain* side : {this, &other}) {
      for (const auto& [cell, value] : side->cells)
        result.cells[cell] = f(at(cell.first, cell.second), other.at(cell.first, cell.second));
    }
    return result.without_zeros();
  }
  [[nodiscard]] Plain hadamard(const Plain& other) const {
    return zip(other,
               [](const V& a, const V& b) { return a == S::zero() || b == S::zero() ? S::zero() : S::times(a, b); });
  }

  [[nodiscard]] Plain mask(const Plain& other, bool keep) const {
    return map([&](const Row& row, const Col& col, const V& value) {
      return other.has(row, col) == keep ? value : S::zero();
    });
  }

  template <class F>
  [[nodiscard]] Plain filter_rows(const F& keep) const {
    Plain result = map([&](const Row& row, const Col&, const V& value) { return keep(row) ? value : S::zero(); });
    std::erase_if(result.rows, std::not_fn(keep));
    return result;
  }

  template <class F>
  [[nodiscard]] auto map_row_keys(const F& rename) const {
    Plain<std::invoke_result_t<F, Row>, Col, S> result{{}, cols};
    for (const Row& row : rows) result.rows.insert(rename(row));
    for (const auto& [cell, value] : cells) result.add(rename(cell.first), cell.second, value);
    return result.without_zeros();
  }

  [[nodiscard]] Plain<trivet::Unit, Col, S> row(const Row& key) const {
    return filter_rows([&](const Row& other) { return other == key; }).transpose().row_sums().transpose();
  }
  [[nodiscard]] Plain<Row, trivet::Unit, S> diagonal() const {
    return map([](const Row& row, const Col& col, const V& value) { return row == col ? value : S::zero(); })
        .row_sums();
  }

  [[nodiscard]] Plain top_per_row(std::size_t k) const {
    std::map<Row, std::vector<std::pair<V, Col>>> ranked;
    for (const auto& [cell, value] : cells) ranked[cell.first].emplace_back(-value, cell.second);
    Plain result{rows, cols};
    for (auto& [row, entries] : ranked) {
      std::ranges::sort(entries);
      for (std::size_t i = 0; i < std::min(k, entries.size()); ++i)
        result.add(row, entries[i].second, -entries[i].first);
    }
    return result;
  }

  [[nodiscard]] Plain normalize_rows(trivet::Norm norm) const {
    using enum trivet::Norm;
    std::map<Row, double> norms;
    for (const auto& [cell, value] : cells) {
      double& total = norms[cell.first];
      total = norm == max ? std::max(total, std::abs(value))
                          : total + (norm == l0   ? 1
                                     : norm == l1 ? std::abs(value)
                                                  : value * value);
    }
    return map([&](const Row& row, const Col&, double value) {
      return value / (norm == l2 ? std::sqrt(norms[row]) : norms[row]);
    });
  }
};

template <class K, class S>
Plain<K, K, S> as_diagonal(const Plain<K, trivet::Unit, S>& column) {
  Plain<K, K, S> result{column.rows, column.rows};
  for (const auto& [cell, value] : column.cells) result.add(cell.first, cell.first, value);
  return result;
}

/// Runs `check` with an engine for one cell, and for grids of 2 x 2 and 4 x 4. The last takes most of the time, so
/// the sanitizers meet it only in the optimizer's random formulas and in the command's tests.
template <class Check>
void on_every_grid(const Check& check) {
  for (const std::size_t partitions : {1, 4, 16}) {
    if (const char* const sanitized = std::getenv("TRIVET_SANITIZED"); partitions == 16 && sanitized && *sanitized)
      break;
    BOOST_TEST_CONTEXT(partitions << " partitions") {
      trivet::Engine engine({.threads = 3, .partitions = partitions});
      check(engine);
    }
  }
}

template <class V>
bool agree(const V& a, const V& b) {
  if constexpr (std::floating_point<V>) {
    return a == b || std::abs(a - b) <= 4096 * std::numeric_limits<V>::epsilon() * std::abs(b);
  } else {
    return a == b;
  }
}

/// Whether the matrix has the oracle's entries, in order, and its row and column keys.
template <class Row, class Col, class V, class S>
boost::test_tools::predicate_result matches(trivet::Engine& engine, const trivet::Matrix<Row, Col, V, S>& formula,
                                            const Plain<Row, Col, S>& plain) {
  const auto matrix = engine.run(formula.materialize());
  const auto entries = engine.run(matrix.collect());
  const auto same_entry = [](const auto& entry, const auto& cell) {
    return entry.row == cell.first.first && entry.col == cell.first.second && agree<V>(entry.value, cell.second);
  };
  const auto same_keys = [&](const auto& column, const auto& keys) {
    return std::ranges::equal(engine.run(column.collect()), keys,
                              [](const auto& entry, const auto& key) { return entry.row == key; });
  };
  const bool cells = std::ranges::equal(entries, plain.cells, same_entry);
  boost::test_tools::predicate_result result(cells && same_keys(matrix.row_keys(), plain.rows) &&
                                             same_keys(matrix.col_keys().transpose(), plain.cols));
  result.message() << (cells ? "the keys differ" : "the entries differ") << "; " << entries.size() << " for "
                   << plain.cells.size();
  return result;
}

/// A matrix with its oracle.
template <class Row, class Col, class S = trivet::PlusTimes<double>>
struct Both {
  trivet::Matrix<Row, Col, typename S::Value, S> matrix;
  Plain<Row, Col, S> plain;

  explicit Both(const typename Plain<Row, Col, S>::Entries& entries)
      : matrix(trivet::to_matrix<S>(trivet::from_values(entries))), plain(Plain<Row, Col, S>::of(entries)) {}
};

/// Entries with repeats, and with `value()` for each.
template <class F>
auto random_entries(Random& random, int rows, int cols, int count, const F& value) {
  std::vector<trivet::Entry<int, int, decltype(value())>> entries;
  entries.reserve(count);
  const int shift = random.below(4) - 2;  // so that two matrices have different keys
  for (int i = 0; i < count; ++i) entries.push_back({random.skewed(rows) + shift, random.below(cols) + shift, value()});
  return entries;
}

/// A small matrix of any shape, down to an empty one: a pattern, or small whole numbers with zeros among them.
template <class S = trivet::PlusTimes<double>>
Both<int, int, S> random_matrix(Random& random) {
  using V = typename S::Value;
  const int rows = 1 + random.below(30);
  const int cols = 1 + random.below(30);
  const bool pattern = random.below(3) == 0;
  auto entries = random_entries(random, rows, cols, random.below(8) == 0 ? random.below(3) : random.below(200),
                                [&] { return static_cast<V>(pattern ? 1 : random.below(7) - 2); });
  std::set<std::pair<int, int>> seen;
  if (pattern) std::erase_if(entries, [&](const auto& entry) { return !seen.emplace(entry.row, entry.col).second; });
  return Both<int, int, S>(entries);
}

/// Runs `check` with random matrices on every grid.
template <class Check>
void for_random_matrices(std::uint64_t seed, const Check& check) {
  on_every_grid([&](trivet::Engine& engine) {
    Random random(seed);
    for (int round = 0; round < 20; ++round) {
      BOOST_TEST_CONTEXT("round " << round) {
        const auto a = random_matrix(random);
        check(engine, a, random_matrix(random));
      }
    }
  });
}

}  // namespace testing
