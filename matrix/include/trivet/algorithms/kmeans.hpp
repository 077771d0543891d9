#pragma once

#include <cmath>

#include "trivet/algebra/operators.hpp"
#include "trivet/algorithms/iteration.hpp"

namespace trivet {

struct KMeansOptions {
  std::uint64_t seed = 0;
  std::size_t max_steps = 300;
};

/// Clusters are numbered from 1. `change` counts the rows that moved in the last step.
template <class Row, class Col>
struct KMeans : Convergence {
  Matrix<Row, std::int64_t> assignment;  ///< a 1 for each row, in the column of its cluster
  Matrix<std::int64_t, Col> centers;
  double inertia;  ///< the sum of the squared distances from the rows to their centers
};

namespace detail {

template <class Row, class Col>
ColVector<Row> squared_lengths(const Matrix<Row, Col>& points) {
  return points.hadamard(points).row_sums();
}

/// k-means++: each center is a row, drawn in proportion to its squared distance from the centers so far.
template <class Row, class Col>
Matrix<std::int64_t, Col> first_centers(Engine& engine, const Matrix<Row, Col>& points, std::size_t count,
                                        std::uint64_t seed) {
  const auto rows = engine.run(points.row_keys().materialize());
  const auto lengths = engine.run(squared_lengths(points).materialize());
  std::optional<Matrix<std::int64_t, Col>> centers;
  auto gaps = rows;
  for (std::int64_t cluster = 1; std::cmp_less_equal(cluster, count); ++cluster) {
    const auto draws = gaps.random_values(seed << 32 ^ static_cast<std::uint64_t>(cluster));
    const auto race = gaps.zip_rows(draws, [](double gap, double draw) { return gap / -std::log(draw); });
    const auto winner = engine.run(race.top(1).pattern().materialize());
    if (centers && engine.run(winner.count()) == 0) break;  // every row is a center already
    const auto center = engine.run((winner.transpose() * points).materialize());
    const auto named = center.map_row_keys([cluster](Unit) { return cluster; });
    centers = engine.run((centers ? *centers + named : named).materialize());

    const auto sizes = lengths + squared_lengths(center) * rows;
    const auto distances = sizes.zip(points * center.transpose(), [](double size, double dot) {
      constexpr double noise = 1e-14;
      return size - 2 * dot > noise * size ? size - 2 * dot : 0;
    });
    const auto nearer = [](double a, double b) { return std::min(a, b); };
    gaps = engine.run((cluster == 1 ? distances : gaps.zip(distances, nearer)).materialize());
  }
  return centers.value();
}

}  // namespace detail

/// Lloyd's k-means on the rows, by Euclidean distance. There are fewer clusters where there are fewer distinct rows.
/// A step holds a number for each row and cluster.
template <class Row, class Col>
KMeans<Row, Col> kmeans(Engine& engine, const Matrix<Row, Col>& matrix, std::size_t clusters,
                        const KMeansOptions& options = {}) {
  if (clusters == 0 || options.max_steps == 0) throw UsageError("k-means needs at least one cluster and one step");
  const auto points = engine.run(matrix.materialize());
  const double total = engine.run(detail::squared_lengths(points).sum());
  if (!std::isfinite(total)) throw Error("the rows are too long for k-means\n  scale or normalize them first");
  auto centers = detail::first_centers(engine, points, clusters, options.seed);
  const auto pairs = engine.run((points.row_keys() * centers.row_keys().transpose()).materialize());

  auto assignment = 0.0 * pairs;
  const Convergence end = iterate(engine, {0, options.max_steps}, 0, [&] {
    // A row's own length is the same for every center. Under min-plus, a cost of 0 is kept.
    const auto costs =
        pairs.template zip<MinPlus<double>>(points * centers.transpose(), [](double, double dot) { return -2 * dot; })
            .zip_cols(detail::squared_lengths(centers), std::plus<>());
    const auto nearest = costs.bottom_per_row(1).template pattern<PlusTimes<double>>();
    const auto last = std::exchange(assignment, engine.run(nearest.materialize()));
    centers = engine.run((assignment.normalize_cols(Norm::l1).transpose() * points).materialize());
    return static_cast<double>(engine.run(assignment.remove_cells(last).count()));
  });
  const double explained = engine.run(assignment.col_sums() * detail::squared_lengths(centers));
  return {end, assignment, centers, std::max(0.0, total - explained)};
}

}  // namespace trivet
