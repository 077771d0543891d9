#include "support/oracle.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(algebra_test)

namespace {

using Cells = std::vector<Entry<int, int>>;

auto matrix_of(const Cells& cells, Repeats repeats = Repeats::plus) { return to_matrix(from_values(cells), repeats); }

}  // namespace

BOOST_AUTO_TEST_CASE(triples_transposes_and_sums) {
  for_random_matrices(1, [](Engine& engine, const auto& a, const auto& b) {
    BOOST_TEST(matches(engine, a.matrix, a.plain));
    BOOST_TEST(matches(engine, a.matrix.transpose(), a.plain.transpose()));
    BOOST_TEST(matches(engine, a.matrix + b.matrix.transpose(), a.plain + b.plain.transpose()));
    BOOST_TEST(matches(engine, a.matrix - a.matrix, a.plain.map([](int, int, double) { return 0; })));
    BOOST_CHECK(engine.run(to_matrix(a.matrix.entries()).collect()) == engine.run(a.matrix.collect()));
  });
}

BOOST_AUTO_TEST_CASE(reductions) {
  for_random_matrices(2, [](Engine& engine, const auto& a, const auto& b) {
    const auto product = a.plain * b.plain;
    BOOST_TEST(matches(engine, a.matrix.row_sums(), a.plain.row_sums()));
    BOOST_TEST(matches(engine, (a.matrix * b.matrix).col_sums().transpose(), product.transpose().row_sums()));
    double sum = 0;
    double squares = 0;
    for (const auto& [cell, value] : product.cells) {
      sum += value;
      squares += value * value;
    }
    BOOST_TEST(engine.run((a.matrix * b.matrix).sum()) == sum);
    BOOST_TEST(agree(engine.run((a.matrix * b.matrix).norm(Norm::l2)), std::sqrt(squares)));
    BOOST_TEST(engine.run(a.matrix.row_sums().norm(Norm::l0)) == a.plain.row_sums().cells.size());
    const auto threes = -3.0 * a.matrix.pattern();
    BOOST_TEST(agree(engine.run(threes.norm(Norm::l2)), 3 * std::sqrt(a.plain.cells.size())));
    BOOST_TEST(engine.run(threes.norm(Norm::max)) == (a.plain.cells.empty() ? 0 : 3));
  });
}

BOOST_AUTO_TEST_CASE(normalizing) {
  for_random_matrices(3, [](Engine& engine, const auto& a, const auto&) {
    for (const Norm norm : {Norm::l0, Norm::l1, Norm::l2, Norm::max}) {
      const auto rows = a.plain.normalize_rows(norm);
      BOOST_TEST(matches(engine, a.matrix.normalize_rows(norm), rows));
      BOOST_TEST(matches(engine, a.matrix.normalize_rows(norm).normalize_cols(norm).transpose(),
                         rows.transpose().normalize_rows(norm)));
    }
  });
}

// A normalized pattern keeps one value for each row or column. Every operation must understand that.
BOOST_AUTO_TEST_CASE(values_that_go_with_keys) {
  for_random_matrices(4, [](Engine& engine, const auto& a, const auto& b) {
    const auto magnitude = [](double value) { return std::abs(value); };
    const auto x = a.matrix.map_values(magnitude).normalize_rows(Norm::l1);
    const auto y = b.matrix.map_values(magnitude).normalize_cols(Norm::l2);
    const auto p = a.plain.map([](int, int, double value) { return std::abs(value); }).normalize_rows(Norm::l1);
    const auto q = b.plain.map([](int, int, double value) { return std::abs(value); })
                       .transpose()
                       .normalize_rows(Norm::l2)
                       .transpose();
    BOOST_TEST(matches(engine, x * y + y * x, p * q + q * p));
    BOOST_TEST(matches(engine, x + y + x.transpose(), p + q + p.transpose()));
    BOOST_TEST(matches(engine, (2.0 * y).without_diagonal(),
                       q.map([](int i, int j, double value) { return i == j ? 0 : 2 * value; })));
    BOOST_TEST(matches(engine, y.normalize_rows(Norm::max).row_sums(), q.normalize_rows(Norm::max).row_sums()));
  });
}

BOOST_AUTO_TEST_CASE(scaling_maps_and_filters) {
  for_random_matrices(5, [](Engine& engine, const auto& a, const auto&) {
    BOOST_TEST(matches(engine, a.matrix * -0.5, a.plain.map([](int, int, double value) { return value / -2; })));
    BOOST_TEST(matches(engine, 0.0 * a.matrix, a.plain.map([](int, int, double) { return 0; })));
    BOOST_TEST(matches(engine, a.matrix.map_values([](double value) { return value - 1; }),
                       a.plain.map([](int, int, double value) { return value - 1; })));
    BOOST_TEST(matches(engine, a.matrix.row_sums().map_values([](double value) { return 1 / value; }),
                       a.plain.row_sums().map([](int, Unit, double value) { return 1 / value; })));
    BOOST_TEST(matches(engine, a.matrix.filter_values([](double value) { return value > 1; }),
                       a.plain.map([](int, int, double value) { return value > 1 ? value : 0; })));
    const auto flags = a.matrix.template map_values<OrAnd<bool>>([](double value) { return value > 0; });
    BOOST_TEST(engine.run(flags.sum()) ==
               std::ranges::any_of(a.plain.cells, [](const auto& cell) { return cell.second > 0; }));
  });
}

BOOST_AUTO_TEST_CASE(the_top_of_each_row_breaks_ties_by_key) {
  for_random_matrices(6, [](Engine& engine, const auto& a, const auto& b) {
    const auto product = a.plain * b.plain;
    for (const int k : {0, 1, 3})
      BOOST_TEST(matches(engine, (a.matrix * b.matrix).top_per_row(k), product.top_per_row(k)));
  });
}

BOOST_AUTO_TEST_CASE(a_graph_can_be_given_more_nodes) {
  for_random_matrices(7, [](Engine& engine, const auto& a, const auto& b) {
    auto expected = a.plain.normalize_rows(Norm::l1);
    for (const auto* keys : {&b.plain.rows, &b.plain.cols}) {
      expected.rows.insert(keys->begin(), keys->end());
      expected.cols.insert(keys->begin(), keys->end());
    }
    BOOST_TEST(matches(engine, a.matrix.normalize_rows(Norm::l1).with_nodes(b.matrix.nodes()), expected));
  });
}

BOOST_AUTO_TEST_CASE(matrices_on_different_grids_combine) {
  Random random(8);
  for (int round = 0; round < 10; ++round) {
    const auto a = random_matrix(random);
    const auto b = random_matrix(random);
    const auto coarse = Engine({.partitions = round % 2 == 0 ? 1U : 4U}).run(a.matrix.materialize());
    Engine engine({.partitions = 16});
    BOOST_TEST(matches(engine, coarse * b.matrix + b.matrix * coarse + coarse,
                       a.plain * b.plain + b.plain * a.plain + a.plain));
    BOOST_TEST(matches(engine, b.matrix * coarse.row_sums(), b.plain * a.plain.row_sums()));
    BOOST_TEST(matches(engine, (0.0 * coarse).row_sums() + b.matrix.row_sums(),
                       a.plain.map([](int, int, double) { return 0; }).row_sums() + b.plain.row_sums()));
  }
}

BOOST_AUTO_TEST_CASE(repeats_are_combined_in_order_and_zeros_go_last) {
  Cells cells(40, {1, 2, 5});
  cells.front().value = 3;
  cells[20].value = -1;
  cells[30].value = 9;
  cells.back().value = 0;
  on_every_grid([&](Engine& engine) {
    for (const auto& [rule, value] :
         {std::pair(Repeats::sum, 191.0), {Repeats::min, -1}, {Repeats::max, 9}, {Repeats::first, 3}}) {
      BOOST_CHECK(engine.run(matrix_of(cells, rule).collect()) == (Cells{{1, 2, value}}));
    }
    BOOST_TEST(matches(engine, matrix_of(cells, Repeats::last), Plain<int, int>{{1}, {2}}));
    BOOST_TEST(contains(error_of([&] { engine.run(matrix_of(cells, Repeats::error).sum()); }),
                        R"("1", "2" is listed a second time)"));
  });
}

BOOST_AUTO_TEST_CASE(norms_neither_overflow_nor_underflow) {
  on_every_grid([](Engine& engine) {
    for (const double scale : {1e200, 1e-200, 4e307, 0x1p-1070}) {
      const auto row = matrix_of({{1, 1, 3 * scale}, {1, 2, -4 * scale}});
      BOOST_TEST(matches(engine, row.normalize_rows(Norm::l2), Plain<int, int>::of({{1, 1, 0.6}, {1, 2, -0.8}})));
      BOOST_TEST(
          matches(engine, row.normalize_rows(Norm::l1), Plain<int, int>::of({{1, 1, 3.0 / 7}, {1, 2, -4.0 / 7}})));
    }
    BOOST_TEST(agree(engine.run(matrix_of({{1, 1, 3e200}, {2, 2, 4e200}}).norm(Norm::l2)), 5e200));
    const auto floats = to_matrix(from_values<Entry<int, int, float>>({{1, 1, 3e30F}, {1, 2, 4e30F}}));
    BOOST_TEST(agree(engine.run(floats.normalize_rows(Norm::l2).sum()), 1.4F));
    BOOST_TEST(contains(error_of([&] { engine.run(matrix_of({{7, 1, HUGE_VAL}}).normalize_rows(Norm::l1).sum()); }),
                        R"(row "7")"));
  });
}

BOOST_AUTO_TEST_CASE(explain_shows_the_join_and_the_group_by_of_a_product) {
  const auto a = matrix_of({{1, 1, 1}});
  const std::string one_cell = Engine({.partitions = 1}).explain((a * a).materialize());
  BOOST_TEST(contains(one_cell, "group by output cell, sum [dropped"));
  BOOST_TEST(contains(one_cell, "join on the inner band, multiply [shuffle dropped"));
  Engine engine({.partitions = 16});
  BOOST_TEST(contains(engine.explain((a * a).materialize()),
                      "(64 tasks): shuffle tiles\n  join on the inner band, multiply  ("));
  BOOST_TEST(
      contains(engine.explain((a.col_sums() * a.persist()).materialize()), "multiply [the right side stays in place]"));
}

BOOST_AUTO_TEST_SUITE_END()
