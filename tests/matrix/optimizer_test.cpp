#include "algebra/chain_order.hpp"
#include "support/oracle.hpp"
#include "support/semirings.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(optimizer_test)

namespace {

/// Grows random formulas over a few small matrices, each beside its value by the definition. Later ones reuse earlier
/// ones, so they share nodes in every way.
template <class S>
class Formulas {
  using V = typename S::Value;

 public:
  template <class Col>
  struct Term {
    Matrix<int, Col, V, S> matrix;
    Plain<int, Col, S> plain;
    double bound;  ///< on any value that any order of its arithmetic can make
  };

  Formulas(Random& random, V (*value)(Random&)) : random_(random), value_(value) {
    for (int i = 0; i < 3; ++i) {
      const int count = random.below(6) == 0 ? random.below(3) : random.below(60);
      const Both<int, int, S> leaf(
          random_entries(random, 1 + random.below(side), 1 + random.below(side), count, [&] { return value(random); }));
      matrices.push_back({i == 0 ? leaf.matrix.persist() : leaf.matrix, leaf.plain, 64});
    }
    vectors.push_back({matrices[2].matrix.row_sums(), matrices[2].plain.row_sums(), 64 * side});
  }

  void grow() { random_.below(4) == 0 ? keep(vectors, next_vector()) : keep(matrices, next_matrix()); }

  std::vector<Term<int>> matrices;
  std::vector<Term<Unit>> vectors;

 private:
  static constexpr int side = 12;

  template <class T>
  T recent(const std::vector<T>& terms) {
    return terms[terms.size() - 1 - (random_.below(2) == 0 ? 0 : random_.below(terms.size()))];
  }
  template <class T>
  static void keep(std::vector<T>& terms, T term) {
    if (term.bound < 0x1p48) terms.push_back(std::move(term));
  }

  Term<int> next_matrix() {
    const auto [a, p, x] = recent(matrices);
    const auto [b, q, y] = matrices[random_.below(matrices.size())];
    const auto [v, w, z] = recent(vectors);
    const V c = value_(random_);
    const auto is_even = [](int key) { return key % 2 == 0; };
    const auto halve = [](int key) { return key / 2; };
    const auto times = [](const V& left, const V& right) { return detail::times_if_present<S>(left, right); };
    switch (random_.below(25)) {
      case 0:
      case 1: return {a.transpose(), p.transpose(), x};
      case 2: return {a + b, p + q, x + y};
      case 3: return {a.hadamard(b), p.hadamard(q), x * y};
      case 4: return {b.hadamard(a), q.hadamard(p), x * y};
      case 5: return {a.keep_cells(b), p.mask(q, true), x};
      case 6: return {a.remove_cells(b), p.mask(q, false), x};
      case 7: return {c * a, p.map([&](int, int, const V& own) { return times(c, own); }), 4 * x};
      case 8: return {a * c, p.map([&](int, int, const V& own) { return times(own, c); }), 4 * x};
      case 9: return {v.as_diagonal() * a, as_diagonal(w) * p, x * z};
      case 10: return {a * v.as_diagonal(), p * as_diagonal(w), x * z};
      case 11: return {v.as_diagonal(), as_diagonal(w), z};
      case 12: return {a.power(3), p * p * p, x * x * x * side * side};
      case 13:
        return {a.without_diagonal(), p.map([](int i, int j, const V& own) { return i == j ? S::zero() : own; }), x};
      case 14: return {a.filter_rows(is_even), p.filter_rows(is_even), x};
      case 15: return {a.map_col_keys(halve), p.transpose().map_row_keys(halve).transpose(), 3 * x};
      case 16:
        return {a.remove_cols(v),
                p.map([&, &keys = w](int, int j, const V& own) { return keys.has(j, {}) ? S::zero() : own; }), x};
      case 17: return {v * a.col_sums(), w * p.transpose().row_sums().transpose(), x * z * side};
      case 18:
        if constexpr (std::is_arithmetic_v<V>) return {a.top_per_row(2), p.top_per_row(2), x};
        [[fallthrough]];
      case 19: return {b * a, q * p, x * y * side};
      case 20:
        return {b.sum() * a, p.map([&, sum = q.total()](int, int, const V& own) { return times(sum, own); }),
                x * y * side * side};
      case 21:
        return {a * b.trace(),
                p.map([&, sum = q.diagonal().total()](int, int, const V& own) { return times(own, sum); }),
                x * y * side};
      case 22: return {a + b + a.transpose() + b, p + q + p.transpose() + q, 2 * (x + y)};
      default: return {a * b, p * q, x * y * side};
    }
  }

  Term<Unit> next_vector() {
    const auto [a, p, x] = recent(matrices);
    const auto [v, w, z] = recent(vectors);
    switch (random_.below(7)) {
      case 0: return {a.row_sums(), p.row_sums(), x * side};
      case 1: return {a.col_sums().transpose(), p.transpose().row_sums(), x * side};
      case 2: return {a.diagonal().to_col(), p.diagonal(), x};
      case 3: return {(v.transpose() * a).transpose(), (w.transpose() * p).transpose(), x * z * side};
      case 4:
        if (!p.rows.empty()) return {a.row(*p.rows.begin()).transpose(), p.row(*p.rows.begin()).transpose(), x};
        [[fallthrough]];
      default: return {a * v, p * w, x * z * side};
    }
  }

  Random& random_;
  V (*value_)(Random&);
};

template <class S>
void check_random_formulas(int rounds, typename S::Value (*value)(Random&)) {
  if (const char* const factor = std::getenv("TRIVET_TEST_EFFORT")) rounds *= std::stoi(factor);
  for (int round = 0; round < rounds; ++round) {
    Random random(round);
    Formulas<S> formulas(random, value);
    for (int step = 2 + random.below(9); step > 0; --step) formulas.grow();
    for (const bool optimize : {true, false}) {
      BOOST_TEST_CONTEXT("round " << round << (optimize ? "" : ", as written")) {
        Engine engine({.threads = 2,
                       .partitions = round % 8 == 0   ? 16U
                                     : round % 4 == 1 ? 4U
                                                      : 1U,
                       .optimize = optimize});
        const auto& [matrix, plain, bound] = formulas.matrices.back();
        BOOST_TEST(matches(engine, matrix, plain));
        BOOST_TEST(matches(engine, formulas.vectors.back().matrix, formulas.vectors.back().plain));
        BOOST_CHECK(engine.run(matrix.sum()) == plain.total());
        BOOST_TEST(engine.run(matrix.row_keys().count()) == std::ssize(plain.rows));
        BOOST_TEST(engine.run(matrix.col_keys().count()) == std::ssize(plain.cols));
        BOOST_CHECK(engine.run(matrix.trace()) == plain.diagonal().total());
      }
    }
  }
}

double small_number(Random& random) { return random.below(7) - 2; }

/// Every row meets every other in column 0, so `a * a.transpose()` has all `rows * rows` cells.
Matrix<int, int> with_a_hub(Engine& engine, int rows) {
  std::vector<Entry<int, int>> cells;
  for (int row = 0; row < rows; ++row) cells.insert(cells.end(), {{row, 0, 1.0 + row % 3}, {row, 1 + row, 1}});
  return engine.run(to_matrix(from_values(cells)).materialize()).named("A");
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

constexpr std::string_view a_product = "join on the inner band, multiply";

}  // namespace

BOOST_AUTO_TEST_CASE(random_formulas_in_ordinary_arithmetic) {
  check_random_formulas<PlusTimes<double>>(200, small_number);
}
BOOST_AUTO_TEST_CASE(random_formulas_of_shortest_paths) { check_random_formulas<MinPlus<double>>(50, small_number); }
BOOST_AUTO_TEST_CASE(random_formulas_that_must_not_be_regrouped) {
  check_random_formulas<MaxTimes<double>>(100, small_number);
}
BOOST_AUTO_TEST_CASE(random_formulas_that_do_not_commute) {
  check_random_formulas<TwoByTwo>(150, [](Random& random) {
    return TwoByTwo::Value{random.below(3), random.below(3), random.below(2), random.below(2)};
  });
}

BOOST_AUTO_TEST_CASE(a_vector_passes_through_a_chain_without_a_transpose) {
  Engine engine({.partitions = 1});
  const auto a = with_a_hub(engine, 50);
  const auto v = engine.run(a.row_sums().materialize()).named("v");
  BOOST_TEST(contains(engine.explain((a * a * a * v).materialize()), "multiply as (A * (A * (A * v)))"));
  BOOST_TEST(contains(engine.explain(((a * v.as_diagonal() * a).transpose() * v).materialize()),
                      "as (A' * (diag(v) * (A' * v)))"));
  BOOST_TEST(!contains(Engine({.optimize = false}).explain((a * a * a * v).materialize()), "multiply as"));
  const auto walk = to_matrix(from_values<Entry<int, int>>({{0, 1, 1}, {1, 2, 1}, {2, 0, 1}}));
  BOOST_TEST(engine.run((walk.power(3001) * walk.col(0)).collect())[0].row == 1);
  BOOST_TEST(engine.run(walk.power(3'000'000'001).at(0, 1)) == 1);
}

BOOST_AUTO_TEST_CASE(the_order_of_a_chain_sees_hubs) {
  Engine engine({.partitions = 1});
  const auto a = with_a_hub(engine, 200);
  BOOST_TEST(contains(engine.explain((a * a.transpose() * a).materialize()), "multiply as (A * (A' * A))"));
  BOOST_TEST(
      contains(engine.explain((a.transpose() * (a * a.transpose())).materialize()), "multiply as ((A' * A) * A')"));
  BOOST_TEST(
      contains(engine.explain((a * a * (a + a)).materialize()), "waits for a measured size: the order of a product"));
}

BOOST_AUTO_TEST_CASE(equal_products_are_computed_once) {
  Engine engine({.partitions = 1});
  const auto a = with_a_hub(engine, 20);
  const auto gram = a * a.transpose();
  BOOST_TEST(occurrences(engine.explain((a * a.transpose() + a * a.transpose()).materialize()), a_product) == 1U);
  BOOST_TEST(occurrences(engine.explain((gram * a + gram).materialize()), a_product) == 2U);
  BOOST_TEST(occurrences(engine.explain((a.row_sums().as_diagonal() * a).materialize()), a_product) == 0U);
}

// The product has 16M entries, or 190 MB.
BOOST_AUTO_TEST_CASE(a_product_that_is_cut_down_is_never_stored) {
  constexpr int rows = 4000;
  for (const std::size_t partitions : {1, 4}) {
    Engine engine({.threads = 1, .memory = std::size_t{128} << 20, .partitions = partitions});
    const auto a = with_a_hub(engine, rows);
    const auto gram = [&] { return a * a.transpose(); };
    BOOST_TEST(engine.run(gram().without_diagonal().top_per_row(2).count()) == 2 * rows);
    BOOST_TEST(engine.run(gram().hadamard(a).count()) == 2 * rows - 1);
    BOOST_TEST(engine.run((2 * gram()).filter_values([](double value) { return value > 18; }).count()) == rows / 3);
    BOOST_TEST(engine.run(gram().remove_cells(a).norm(Norm::l0)) == rows * rows - (2 * rows - 1));
    BOOST_TEST(engine.run(gram().sum()) == 7999.0 * 7999 + rows);
    BOOST_TEST(engine.run(gram().trace()) == 1 + 1333 * 14 + rows);
    BOOST_TEST(engine.run(gram().row(5).count()) == rows);
    BOOST_TEST(engine.run(gram().without_diagonal().col(5).count()) == rows - 1);
    BOOST_TEST(engine.run(gram().without_diagonal().top_per_col(2).count()) == 2 * rows);
    BOOST_TEST(engine.run((a.count() / 4 * gram()).top_per_row(1).count()) == rows);
    BOOST_TEST(engine.run((gram() / 2 * a.row_sums()).count()) == rows);
    BOOST_TEST(engine.run(gram().row_norms(Norm::l0).sum()) == rows * rows);
    BOOST_TEST(engine.run(gram().nodes().count()) == rows);
    const auto corner = to_matrix(from_values<Entry<int, int>>({{0, 0, 1}}));
    BOOST_TEST(engine.run((gram() * gram() * corner).trace()) == 4 + 1333 * 14);
    if (std::getenv("TRIVET_TEST_SPILL") != nullptr) continue;
    BOOST_TEST(engine.stats().peak_bytes < std::size_t{48} << 20);
    BOOST_TEST(engine.stats().bytes_spilled == 0U);
  }
}

BOOST_AUTO_TEST_CASE(an_order_with_a_huge_part_is_avoided_where_the_result_is_cut_down) {
  const std::vector<detail::ChainFactor> factors = {
      {0, {7e4, 7e3, 7e4}, 1 / 7e3}, {1, {7e3, 16, 7e3 * 16}, 1.0 / 16}, {2, {16, 7e3, 7e3 * 16}, 0}};
  const std::vector<std::string> names = {"S", "U", "V"};
  BOOST_TEST(best_order(factors, detail::ChainUse::stored).text(names) == "(S * (U * V))");
  BOOST_TEST(best_order(factors, detail::ChainUse::cut_down).text(names) == "((S * U) * V)");
}

BOOST_AUTO_TEST_CASE(a_long_sum_takes_memory_for_its_result) {
  Engine engine({.partitions = 1});
  const auto term = [&](int first) {
    std::vector<Entry<int, int>> cells;
    for (int key = first; key < first + 500; ++key) cells.push_back({key, -key, 1});
    return engine.run(to_matrix(from_values(cells)).materialize());
  };
  auto sum = term(0);
  for (int i = 1; i < 300; ++i) sum = sum + term(500 * i);
  BOOST_TEST(engine.run(sum.sum()) == 150'000);
  BOOST_TEST(engine.stats().peak_bytes < std::size_t{64} << 20);
}

BOOST_AUTO_TEST_CASE(a_formula_at_the_limit_of_depth_still_runs) {
  Engine engine({.partitions = 1});
  const auto a = engine.run(to_matrix(from_values<Entry<int, int>>({{0, 0, 1}})).materialize());
  auto deep = a;
  while (deep.formula().node->depth + 3 <= detail::deepest_plan) deep = (deep * a).hadamard(a);
  BOOST_TEST(engine.run(deep.sum()) == 1);
}

BOOST_AUTO_TEST_SUITE_END()
