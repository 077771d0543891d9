#pragma once

#include <cmath>
#include <set>

#include "trivet/algorithms/checks.hpp"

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

/// Jaccard and overlap look at the sets of columns alone: they divide the shared ones by all, or by the smaller set.
enum class Metric : std::uint8_t { cosine, jaccard, overlap };

template <class Row>
struct SimilarOptions {
  Metric metric = Metric::cosine;
  /// The neighbours of each row, at most. None: all.
  std::optional<std::size_t> top = 10;
  std::optional<double> min_score = {};
  /// The columns that a pair must share.
  std::size_t min_overlap = 1;
  /// The rows to find neighbours for. Empty: all.
  std::vector<Row> only = {};
};

namespace detail {

inline constexpr Digits score_digits = {12};

/// Throws `Error` unless `a`, which is stored, has all rows of `only`. Returns what restricts a matrix to them.
template <class Row, class Col>
auto restriction_to(Engine& engine, const Matrix<Row, Col>& a, const std::vector<Row>& only) {
  if (!only.empty()) refuse_unknown(engine.run(a.unknown_rows(only)), "the key", "is not among those to compare");
  return [keys = std::make_shared<const std::set<Row>>(only.begin(), only.end())](const auto& matrix) {
    return keys->empty() ? matrix : matrix.filter_rows([keys](const Row& row) { return keys->contains(row); });
  };
}

template <class Row, class Col, class Restrict>
Matrix<Row, Row> cosines(Engine& engine, const Matrix<Row, Col>& a, double least, const Restrict& wanted) {
  const auto unit = a.normalize_rows(Norm::l2);
  auto scores = wanted(unit) * unit.transpose();
  if (least > 1) {  // the same product then counts its terms too
    const auto counted = unit.map_values([](double value) { return std::pair(value, 1.0); });
    scores = (wanted(counted) * counted.transpose()).map_values([least](const std::pair<double, double>& sum) {
      return sum.second >= least ? sum.first : 0;
    });
  }
  constexpr double noise = 1e-14;  // what is left of terms that cancel
  if (engine.run(a.filter_values([](double value) { return value < 0; }).count()) == 0) return scores;
  return scores.filter_values([](double score) { return std::abs(score) > noise; });
}

template <class Row, class Col, class Restrict>
Matrix<Row, Row> set_scores(const Matrix<Row, Col>& a, bool is_jaccard, double least, const Restrict& wanted) {
  const auto sets = a.pattern();
  const auto sizes = sets.row_sums();
  return (wanted(sets) * sets.transpose()).zip_both(sizes, sizes, [=](double shared, double x, double y) {
    return (shared >= least ? shared : 0) / (is_jaccard ? x + y - shared : std::min(x, y));
  });
}

}  // namespace detail

/// For each row, the others that are most like it, exactly. Scores are rounded to 12 digits before they are ranked, and
/// none is 0. The result is a formula, and running it takes memory for the output only. Throws `Error` for an unknown
/// key in `only`.
template <class Row, class Col>
[[nodiscard]] Matrix<Row, Row> similar(Engine& engine, const Matrix<Row, Col>& matrix,
                                       const SimilarOptions<Row>& options = {}) {
  const double floor = options.min_score.value_or(detail::least<double>);
  if (std::isnan(floor)) throw UsageError("the least score must be a number");
  const auto a = engine.run(matrix.materialize());
  const auto wanted = detail::restriction_to(engine, a, options.only);
  const auto least = static_cast<double>(options.min_overlap);
  auto scores = options.metric == Metric::cosine
                    ? detail::cosines(engine, a, least, wanted)
                    : detail::set_scores(a, options.metric == Metric::jaccard, least, wanted);

  // Dropping the diagonal copies what is left, so it comes after the first cut.
  const std::size_t top = std::min<std::size_t>(options.top.value_or(UINT32_MAX), UINT32_MAX);
  if (!options.top && options.min_score)
    scores = scores.filter_values([rough = floor - 1e-11](double score) { return score >= rough; });
  scores = scores.top_per_row(top + 1, detail::score_digits).without_diagonal().top_per_row(top);
  return options.min_score ? scores.filter_values([floor](double score) { return score >= floor; }) : scores;
}

template <class Row>
struct RecommendOptions {
  std::size_t top = 10;
  /// The rows to recommend for. Empty: all.
  std::vector<Row> only = {};
};

/// For each row, the best columns that it lacks, as a formula. A column's score is the sum, over the row's entries, of
/// the value times the cosine of the two columns. Throws `Error` for an unknown key in `only`.
template <class Row, class Col>
[[nodiscard]] Matrix<Row, Col> recommend(Engine& engine, const Matrix<Row, Col>& matrix,
                                         const RecommendOptions<Row>& options = {}) {
  const auto ratings = engine.run(matrix.materialize());
  const auto own = detail::restriction_to(engine, ratings, options.only)(ratings);
  const auto unit = ratings.normalize_cols(Norm::l2);
  return (own * unit.transpose() * unit).remove_cells(own).top_per_row(options.top, detail::score_digits);
}

}  // namespace trivet
