#include "support/oracle.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(semiring_test)

namespace {

/// Sets of words under union and concatenation: it does not commute, and its values own memory.
struct Languages {
  using Value = std::set<std::string>;
  static Value zero() { return {}; }
  static Value one() { return {""}; }
  static Value plus(Value a, const Value& b) {
    a.insert(b.begin(), b.end());
    return a;
  }
  static Value times(const Value& a, const Value& b) {
    Value words;
    for (const std::string& first : a) {
      for (const std::string& second : b) words.insert(first + second);
    }
    return words;
  }
};

/// A monoid alone: which keys have been met.
struct Reached {
  using Value = std::set<int>;
  static Value zero() { return {}; }
  static Value plus(Value a, const Value& b) {
    a.insert(b.begin(), b.end());
    return a;
  }
};

struct Place {
  std::string city;
  int floor;
  friend auto operator<=>(const Place&, const Place&) = default;
};

template <class S, class Make>
void check_products(const Make& make) {
  on_every_grid([&](Engine& engine) {
    Random random(20);
    for (int round = 0; round < 12; ++round) {
      const Both<int, int, S> a = make(random);
      const Both<int, int, S> b = make(random);
      const auto column = b.plain.row_sums();
      BOOST_TEST(matches(engine, a.matrix * b.matrix, a.plain * b.plain));
      BOOST_TEST(matches(engine, a.matrix * b.matrix.row_sums(), a.plain * column));
      BOOST_TEST(matches(engine, b.matrix.row_sums().transpose() * a.matrix, column.transpose() * a.plain));
    }
  });
}

template <class S>
void check_products() {
  BOOST_TEST_CONTEXT(S::name) { check_products<S>(random_matrix<S>); }
}

}  // namespace

BOOST_AUTO_TEST_CASE(products_over_the_built_in_semirings) {
  check_products<PlusTimes<double>>();
  check_products<PlusTimes<std::int64_t>>();
  check_products<MinPlus<double>>();
  check_products<MaxPlus<double>>();
  check_products<MaxTimes<double>>();
  check_products<MaxMin<double>>();
  check_products<OrAnd<double>>([](Random& random) {
    return Both<int, int, OrAnd<double>>(random_entries(random, 20, 20, 60, [&] { return random.below(2) * 1.0; }));
  });
}

BOOST_AUTO_TEST_CASE(products_over_a_users_semiring) {
  const auto make = [](Random& random) {
    return Both<int, int, Languages>(
        random_entries(random, 12, 12, random.below(90), [&] { return Languages::Value{random.text("ab", 2)}; }));
  };
  check_products<Languages>(make);
  on_every_grid([](Engine& engine) {
    const Both<int, int, Languages> a({{1, 2, {"p"}}});
    BOOST_CHECK(engine.run((Languages::Value{"<"} * a.matrix * Languages::Value{">"}).sum()) ==
                Languages::Value{"<p>"});
  });
}

BOOST_AUTO_TEST_CASE(complex_numbers) {
  using Complex = std::complex<double>;
  check_products<PlusTimes<Complex>>([](Random& random) {
    return Both<int, int, PlusTimes<Complex>>(
        random_entries(random, 20, 20, 90, [&] { return Complex(random.below(3) - 1, random.below(3) - 1); }));
  });
  const Scratch scratch;
  const Both<int, int, PlusTimes<Complex>> a({{1, 1, {1, 2}}});
  Engine().run((a.matrix * a.matrix / 2 - a.matrix).write(scratch.path("out.tsv")));
  BOOST_TEST(content_of(scratch.path("out.tsv")) == "1\t1\t-2.5\t0\n");
}

BOOST_AUTO_TEST_CASE(a_monoid_propagates_along_a_pattern) {
  for_random_matrices(21, [](Engine& engine, const auto& graph, const auto& start) {
    const auto own = [](int row, int, double) { return Reached::Value{row}; };
    Plain<int, int, Reached> x{start.plain.rows, start.plain.cols};
    for (const auto& [cell, value] : start.plain.cells) x.add(cell.first, cell.second, {cell.first});
    Plain<int, int, Reached> expected{graph.plain.rows, x.cols};
    for (const auto& [edge, weight] : graph.plain.cells) {
      for (const auto& [cell, value] : x.cells) {
        if (cell.first == edge.second) expected.add(edge.first, cell.second, value);
      }
    }
    const auto sets = start.matrix.template map_entries<Reached>(own);
    BOOST_TEST(matches(engine, graph.matrix.propagate(sets) + sets.transpose(), expected + x.transpose()));
    BOOST_TEST(matches(engine, graph.matrix.propagate(sets.row_sums()), expected.row_sums()));
    BOOST_CHECK(engine.run(sets.col_sums().sum()) == x.total());
  });
}

BOOST_AUTO_TEST_CASE(integer_overflow_is_an_error) {
  const Both<int, int, PlusTimes<std::int64_t>> a({{1, 1, std::int64_t{1} << 62}, {2, 2, 1}});
  on_every_grid([&](Engine& engine) {
    BOOST_TEST(contains(error_of([&] { engine.run((a.matrix * a.matrix).sum()); }), "integer overflow"));
    BOOST_TEST(contains(error_of([&] { engine.run((a.matrix + a.matrix).sum()); }), "integer overflow"));
    BOOST_TEST(engine.run(a.matrix.sum()) == (std::int64_t{1} << 62) + 1);
  });
}

BOOST_AUTO_TEST_CASE(a_number_is_never_narrowed_in_silence) {
  using Whole = PlusTimes<std::int64_t>;
  const auto halves = from_values<Entry<int, int>>({{1, 1, 0.5}});
  const auto a = to_matrix(halves).map_values<Whole>([](double value) { return 4 * value; });
  Engine engine;
  BOOST_TEST(engine.run((3.0 * a).sum()) == 6);
  BOOST_CHECK_THROW(static_cast<void>(0.5 * a), Error);
  BOOST_CHECK_THROW(static_cast<void>(a * std::numeric_limits<std::uint64_t>::max()), Error);
  BOOST_CHECK_THROW(engine.run(to_matrix<Whole>(halves).sum()), Error);
  BOOST_CHECK_THROW(engine.run(to_matrix(halves).map_values<Whole>(std::identity{}).sum()), Error);
}

BOOST_AUTO_TEST_CASE(strings_and_structs_are_keys) {
  const Both<std::string, Place> a(
      {{"x", {"b", 2}, 2}, {"", {"a", -1}, 3}, {"x", {"a", -1}, 5}, {std::string("x\0y", 3), {"b", 0}, 0}});
  on_every_grid([&](Engine& engine) {
    BOOST_TEST(matches(engine, a.matrix * a.matrix.transpose(), a.plain * a.plain.transpose()));
    BOOST_TEST(matches(engine, a.matrix.transpose() * a.matrix, a.plain.transpose() * a.plain));
  });
}

BOOST_AUTO_TEST_CASE(vectors_have_inner_and_outer_products) {
  on_every_grid([](Engine& engine) {
    const auto x = to_vector(from_values<std::pair<int, double>>({{1, 2}, {2, 0}, {3, 4}, {3, 1}}));
    const auto y = to_vector(from_values<std::pair<int, double>>({{3, 10}, {2, HUGE_VAL}, {4, 1}})).transpose();
    BOOST_TEST(engine.run(x * y) == 50);  // the absent entry stays absent beside infinity
    const auto row = Plain<Unit, int>::of({{{}, 1, 2}, {{}, 2, 0}, {{}, 3, 5}});
    BOOST_TEST(matches(engine, x.transpose() * x, row.transpose() * row));
    BOOST_TEST(matches(engine, x.sum() * x, row.map([](Unit, int, double value) { return 7 * value; })));
  });
}

BOOST_AUTO_TEST_SUITE_END()
