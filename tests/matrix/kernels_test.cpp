// Matrices large enough to reach each method of the kernels, against Eigen and against the plain loops.

#include <Eigen/SparseCore>
#include <numeric>

#include "support/oracle.hpp"
#include "trivet/kernels/vector_layout.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(kernels_test)

namespace {

using Cells = std::vector<Entry<int, int>>;
using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;

Sparse to_eigen(const Cells& cells, int rows, int cols) {
  std::vector<Eigen::Triplet<double>> triplets;
  for (const auto& [row, col, value] : cells) triplets.emplace_back(row, col, value);
  Sparse matrix(rows, cols);
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  return matrix;
}

Cells cells_of(const Sparse& matrix) {
  Cells cells;
  for (int row = 0; row < matrix.outerSize(); ++row) {
    for (Sparse::InnerIterator entry(matrix, row); entry; ++entry) {
      if (entry.value() != 0) cells.push_back({row, static_cast<int>(entry.col()), entry.value()});
    }
  }
  return cells;
}

template <class F>
Cells skewed_cells(Random& random, int rows, int cols, int count, const F& value) {
  Cells cells;
  for (int i = 0; i < count; ++i)
    cells.push_back({random.skewed(rows), random.below(2) == 0 ? random.below(cols) : random.skewed(cols), value()});
  return cells;
}

/// A tile with these cells, under dictionaries of all numbers up to its size.
detail::Tile to_tile(const Sparse& matrix) {
  const auto numbers = [](Eigen::Index count) {
    detail::Texts keys;
    for (int key = 0; key < count; ++key) detail::encode_key<int>(key, keys);
    return std::make_shared<detail::Dictionary>(std::move(keys));
  };
  const auto entries = static_cast<std::size_t>(matrix.nonZeros());
  return {numbers(matrix.rows()),
          numbers(matrix.cols()),
          0,
          detail::tabulate<std::uint64_t>(matrix.rows() + 1, [&](std::size_t i) { return matrix.outerIndexPtr()[i]; }),
          detail::tabulate<std::uint32_t>(entries, [&](std::size_t i) { return matrix.innerIndexPtr()[i]; }),
          detail::Spread::by_entry,
          detail::erase(detail::tabulate<double>(entries, [&](std::size_t i) { return matrix.valuePtr()[i]; }))};
}

}  // namespace

BOOST_AUTO_TEST_CASE(short_sorts_of_every_length) {
  Random random(30);
  for (std::size_t count = 0; count <= detail::longest_short_sort; ++count) {
    for (int round = 0; round < 20; ++round) {
      std::vector<std::uint32_t> keys(count + 8);
      for (std::uint32_t& key : keys)
        key = round % 2 == 0 ? static_cast<std::uint32_t>(random.bits()) : -random.below(3);
      std::vector<std::uint32_t> expected(keys.begin(), keys.end() - 8);
      std::ranges::sort(expected);
      detail::sort_short(keys.data(), count);
      BOOST_REQUIRE(std::equal(expected.begin(), expected.end(), keys.begin()));
    }
  }
}

// Rows have from no work to more than the width, and the widths lie on each side of every threshold.
BOOST_AUTO_TEST_CASE(every_method_of_the_product_agrees_with_eigen) {
  Random random(31);
  const auto value = [&] { return random.below(5) - 2.0; };
  for (const int width : {50, 3000, 100000, 4300000}) {
    const Sparse a = to_eigen(cells_of(to_eigen(skewed_cells(random, 600, 2000, 3000, value), 600, 2000)), 600, 2000);
    const Sparse b =
        to_eigen(cells_of(to_eigen(skewed_cells(random, 2000, width, 20000, value), 2000, width)), 2000, width);
    Cells found;
    const auto take = [&](const std::vector<detail::Tile>& strips) {
      for (const detail::Tile& strip : strips) {
        const auto rows = detail::row_ids(strip);
        for (std::size_t at = 0; at < rows.size(); ++at) {
          found.push_back({static_cast<int>(rows[at]), static_cast<int>(strip.ids[at]), strip.values.as<double>()[at]});
        }
      }
    };
    detail::multiply_sparse<PlusTimes<double>>(to_tile(a), to_tile(b),
                                               {0, [](const detail::Tile& strip) { return strip; }, take});
    BOOST_TEST(found.size() > 5000U);
    BOOST_CHECK(found == cells_of(a * b));
  }
}

BOOST_AUTO_TEST_CASE(rows_of_neighbouring_columns_agree_with_eigen) {
  Random random(36);
  constexpr int size = 3000;
  Cells cells;
  for (int row = 0; row < size; ++row) {
    for (int run = 0; run < 3; ++run) {
      const int first = (row + 211 * run) % (size - 8);
      for (int col = first + random.below(8); col >= first; --col) cells.push_back({row, col, 1.0 + random.below(3)});
    }
  }
  const Sparse a = to_eigen(cells, size, size);
  const auto matrix = to_matrix(from_values(cells));
  on_every_grid([&](Engine& engine) { BOOST_CHECK(engine.run((matrix * matrix).collect()) == cells_of(a * a)); });
}

BOOST_AUTO_TEST_CASE(large_formulas_agree_with_eigen) {
  Random random(32);
  constexpr int size = 90000;
  const Cells cells = skewed_cells(random, size, size, 300000, [&] { return random.below(5) - 2.0; });
  const Sparse a = to_eigen(cells, size, size);
  const Sparse turned = a.transpose();
  const Cells expected = cells_of(Sparse(Sparse(turned * a) * 2 + turned));
  const auto matrix = to_matrix(from_values(cells));
  on_every_grid([&](Engine& engine) {
    BOOST_CHECK(engine.run((matrix.transpose() * matrix * 2.0 + matrix.transpose()).collect()) == expected);
  });
}

BOOST_AUTO_TEST_CASE(every_method_of_the_transpose_agrees_with_eigen) {
  Random random(37);
  // The columns that a row may have, the matrix's width, and its entries.
  for (const auto& [span, width, count] :
       {std::tuple(300, 300, 200000), {40, 100040, 600000}, {100000, 100000, 600000}, {3, 3, 600000}}) {
    Cells cells;
    const int rows = span == 3 ? 1000 : 100000;
    for (int i = 0; i < count; ++i)
      cells.push_back({i % rows, (span < width ? i % rows : 0) + random.below(span), 1.0 + i % 7});
    const Sparse a = to_eigen(cells, rows, width);
    const detail::Tile found = detail::transpose(to_tile(a));
    const detail::Tile expected = to_tile(a.transpose());
    BOOST_CHECK(std::ranges::equal(found.offsets, expected.offsets) && std::ranges::equal(found.ids, expected.ids));
    BOOST_CHECK(
        std::equal(found.values.as<double>(), found.values.as<double>() + a.nonZeros(), expected.values.as<double>()));
  }
}

// Each is larger than what one thread takes at a time, and has keys that the other axis lacks.
BOOST_AUTO_TEST_CASE(large_selections_and_reductions_agree_with_plain_loops) {
  Random random(38);
  constexpr int size = 120000;
  Cells listed = skewed_cells(random, size, size, 400000, [&] { return 1.0 + random.below(5); });
  for (int i = 0; i < 20000; ++i) listed.push_back({7 * i % size, 7 * i % size, 1});
  const Cells cells = cells_of(to_eigen(listed, size, size));
  Engine engine;
  const auto a = engine.run(to_matrix(from_values(cells)).materialize());
  const auto check_kept = [&](const Matrix<int, int>& kept, bool (*test)(int, int)) {
    Cells expected = cells;
    std::erase_if(expected, [&](const auto& cell) { return !test(cell.row, cell.col); });
    BOOST_CHECK(engine.run(kept.collect()) == expected);
  };
  check_kept(a.without_diagonal(), [](int row, int col) { return row != col; });
  check_kept(a.diagonal(), [](int row, int col) { return row == col; });
  check_kept(a.strictly_lower(), [](int row, int col) { return col < row; });
  check_kept(a.with_nodes(a.nodes()).strictly_upper(), [](int row, int col) { return col > row; });
  check_kept(a.filter_rows([](int row) { return row % 3 > 0; }), [](int row, int) { return row % 3 > 0; });

  std::array<std::vector<double>, 2> sums = {std::vector<double>(size), std::vector<double>(size)};
  for (const auto& [row, col, value] : cells) sums[0][row] += value;
  for (const auto& [row, col, value] : cells) sums[1][col] += value;
  Cells by_row = cells;
  Cells by_col = cells;
  for (auto& [row, col, value] : by_row) value /= sums[0][row];
  for (auto& [row, col, value] : by_col) value /= sums[1][col];
  BOOST_CHECK(engine.run(a.normalize_rows(Norm::l1).collect()) == by_row);
  BOOST_CHECK(engine.run(a.normalize_cols(Norm::l1).collect()) == by_col);
  BOOST_CHECK(engine.run((a * a.col_keys().transpose()).collect()) == engine.run(a.row_sums().collect()));
  const auto wide = engine.run(a.map_row_keys([](int row) { return row % 900; }).materialize());
  for (const std::size_t threads : {1, 2, 5}) {
    BOOST_CHECK(Engine({.threads = threads}).run((wide.row_keys().transpose() * wide).collect()) ==
                engine.run(a.col_sums().collect()));
  }
}

BOOST_AUTO_TEST_CASE(a_long_vector_is_sorted_and_its_top_is_that_of_the_whole_ranking) {
  Random random(37);
  const Scratch scratch;
  std::vector<std::pair<int, double>> pairs;
  std::map<int, double> sums;
  for (int i = 0; i < 100000; ++i) {
    const auto [key, value] = pairs.emplace_back(random.below(80000), 1 + random.below(50));
    sums[key] += value;
  }
  Engine engine;
  const auto vector = to_vector(from_values(pairs)).persist();
  BOOST_CHECK(engine.run(vector.pairs().sorted().collect()) == decltype(pairs)(sums.begin(), sums.end()));
  engine.run(vector.write_ranking(scratch.path("all.tsv")));
  engine.run(vector.write_ranking(scratch.path("top.tsv"), 30));
  const std::string top = content_of(scratch.path("top.tsv"));
  BOOST_CHECK(std::ranges::count(top, '\n') == 30 && content_of(scratch.path("all.tsv")).starts_with(top));
  BOOST_CHECK_CLOSE(engine.run((vector - 3 * vector.map_values([](double x) { return x; })).norm(Norm::l2)),
                    2 * engine.run(vector.norm(Norm::l2)), 1e-10);
}

BOOST_AUTO_TEST_CASE(a_nan_that_belongs_to_no_entry_is_not_written) {
  const Scratch scratch;
  const auto a = to_matrix(from_values(Cells{{1, 1, 1}, {2, 1, 1}}));
  const auto d = a.row_keys().map_entries([](int key, Unit, double) { return key == 1 ? std::nan("") : 2; });
  Engine engine;
  const auto scaled = engine.run((d.as_diagonal() * a.pattern()).materialize());
  engine.run(scaled.remove_rows(d.filter_rows([](int key) { return key == 1; })).write(scratch.path("out.tsv")));
  BOOST_TEST(content_of(scratch.path("out.tsv")) == "2\t1\t2\n");
}

BOOST_AUTO_TEST_CASE(operations_on_columns_mirror_those_on_rows) {
  Random random(38);
  const auto a = to_matrix(from_values(skewed_cells(random, 30, 40, 300, [&] { return 1.0 + random.below(9); })));
  const auto turned = a.transpose();
  const auto same = [](const auto& x, const auto& y) {
    return Engine().run(x.collect()) == Engine().run(y.transpose().collect());
  };
  const auto first = [](int, auto entries) { return decltype(entries){entries[0]}; };
  BOOST_CHECK(same(a.map_cols(first), turned.map_rows(first)));
  BOOST_CHECK(same(a.reduce_cols(std::minus<>()), turned.reduce_rows(std::minus<>())));
  BOOST_CHECK(same(a.bottom_per_col(2), turned.bottom_per_row(2)));
  BOOST_CHECK(same(a.col_deviations(), turned.row_deviations()));
}

BOOST_AUTO_TEST_CASE(the_means_of_columns_do_not_overflow) {
  const auto means = [](const Cells& cells) {
    return Engine().run(to_matrix(from_values(cells)).col_means().at({}, 0));
  };
  BOOST_TEST(means({{0, 0, 1}, {1, 1, 9}, {2, 0, 2}}) == 1.5);
  BOOST_TEST(means({{0, 0, 1.5e308}, {1, 0, 1.5e308}, {2, 0, -1.5e308}}) == 0.5e308,
             boost::test_tools::tolerance(1e-15));
}

BOOST_AUTO_TEST_CASE(columns_of_tiny_and_huge_values_normalize) {
  const auto a = to_matrix(from_values(Cells{{0, 0, 3e-200}, {1, 0, 4e-200}, {0, 1, 3e200}, {1, 1, 4e200}}));
  for (const int col : {0, 1}) {
    const auto own = a.filter_cols([col](int key) { return key == col; });
    BOOST_CHECK_CLOSE(Engine().run(own.normalize_cols(Norm::l2).at(1, col)), 0.8, 1e-12);
  }
}

BOOST_AUTO_TEST_CASE(the_grid_grows_when_memory_is_short) {
  Random random(33);
  const Cells cells = skewed_cells(random, 5000, 5000, 100000, [&] { return random.below(5) - 2.0; });
  const Sparse a = to_eigen(cells, 5000, 5000);
  const auto matrix = to_matrix(from_values(cells));
  Engine engine({.threads = 2, .memory = 8 << 20, .partitions = 1});
  BOOST_CHECK(engine.run((matrix * matrix).collect()) == cells_of(a * a));
  BOOST_TEST(engine.stats().tasks > 16U);
  BOOST_TEST(engine.stats().bytes_spilled > 0U);
}

BOOST_AUTO_TEST_CASE(vector_products_agree_with_eigen_on_a_wide_and_on_a_sparse_graph) {
  Random random(36);
  for (const auto& [size, count] : {std::pair(30000, 400000), {1 << 22, 140000}}) {
    const Sparse a =
        to_eigen(skewed_cells(random, size, size, count, [&] { return random.below(9) - 4.0; }), size, size);
    const Eigen::VectorXd x = Eigen::VectorXd::NullaryExpr(size, [&] { return random.below(3); });
    Engine().run(Execution<void>([&](detail::Planner&) {
      using S = PlusTimes<double>;
      detail::Tile tile = to_tile(a);
      const detail::Tile column =
          dense_tile(tile.rows, detail::Dictionary::unit(),
                     erase(detail::tabulate<double>(size, [&](std::size_t i) { return x.data()[i]; })));
      const auto same = [](const detail::Tile& ours, const Eigen::VectorXd& theirs) {
        return std::equal(theirs.begin(), theirs.end(), ours.values.as<double>());
      };
      for (int way = 0; way < 3; tile.cache = std::make_shared<detail::TileCache>(way++ == 0)) {
        BOOST_CHECK(same(detail::tile_times_column<S>(tile, column), a * x));
        BOOST_CHECK(same(detail::row_times_tile<S>(transpose(column), tile), a.transpose() * x));
      }
    }));
  }
}

BOOST_AUTO_TEST_CASE(a_persisted_matrix_gives_the_same_bits_once_it_has_spilled) {
  Random random(34);
  constexpr int size = 150000;
  const std::array<std::function<double()>, 2> kinds = {[] { return 1.0; }, [&] { return random.real(); }};
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    Cells cells = skewed_cells(random, size, size, 500000, kinds[kind]);
    for (int row = 0; row < size; row += 2) cells.push_back({row, 7, kinds[kind]()});  // a column as long as a band
    const auto layout = detail::VectorLayout::of(to_tile(to_eigen(cells, size, size)));
    BOOST_REQUIRE(layout.has_value() && layout->bands.size() > 1 && layout->entries_carry_values == (kind == 1));

    cells.push_back({size, 3, HUGE_VAL});
    Engine spilling({.partitions = 1, .spill_everything = true});
    on_every_grid([&](Engine& engine) {
      const auto summed = engine.run(to_matrix(from_values(cells)).materialize());
      const auto pattern = engine.run(to_matrix(from_values(cells), Repeats::first)
                                          .filter_values([](double value) { return value <= 1; })
                                          .materialize());
      const auto x = engine.run(
          pattern.col_sums().map_values([](double value) { return value > 3 ? 0 : std::sin(value); }).materialize());
      for (const auto& a : {summed, pattern.normalize_rows(Norm::l1), pattern.normalize_cols(Norm::l1)}) {
        const auto stored = engine.run(a.materialize());
        const auto kept = stored.persist();
        const auto spilled = stored.persist();
        BOOST_CHECK(spilling.run((x * spilled).collect()) == engine.run((x * kept).collect()));
        BOOST_CHECK(spilling.run((spilled * x.transpose()).collect()) == engine.run((kept * x.transpose()).collect()));
      }
    });
  }
}

BOOST_AUTO_TEST_CASE(results_have_the_same_bits_on_one_two_and_seven_threads) {
  Random random(35);
  const auto a = to_matrix(from_values(skewed_cells(random, 40000, 40000, 150000, [&] { return random.real(); })));
  for (const std::size_t partitions : {1, 4}) {
    const auto results = [&](std::size_t threads) {
      Engine engine({.threads = threads, .partitions = partitions});
      const auto product = engine.run((a * a.normalize_cols(Norm::l2)).materialize());
      return std::tuple(engine.run(product.collect()), engine.run(product.sum()),
                        engine.run((a * a).col_sums().collect()), engine.run((a.row_sums().transpose() * a).collect()),
                        engine.run(pagerank(engine, a, {.steps = 5}).scores.collect()));
    };
    const auto expected = results(1);
    BOOST_CHECK(results(2) == expected);
    BOOST_CHECK(results(7) == expected);
  }
}

BOOST_AUTO_TEST_SUITE_END()
