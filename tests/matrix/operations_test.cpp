#include "support/oracle.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(operations_test)

namespace {

using Cells = std::vector<Entry<int, int>>;
using Column = Plain<int, Unit>;

/// Of the stored entries of each row.
template <class F>
Column by_row(const Plain<int, int>& plain, const F& statistic) {
  std::map<int, std::vector<double>> rows;
  for (const auto& [cell, value] : plain.cells) rows[cell.first].push_back(value);
  Column column{plain.rows, {Unit{}}};
  for (const auto& [row, values] : rows) column.add(row, {}, statistic(values));
  return column.without_zeros();
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace

BOOST_AUTO_TEST_CASE(cell_by_cell) {
  for_random_matrices(1, [](Engine& engine, const auto& a, const auto& b) {
    BOOST_TEST(matches(engine, a.matrix.hadamard(b.matrix), a.plain.hadamard(b.plain)));
    BOOST_TEST(matches(engine, a.matrix.hadamard(a.matrix), a.plain.hadamard(a.plain)));
    BOOST_TEST(matches(engine, a.matrix.row_sums().hadamard(b.matrix.row_sums()),
                       a.plain.row_sums().hadamard(b.plain.row_sums())));
    const auto mixed = [](double x, double y) { return 2 * x - y + 1; };
    BOOST_TEST(matches(engine, a.matrix.zip(b.matrix, mixed), a.plain.zip(b.plain, mixed)));
    const auto difference = a.matrix.zip(b.matrix).map_values(
        [](const std::pair<double, double>& both) { return both.first - both.second; });
    BOOST_TEST(matches(engine, difference, a.plain.zip(b.plain, std::minus<>())));
  });
}

BOOST_AUTO_TEST_CASE(masks_take_any_values_and_keep_all_keys) {
  for_random_matrices(2, [](Engine& engine, const auto& a, const auto& b) {
    const auto mask = b.matrix.template pattern<PlusTimes<std::int64_t>>();
    BOOST_TEST(matches(engine, a.matrix.keep_cells(mask), a.plain.mask(b.plain, true)));
    BOOST_TEST(matches(engine, a.matrix.remove_cells(mask), a.plain.mask(b.plain, false)));
    const Column sums = b.plain.row_sums();
    for (const bool keep : {true, false}) {
      const auto x = b.matrix.row_sums();
      BOOST_TEST(
          matches(engine, keep ? a.matrix.keep_rows(x) : a.matrix.remove_rows(x.transpose()),
                  a.plain.map([&](int row, int, double value) { return sums.has(row, {}) == keep ? value : 0; })));
      BOOST_TEST(
          matches(engine, keep ? a.matrix.keep_cols(x) : a.matrix.remove_cols(x.transpose()),
                  a.plain.map([&](int, int col, double value) { return sums.has(col, {}) == keep ? value : 0; })));
    }
  });
}

BOOST_AUTO_TEST_CASE(zips_with_vectors_and_scalars) {
  for_random_matrices(3, [](Engine& engine, const auto& a, const auto& b) {
    const Column x = b.plain.row_sums();
    BOOST_TEST(matches(engine, a.matrix.zip_rows(b.matrix.row_sums(), std::minus<>()),
                       a.plain.map([&](int row, int, double value) { return value - x.at(row, {}); })));
    BOOST_TEST(matches(engine, a.matrix.zip_cols(b.matrix.row_sums().transpose(), std::minus<>()),
                       a.plain.map([&](int, int col, double value) { return value - x.at(col, {}); })));
    const auto entries = static_cast<double>(b.plain.cells.size());
    BOOST_TEST(matches(
        engine,
        a.matrix.zip_scalar(b.matrix.count(),
                            [](double value, std::int64_t count) { return value + static_cast<double>(count); }),
        a.plain.map([&](int, int, double value) { return value + entries; })));
  });
}

BOOST_AUTO_TEST_CASE(maps_and_filters_by_key) {
  for_random_matrices(4, [](Engine& engine, const auto& a, const auto&) {
    const auto weigh = [](int row, int col, double value) { return (row - col) * value; };
    BOOST_TEST(matches(engine, a.matrix.map_entries(weigh), a.plain.map(weigh)));
    BOOST_TEST(matches(engine,
                       a.matrix.filter_entries([](int row, int col, double value) { return row + value < col; }),
                       a.plain.map([](int row, int col, double value) { return row + value < col ? value : 0; })));
    const auto is_even = [](int key) { return key % 2 == 0; };
    BOOST_TEST(matches(engine, a.matrix.filter_rows(is_even), a.plain.filter_rows(is_even)));
    BOOST_TEST(matches(engine, a.matrix.filter_cols(is_even).transpose(), a.plain.transpose().filter_rows(is_even)));
    const auto name = [](int key) { return "k" + std::to_string(key / 3); };
    BOOST_TEST(matches(engine, a.matrix.map_row_keys(name), a.plain.map_row_keys(name)));
    BOOST_TEST(matches(engine, a.matrix.map_col_keys([](int) { return Unit{}; }), a.plain.row_sums()));
    const auto seven = [](Unit) { return 7; };
    BOOST_TEST(matches(engine, a.matrix.col_sums().map_row_keys(seven),
                       a.plain.transpose().row_sums().transpose().map_row_keys(seven)));
  });
}

BOOST_AUTO_TEST_CASE(slices_and_diagonals) {
  for_random_matrices(5, [](Engine& engine, const auto& a, const auto& b) {
    BOOST_TEST(matches(engine, a.matrix.diagonal().to_col(), a.plain.diagonal()));
    BOOST_TEST(engine.run(a.matrix.trace()) == a.plain.diagonal().total());
    const auto d = b.matrix.row_sums().as_diagonal();
    const auto plain_d = as_diagonal(b.plain.row_sums());
    BOOST_TEST(matches(engine, d, plain_d));
    BOOST_TEST(matches(engine, d * a.matrix * d + d * d, plain_d * a.plain * plain_d + plain_d * plain_d));
    BOOST_TEST(matches(engine, (2 * d).inverse().to_col(),
                       b.plain.row_sums().map([](int, Unit, double value) { return 0.5 / value; })));
    BOOST_TEST(matches(engine, a.matrix.power(3), a.plain * a.plain * a.plain));
    BOOST_TEST(matches(engine,
                       a.matrix.power(0).keep_cells(a.matrix).hadamard(a.matrix).row_sums().filter_rows(
                           [&](int key) { return a.plain.rows.contains(key); }),
                       a.plain.diagonal()));
    if (a.plain.rows.empty()) return;
    const int row = *a.plain.rows.rbegin();
    const int col = *a.plain.cols.begin();
    BOOST_TEST(matches(engine, a.matrix.row(row), a.plain.row(row)));
    BOOST_TEST(matches(engine, a.matrix.col(col).transpose(), a.plain.transpose().row(col)));
    BOOST_TEST(engine.run(a.matrix.at(row, col)) == a.plain.at(row, col));
    BOOST_TEST(contains(error_of([&] { engine.run(a.matrix.row(99).sum()); }), R"(has no row "99")"));
  });
}

BOOST_AUTO_TEST_CASE(statistics_of_the_stored_entries) {
  for_random_matrices(6, [](Engine& engine, const auto& a, const auto&) {
    const Column means = by_row(a.plain, mean_of);
    const auto deviation = [](std::vector<double> values) {
      const double mean = mean_of(values);
      for (double& value : values) value = (value - mean) * (value - mean);
      return std::sqrt(mean_of(values));
    };
    const auto turned = a.matrix.transpose();
    const auto rounded = [](const auto& matrix) {
      return matrix.filter_values([](double value) { return std::abs(value) > 1e-12; });
    };
    BOOST_TEST(matches(engine, a.matrix.row_sizes(),
                       by_row(a.plain, [](const auto& values) { return static_cast<double>(values.size()); })));
    BOOST_TEST(matches(engine, turned.col_means().transpose(), means));
    BOOST_TEST(matches(engine, a.matrix.row_deviations(), by_row(a.plain, deviation)));
    BOOST_TEST(matches(engine, rounded(turned.center_cols().transpose()),
                       a.plain.map([&](int row, int, double value) { return value - means.at(row, {}); })));
    BOOST_TEST(matches(engine, turned.col_norms(Norm::l2).transpose(), by_row(a.plain, [](const auto& values) {
                         return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
                       })));
    const auto in_order = [](double x, double y) { return 2 * x + y; };
    BOOST_TEST(matches(engine, a.matrix.reduce_rows(in_order), by_row(a.plain, [&](const auto& values) {
                         return std::accumulate(values.begin() + 1, values.end(), values[0], in_order);
                       })));
  });
}

BOOST_AUTO_TEST_CASE(a_constant_row_centers_to_nothing_and_a_huge_one_does_not_overflow) {
  Cells cells;
  for (int col = 0; col < 7; ++col) cells.insert(cells.end(), {{1, col, 0.1}, {2, col, 1.7e308}});
  const Both<int, int> a(cells);
  on_every_grid([&](Engine& engine) {
    BOOST_TEST(engine.run(a.matrix.center_rows().count()) == 0);
    BOOST_TEST(matches(engine, a.matrix.row_means(), Column::of({{1, {}, 0.1}, {2, {}, 1.7e308}})));
  });
}

BOOST_AUTO_TEST_CASE(functions_of_whole_rows) {
  for_random_matrices(7, [](Engine& engine, const auto& a, const auto&) {
    const auto running_sums = [](int, std::vector<std::pair<int, double>> entries) {
      for (std::size_t i = 1; i < entries.size(); ++i) entries[i].second += entries[i - 1].second;
      return entries;
    };
    std::map<int, double> sums;
    BOOST_TEST(matches(engine, a.matrix.map_rows(running_sums),
                       a.plain.map([&](int row, int, double value) { return sums[row] += value; })));
    BOOST_TEST(matches(engine, a.matrix.transpose().top_per_col(2).transpose(), a.plain.top_per_row(2)));
    const auto vector = a.matrix.row_sums();
    BOOST_TEST(matches(engine, vector.top(3).transpose(), a.plain.row_sums().transpose().top_per_row(3)));
    BOOST_CHECK(engine.run(to_vector(vector.pairs()).transpose().collect()) == engine.run(vector.collect()));
  });
}

BOOST_AUTO_TEST_CASE(a_block_product_forms_no_pair_across_groups) {
  for_random_matrices(8, [](Engine& engine, const auto& a, const auto& b) {
    const auto group = [](int key) { return (key + 3) % 3; };
    BOOST_TEST(matches(
        engine, block_product(a.matrix, b.matrix, group, group),
        (a.plain * b.plain).map([&](int row, int col, double value) { return group(row) == group(col) ? value : 0; })));
  });
  // Across the groups, these would overflow.
  const Both<int, int, PlusTimes<std::int64_t>> a({{1, 0, std::int64_t{1} << 40}, {2, 0, 1}});
  const Both<int, int, PlusTimes<std::int64_t>> b({{0, 1, 1}, {0, 2, std::int64_t{1} << 40}});
  BOOST_TEST(Engine().run(block_product(a.matrix, b.matrix, std::identity{}, std::identity{}).sum()) == std::int64_t{1}
                                                                                                            << 41);
}

BOOST_AUTO_TEST_CASE(scalars_have_arithmetic) {
  const Both<int, int> a({{1, 1, 2}, {1, 2, 6}});
  const auto nothing = (0 * a.matrix).sum();
  on_every_grid([&](Engine& engine) {
    BOOST_TEST(engine.run((a.matrix.sum() - 2) / a.matrix.trace() * 5 + 1) == 16);
    BOOST_TEST(engine.run(1 - 4 / a.matrix.sum()) == 0.5);
    BOOST_TEST(engine.run(a.matrix.count() / 4) == 0.5);
    BOOST_TEST(engine.run(a.matrix.sum() / a.matrix.count()) == 4);
    BOOST_TEST(engine.run(((a.matrix.diagonal() - 3 * a.matrix.diagonal()) / 2).inverse().trace()) == -0.5);
    BOOST_TEST(contains(error_of([&] { engine.run((a.matrix / nothing).sum()); }), "division by zero"));
    BOOST_TEST(contains(error_of([&] { engine.run(nothing / nothing); }), "division by zero"));
    BOOST_TEST(engine.run(((0 * a.matrix) / nothing).count()) == 0);
  });
}

BOOST_AUTO_TEST_CASE(functions_take_keys_and_values_in_any_way) {
  using Name = std::pair<std::string, int>;
  const Both<std::string, Name> a({{"x", {"p", 1}, 1e20}, {"x", {"p", 2}, -1e20}, {"x", {"q", 1}, 3}});
  Engine engine;
  BOOST_TEST(engine.run(a.matrix.map_col_keys(&Name::first).at(std::string_view("x"), "q")) == 3);
  BOOST_TEST(engine.run(a.matrix.filter_cols([](auto& key) { return key.second == 2; }).count()) == 1);
  BOOST_TEST(engine.run(a.matrix.reduce_rows([](auto& x, auto& y) { return std::min(x, y); }).sum()) == -1e20);
  BOOST_TEST(engine.run(a.matrix.row_means().sum()) == 1);
}

BOOST_AUTO_TEST_CASE(a_single_zero_is_dropped_wherever_it_arises) {
  constexpr int count = 70000;
  constexpr int width = 5;
  constexpr double tiny = 1e-300;
  Engine engine({.threads = 2, .partitions = 1});
  for (const int place : {0, 32767, 32768, count - 1}) {
    Cells cells;
    for (int i = 0; i < count; ++i) cells.push_back({i / width, i % width, i == place ? tiny : 1 << i % width});
    const auto a = engine.run(to_matrix(from_values(cells)).materialize());
    const auto small = a.row_keys() * tiny;
    for (const auto& result :
         {a * tiny, a / (1 / tiny), small.as_diagonal() * a, a.hadamard(a), a.zip_rows(small, std::minus<>()),
          a.map_values([](double value) { return value - tiny; })})
      BOOST_TEST(engine.run(result.count()) == count - 1U);
    BOOST_TEST(engine.run(a.center_rows().count()) == count + 0U);
    BOOST_TEST(engine.run(a.map_values([](double value) { return std::log2(std::max(value, 1.0)) + 1; })
                              .filter_rows([&](int row) { return row != place / width; })
                              .center_rows()
                              .count()) == (count - width) / width * (width - 1U));
  }
}

// Rows that are long, short and lopsided, in tiles of many strips.
BOOST_AUTO_TEST_CASE(large_tiles) {
  Random random(9);
  const auto value = [&] { return random.below(5) - 2.0; };
  const Both<int, int> a(random_entries(random, 3000, 2000, 90000, value));
  auto other = random_entries(random, 3000, 2000, 60000, value);
  for (auto& entry : other) entry.row = entry.col % 2 == 0 ? entry.row : 2999 - entry.row;
  const Both<int, int> b(other);
  Engine engine({.threads = 3});
  BOOST_TEST(matches(engine, a.matrix - b.matrix, a.plain.zip(b.plain, std::minus<>())));
  BOOST_TEST(matches(engine, (a.matrix + b.matrix).hadamard(b.matrix.transpose()),
                     (a.plain + b.plain).hadamard(b.plain.transpose())));
  BOOST_TEST(matches(engine, (a.matrix + b.matrix).remove_cells(a.matrix).top_per_row(20),
                     (a.plain + b.plain).mask(a.plain, false).top_per_row(20)));
  BOOST_TEST(matches(engine, (a.matrix + b.matrix).row_sums(), (a.plain + b.plain).row_sums()));
  BOOST_TEST(matches(engine, (a.matrix + b.matrix).col_sums().transpose(), (a.plain + b.plain).transpose().row_sums()));
  const auto few = [](int row) { return row % 16 == 0; };
  BOOST_TEST(matches(engine, (b.matrix.filter_rows(few) * a.matrix).keep_cells(a.matrix),
                     (b.plain.filter_rows(few) * a.plain).mask(a.plain, true)));
}

BOOST_AUTO_TEST_SUITE_END()
