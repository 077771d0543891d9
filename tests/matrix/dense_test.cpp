#include "support/oracle.hpp"
#include "trivet/eigen.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(dense_test)

namespace {

/// Small whole numbers in about `density` of the cells. The keys start at `first`.
template <class V = double>
Both<int, int, PlusTimes<V>> filled(Random& random, int rows, int cols, double density, int first = 0) {
  std::vector<Entry<int, int, V>> cells;
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < cols; ++col) {
      if (random.real() < density)
        cells.push_back({first + row, first + col, static_cast<V>(random.below(2) == 0 ? 1 + random.below(3) : -1)});
    }
  }
  return Both<int, int, PlusTimes<V>>(cells);
}

detail::Tile tile_of(const Matrix<int, int>& matrix) {
  return Engine({.partitions = 1}).run(Execution<detail::Tile>([&](detail::Planner& planner) {
    return evaluate_tile(planner, matrix.formula()).value();
  }));
}

Eigen::MatrixXd random_dense(Random& random, int rows, int cols) {
  return Eigen::MatrixXd::NullaryExpr(rows, cols, [&] { return random.real() - 0.5; });
}

std::vector<int> keys_to(Eigen::Index count) {
  std::vector<int> keys(static_cast<std::size_t>(count));
  std::ranges::iota(keys, 0);
  return keys;
}

Matrix<int, int> keyed(const Eigen::MatrixXd& values) {
  return from_eigen(values, keys_to(values.rows()), keys_to(values.cols()));
}

}  // namespace

BOOST_AUTO_TEST_CASE(each_mix_of_densities_goes_to_eigen_and_follows_the_definition) {
  Random random(70);
  for (const auto& [left, right] : {std::pair(1.0, 1.0), {0.6, 0.7}, {0.05, 1.0}, {0.08, 0.7}, {1.0, 0.11}}) {
    BOOST_TEST_CONTEXT("densities " << left << " and " << right) {
      const auto a = filled(random, 70, 190, left);
      const auto b = filled(random, 190, 75, right, left == 1 ? 0 : 3);
      const auto product = a.plain * b.plain;
      BOOST_TEST(tile_of(a.matrix * b.matrix).is_dense());
      on_every_grid([&](Engine& engine) { BOOST_TEST(matches(engine, a.matrix * b.matrix, product)); });
    }
  }
  const auto sparse = filled(random, 300, 300, 0.02);
  BOOST_TEST(!tile_of(sparse.matrix * sparse.matrix).is_dense());
}

BOOST_AUTO_TEST_CASE(every_operation_takes_a_dense_tile) {
  Random random(71);
  const auto a = filled(random, 40, 40, 0.8);
  const auto b = filled(random, 45, 30, 0.3, 5);
  const auto p = a.plain * a.plain;
  Engine engine({.partitions = 1});
  const auto d = engine.run((a.matrix * a.matrix).materialize());
  BOOST_REQUIRE(tile_of(d).is_dense());
  BOOST_TEST(matches(engine, d.transpose() + d + b.matrix, p.transpose() + p + b.plain));
  BOOST_TEST(
      matches(engine, d.hadamard(d.transpose()).hadamard(b.matrix), p.hadamard(p.transpose()).hadamard(b.plain)));
  BOOST_TEST(matches(engine, b.matrix.keep_cells(d) + d.remove_cells(b.matrix).top_per_row(3),
                     b.plain.mask(p, true) + p.mask(b.plain, false).top_per_row(3)));
  BOOST_TEST(matches(engine, (d * d).keep_cells(b.matrix), (p * p).mask(b.plain, true)));
  BOOST_TEST(matches(engine, d * b.matrix.row_sums() + d.row_sums() + d.diagonal().to_col(),
                     p * b.plain.row_sums() + p.row_sums() + p.diagonal()));
  BOOST_TEST(matches(engine, b.matrix.row_sums().as_diagonal() * d * d.col_sums().as_diagonal(),
                     as_diagonal(b.plain.row_sums()) * p * as_diagonal(p.transpose().row_sums())));
  BOOST_TEST(matches(engine, d.normalize_cols(Norm::l2).transpose(), p.transpose().normalize_rows(Norm::l2)));
  BOOST_TEST(engine.run(d.count()) == std::ssize(p.cells));
  Engine on_a_grid({.partitions = 16});
  BOOST_TEST(matches(on_a_grid, d * b.matrix, p * b.plain));
}

BOOST_AUTO_TEST_CASE(an_absent_cell_stays_absent_beside_infinity) {
  Random random(72);
  auto a = filled(random, 40, 40, 0.7);
  const auto b = filled(random, 40, 40, 0.7);
  const Both<int, int> infinite({{3, 4, HUGE_VAL}});
  Engine engine({.partitions = 1});
  BOOST_TEST(matches(engine, (a.matrix + infinite.matrix) * b.matrix, (a.plain + infinite.plain) * b.plain));
  BOOST_TEST(matches(engine, b.matrix * (a.matrix + infinite.matrix), b.plain * (a.plain + infinite.plain)));
}

BOOST_AUTO_TEST_CASE(floats_too) {
  Random random(73);
  const auto a = filled<float>(random, 60, 150, 0.05);
  const auto b = filled<float>(random, 150, 150, 0.9);
  on_every_grid([&](Engine& engine) {
    BOOST_TEST(matches(engine, a.matrix * (b.matrix * b.matrix).persist(), a.plain * b.plain * b.plain));
  });
}

// Blocks of the output, layers of a long inner key, and an output in runs.
BOOST_AUTO_TEST_CASE(large_products_have_the_same_bits_on_any_number_of_threads) {
  Random random(74);
  for (const auto& [height, inner, width] : {std::array{600, 70, 530}, {9, 20000, 21}, {900, 5, 800}}) {
    const Eigen::MatrixXd a = random_dense(random, height, inner);
    const Eigen::MatrixXd b = random_dense(random, inner, width);
    const auto product = [&](std::size_t threads) {
      return Engine({.threads = threads, .memory = std::size_t{64} << 20})
          .run(to_eigen_dense(keyed(a) * keyed(b)))
          .values;
    };
    const Eigen::MatrixXd found = product(1);
    BOOST_TEST(found.isApprox(a.lazyProduct(b), 1e-12));
    BOOST_CHECK(found == product(5));
  }
}

BOOST_AUTO_TEST_CASE(conversions_keep_the_keys_beside_the_values) {
  const Both<std::string, int> a({{"y", 7, 2}, {"x", -1, 3}, {"z", 9, 0}, {"x", 7, 4}});
  on_every_grid([&](Engine& engine) {
    const auto sparse = engine.run(to_eigen_sparse(a.matrix));
    const auto dense = engine.run(to_eigen_dense(a.matrix));
    BOOST_CHECK(dense.rows == (std::vector<std::string>{"x", "y", "z"}) && dense.cols == (std::vector{-1, 7, 9}));
    BOOST_CHECK(dense.values == (Eigen::Matrix3d() << 3, 4, 0, 0, 2, 0, 0, 0, 0).finished());
    BOOST_CHECK(Eigen::MatrixXd(sparse.values) == dense.values);
    BOOST_TEST(matches(engine, from_eigen(sparse), a.plain));
    BOOST_TEST(matches(engine, from_eigen(dense), a.plain));
    BOOST_TEST(matches(engine, from_eigen(sparse.values.transpose(), sparse.cols, sparse.rows), a.plain.transpose()));
    BOOST_TEST(matches(engine, from_eigen(2 * Eigen::Vector2d(1, 5), std::vector{9, 4}, std::vector<Unit>(1)),
                       Plain<int, Unit>::of({{9, {}, 2}, {4, {}, 10}})));
  });
  const Eigen::Matrix2d square = Eigen::Matrix2d::Ones();
  const Eigen::SparseMatrix<double> sparse = square.sparseView();
  const auto count = [](const auto& view) { return Engine().run(from_eigen(view, keys_to(2), keys_to(2)).count()); };
  BOOST_TEST(count(Eigen::Vector2d(1, 2).asDiagonal()) == 2);
  BOOST_TEST(count(square.triangularView<Eigen::Lower>()) == 3);
  BOOST_TEST(count(sparse.selfadjointView<Eigen::Lower>()) == 4);
  BOOST_TEST(contains(error_of([&] { static_cast<void>(from_eigen(square, std::vector{1}, keys_to(2))); }),
                      "has 2 rows, and there are 1"));
  BOOST_TEST(contains(error_of([&] { static_cast<void>(from_eigen(square, keys_to(2), std::vector{1, 1})); }),
                      "the same key"));
}

BOOST_AUTO_TEST_SUITE_END()
