#include "support/graphs.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(svd_test)

namespace {

/// A diagonal of `values`, with its rows and its columns turned at random.
Matrix<int, int> with_singular_values(Random& random, int rows, int cols, const std::vector<double>& values) {
  std::vector cells(rows, std::vector<double>(cols));
  for (std::size_t i = 0; i < values.size(); ++i) cells[i][i] = values[i];
  const auto turn = [](double angle, double& x, double& y) {
    std::tie(x, y) = std::pair(std::cos(angle) * x - std::sin(angle) * y, std::sin(angle) * x + std::cos(angle) * y);
  };
  for (int round = 0; round < rows + cols; ++round) {
    const double angle = 6 * random.real();
    const int i = random.below(rows);
    const int j = random.below(cols);
    for (int col = 0; col < cols && i != round % rows; ++col) turn(angle, cells[i][col], cells[round % rows][col]);
    for (int row = 0; row < rows && j != round % cols; ++row) turn(angle, cells[row][j], cells[row][round % cols]);
  }
  std::vector<Edge> entries;
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < cols; ++col) entries.push_back({row, col, cells[row][col]});
  }
  return to_matrix(from_values(entries)).persist();
}

void check_svd(Engine& engine, const Matrix<int, int>& a, std::vector<double> expected, std::size_t rank) {
  const auto found = svd(engine, a, rank);
  BOOST_TEST(found.converged);
  std::ranges::sort(expected, std::greater<>());
  expected.resize(rank);
  std::vector<std::pair<std::int64_t, double>> numbered;
  for (std::size_t i = 0; i < rank; ++i) {
    BOOST_TEST(std::abs(found.values.at(i) - expected[i]) <= 1e-6 * expected[i]);
    if (expected[i] > 0) numbered.emplace_back(i + 1, found.values[i]);
  }
  const auto values = to_vector(from_values(numbered)).as_diagonal();
  const auto is_small = [&](const auto& matrix, double scale) {
    return engine.run(matrix.norm(Norm::max)) <= 2e-6 * scale;
  };
  BOOST_TEST(is_small(found.left.transpose() * found.left - values.pattern(), 1e-3));
  BOOST_TEST(is_small(found.right.transpose() * found.right - values.pattern(), 1e-3));
  BOOST_TEST(is_small(a * found.right - found.left * values, expected[0]));
  BOOST_TEST(is_small(a.transpose() * found.left - found.right * values, expected[0]));
  const auto leading = found.right.top_per_col(1, [](double value) { return std::abs(value); });
  BOOST_TEST(engine.run(leading.filter_values([](double value) { return value > 0; }).count()) == std::ssize(numbered));
}

}  // namespace

BOOST_AUTO_TEST_CASE(any_shape_and_rank) {
  on_every_grid([](Engine& engine) {
    Random random(90);
    for (int round = 0; round < 5; ++round) {
      const int rows = 1 + random.below(30);
      const int cols = 1 + random.below(30);
      std::vector<double> values(round == 0 ? 0 : 1 + random.below(std::min(rows, cols)));
      for (double& value : values) value = 1 + random.below(4);
      check_svd(engine, with_singular_values(random, rows, cols, values), values,
                1 + random.below(std::min(rows, cols)));
    }
  });
}

BOOST_AUTO_TEST_CASE(hard_spectra) {
  Engine engine({.threads = 3});
  Random random(91);
  const auto check = [&](std::size_t rank, const auto& value_at) {
    std::vector<double> values(200);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value_at(static_cast<double>(i));
    check_svd(engine, with_singular_values(random, 230, 200, values), values, rank);
  };
  check(5, [](double i) { return std::cos(i / 130); });  // as close together as those of a path: it restarts
  check(12, [](double i) { return i < 11 ? 2 : 1 - i / 400; });
  check(8, [](double i) { return std::pow(10, -i); });
  check(1, [](double i) { return i == 0 ? 1.00001 : 1; });
  check(3, [](double i) { return 1e200 / (1 + i); });
  check(3, [](double i) { return 1e-200 / (1 + i); });
}

BOOST_AUTO_TEST_CASE(the_seed_and_not_the_threads_decide_the_bits) {
  Random random(92);
  const auto a =
      Both<int, int>(random_entries(random, 6000, 5000, 20'000, [&] { return random.real(); })).matrix.persist();
  const auto vectors = [&](std::size_t threads, std::uint64_t seed) {
    Engine engine({.threads = threads});
    return engine.run(svd(engine, a, 2, {.seed = seed}).right.collect());
  };
  BOOST_TEST((vectors(1, 7) == vectors(3, 7) && vectors(3, 7) != vectors(3, 8)));
  Engine engine;
  BOOST_TEST(!svd(engine, a, 4, {.max_steps = 1}).converged);
  BOOST_TEST(contains(error_of([&] { svd(engine, HUGE_VAL * a, 1); }), "not finite"));
}

BOOST_AUTO_TEST_SUITE_END()
