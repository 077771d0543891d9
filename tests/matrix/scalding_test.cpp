// Scalding's own matrix tests, as data, and the mistakes of its matrix classes with their right answers.

#include <nlohmann/json.hpp>

#include "algebra/chain_order.hpp"
#include "support/oracle.hpp"
#include "support/semirings.hpp"

using namespace trivet;
using namespace testing;
using nlohmann::json;

BOOST_AUTO_TEST_SUITE(scalding_test)

namespace {

using Keyed = Matrix<Key, Key>;
using Cells = std::vector<Entry<int, int>>;

std::string cases_file() {
  const char* const folder = std::getenv("TRIVET_TEST_DATA");
  return folder == nullptr ? "" : std::string(folder) + "/scalding_cases.json";
}

template <class K>
K key_of(const json& key) {
  if constexpr (std::same_as<K, Unit>) {
    return {};
  } else {
    return key.is_string() ? Key(key.get<std::string>()) : Key(key.get<std::int64_t>());
  }
}

template <class Row, class Col, class V>
std::vector<Entry<Row, Col, V>> entries_of(const json& triples) {
  std::vector<Entry<Row, Col, V>> entries;
  for (const json& triple : triples)
    entries.push_back({key_of<Row>(triple[0]), key_of<Col>(triple[1]), triple[2].get<V>()});
  return entries;
}

class Case {
 public:
  Case(Engine& engine, const json& data) : engine_(engine), data_(data), params_(data["params"]), op_(data["op"]) {}

  void run() {
    if (op_ == "chain_order") {
      check_order();
    } else if (op_ == "add_self") {
      const auto a = input<Key, Key, std::tuple<double, double, double>>("A");
      check(a + a);
    } else if (params_.value("value_type", "") == "int64") {
      const auto a = input<Key, Key, std::int64_t>("A");
      op_ == "normalize"
          ? check(a.normalize_rows(norm()))
          : check(a.map_entries([](const Key& i, const Key& j, std::int64_t value) { return i == j ? value : 0; }));
    } else if (const json& first = data_["inputs"]["A"][0]; first[0].is_null()) {
      run_on_any(input<Unit, Key>("A"));
    } else if (first[1].is_null()) {
      run_on_any(input<Key, Unit>("A"));
    } else if (op_ == "normalize" || op_ == "scale") {
      run_on_any(input("A"));
    } else {
      run_on_matrix(input("A"));
    }
  }

 private:
  template <class Row = Key, class Col = Key, class V = double>
  Matrix<Row, Col, V> input(const char* name) {
    return to_matrix(from_values(entries_of<Row, Col, V>(data_["inputs"].value(name, json::array()))));
  }
  Key key(const char* name) { return key_of<Key>(params_[name]); }
  Norm norm() { return params_["norm"] == "l0" ? Norm::l0 : Norm::l1; }

  template <class Row, class Col, class V>
  void check(const Matrix<Row, Col, V>& result) {
    if constexpr (detail::is_scalar<Row, Col>) {
      BOOST_TEST(agree<V>(engine_.run(result), data_["expected"]));
    } else {
      BOOST_TEST(std::ranges::equal(
          engine_.run(result.collect()), entries_of<Row, Col, V>(data_["expected"]),
          [](const auto& a, const auto& b) { return a.row == b.row && a.col == b.col && agree(a.value, b.value); }));
    }
  }

  template <class Operand>
  void run_scale(const Operand& a) {
    const double literal = params_["s"];
    const auto computed = to_vector(from_values<std::pair<int, double>>({{1, literal - 1}, {2, 1}})).sum();
    const bool left = params_["side"] == "left";
    params_["scalar"] == "literal" ? check(left ? literal * a : a * literal)
                                   : check(left ? computed * a : a * computed);
  }

  template <class Row, class Col>
  void run_on_any(const Matrix<Row, Col>& a) {
    if (op_ == "normalize") return check(params_["by"] == "rows" ? a.normalize_rows(norm()) : a.normalize_cols(norm()));
    if constexpr (std::same_as<Row, Col>) {
      if (data_["id"].get<std::string>().starts_with("scale_diag")) return run_scale(a.diagonal());
    } else if constexpr (std::same_as<Row, Unit>) {
      if (op_ == "map_zeroing_other_cols")
        return check(
            a.map_entries([j = key("j")](Unit, const Key& col, double value) { return col == j ? value : 0; }));
    }
    BOOST_REQUIRE(op_ == "scale");
    run_scale(a);
  }

  void run_on_matrix(const Keyed& a) {
    const Keyed b = input("B");
    const auto x = [&] { return input<Key, Unit>("x"); };
    const auto gram = [](const Keyed& m) { return m * m.transpose(); };
    const auto block = [blocks = params_.value("block", json())](const Key& row) {
      return blocks.at(row.text()).get<std::string>();
    };
    const auto walk = a.normalize_rows(Norm::l1);
    const double d = params_.value("d", 0.0);
    const auto teleport = (1 - d) * a.nodes().transpose() / a.nodes().sum();
    const auto step = [&] { return d * walk.transpose() * x() + teleport; };
    const std::map<std::string, std::function<void()>> operations = {
        {"gram", [&] { check(gram(a)); }},
        {"gram_plus", [&] { check(gram(a) + b); }},
        {"block_gram", [&] { check(block_product(a, a.transpose(), block, block)); }},
        {"through_ones", [&] { check(a * (a.col_keys().transpose() * a.col_keys()) * a.transpose()); }},
        {"add", [&] { check(a + b + input("C")); }},
        {"hadamard", [&] { check(a.hadamard(b)); }},
        {"hadamard_of_sum", [&] { check(a.hadamard(b + input("C"))); }},
        {"two_step_walk", [&] { check(walk * walk); }},
        {"cosine", [&] { check(cosine(a)); }},
        {"centered_gram", [&] { check(gram(a.center_cols())); }},
        {"row_dot", [&] { check(a.row(key("i")) * a.row(key("j")).transpose()); }},
        {"row_outer", [&] { check(a.row(key("i")).transpose() * a.row(key("j"))); }},
        {"row_add", [&] { check(a.row(key("i")) + a.row(key("j"))); }},
        {"row_subtract", [&] { check(a.row(key("i")) - a.row(key("j"))); }},
        {"row_hadamard", [&] { check(a.row(key("i")).hadamard(a.row(key("j")))); }},
        {"row_divide", [&] { check(a.row(key("i")).as_diagonal() * a.row(key("j")).as_diagonal().inverse()); }},
        {"row_times_matrix", [&] { check(a.row(key("i")) * a); }},
        {"matrix_times_col", [&] { check(a * a.col(key("j"))); }},
        {"diag_times_matrix", [&] { check(a.diagonal() * a); }},
        {"matrix_times_diag", [&] { check(a * a.diagonal()); }},
        {"diag_times_diag", [&] { check(a.diagonal() * a.diagonal()); }},
        {"diag_times_col", [&] { check(a.diagonal() * a.col(key("j"))); }},
        {"row_times_diag", [&] { check(a.row(key("i")) * a.diagonal()); }},
        {"divide", [&] { check(a / params_["s"].get<double>()); }},
        {"scale_by_trace", [&] { check(params_["side"] == "left" ? a.trace() * a : a * a.trace()); }},
        {"divide_by_trace", [&] { check(a / a.trace()); }},
        {"propagate_col", [&] { check(a.propagate(x())); }},
        {"propagate_row", [&] { check(a.transpose().propagate(input<Unit, Key>("x").transpose()).transpose()); }},
        {"keep_cells", [&] { check(a.keep_cells(b)); }},
        {"remove_cells", [&] { check(a.remove_cells(b)); }},
        {"keep_rows", [&] { check(a.keep_rows(x())); }},
        {"remove_rows", [&] { check(a.remove_rows(x())); }},
        {"keep_cols", [&] { check(a.keep_cols(input<Unit, Key>("x"))); }},
        {"remove_cols", [&] { check(a.remove_cols(input<Unit, Key>("x"))); }},
        {"pagerank_transition", [&] { check(d * walk.transpose()); }},
        {"pagerank_teleport", [&] { check(teleport); }},
        {"pagerank_step", [&] { check(step()); }},
        {"pagerank_change", [&] { check((x() - step()).norm(Norm::l1)); }},
    };
    operations.at(op_)();
  }

  /// Reads names, `+`, `*`, `^` and parentheses from the front of `text`. A sum is stored under its own spelling, so
  /// that its size is known to `explain`, unless it is the whole formula.
  Keyed parse(std::string_view& text, bool is_whole = false) {
    const auto take = [&](char symbol) { return text.starts_with(symbol) && (text.remove_prefix(1), true); };
    const auto word = [&] {
      const std::string found(text.substr(0, text.find_first_of("+*^)")));
      text.remove_prefix(found.size());
      return found;
    };
    const auto operand = [&] {
      const Keyed base = take('(')
                             ? parse(text, is_whole && text.size() + 1 == params_["formula"].get<std::string>().size())
                             : dense(word());
      return take('^') ? base.power(std::stoi(word())) : base;
    };
    Keyed result = operand();
    while (take('*')) result = result * operand();
    if (take('+')) {
      const Keyed other = parse(text);
      const std::string name = "(" + result.formula().name + "+" + other.formula().name + ")";
      return is_whole ? result + other : engine_.run((result + other).materialize()).named(name);
    }
    take(')');
    return result;
  }

  Keyed dense(const std::string& name) {
    std::vector<Entry<Key, Key>> cells;
    const auto [rows, cols] = params_["shapes"][name].get<std::array<int, 2>>();
    for (int cell = 0; cell < rows * cols; ++cell) cells.push_back({cell / cols, cell % cols, 1});
    if (!leaves_.contains(name))
      leaves_.emplace(name, engine_.run(to_matrix(from_values(cells)).materialize()).named(name));
    return leaves_.at(name);
  }

  // `explain` names the order and cost of each chain of three or more. Two factors have only one order.
  void check_order() {
    const std::string formula = params_["formula"];
    std::string_view text = formula;
    std::string plan = engine_.explain(parse(text, true).materialize());
    std::erase(plan, ' ');
    std::string expected = data_["expected"]["plan"];
    int multiplications = data_["expected"]["multiplications"];
    if (constexpr std::string_view other_term = "+(A1*B))"; expected.ends_with(other_term)) {
      expected = expected.substr(1, expected.size() - 1 - other_term.size());
      multiplications -= 30 * 35 * 25;
    }
    if (std::ranges::count(expected, '*') > 1) {
      BOOST_TEST(
          contains(plan, "multiplyas" + expected + ",about" + std::to_string(multiplications) + "multiplications"));
    } else {
      const std::size_t product = plan.find("joinontheinnerband");
      BOOST_TEST((product != std::string::npos) == (multiplications > 0));
      BOOST_TEST(product == plan.rfind("joinontheinnerband"));
    }
  }

  Engine& engine_;
  const json& data_;
  const json& params_;
  std::string op_;
  std::map<std::string, Keyed> leaves_;
};

Matrix<int, int> matrix_of(const Cells& cells) { return to_matrix(from_values(cells)); }

template <class Check>
void for_each_mistake(const Check& check) {
  on_every_grid([&](Engine& engine) {
    check(engine, [&](const Matrix<int, int>& found, const Cells& expected) {
      return std::ranges::equal(engine.run(found.collect()), expected, [](const auto& a, const auto& b) {
        return a.row == b.row && a.col == b.col && agree(a.value, b.value);
      });
    });
  });
}

Cells example() { return {{1, 1, 1}, {1, 2, 4}, {2, 2, 3}}; }

}  // namespace

BOOST_AUTO_TEST_CASE(all_of_its_cases, *boost::unit_test::precondition([](auto) { return !cases_file().empty(); })) {
  const json cases = json::parse(content_of(cases_file()))["cases"];
  BOOST_TEST(cases.size() > 70U);
  on_every_grid([&](Engine& engine) {
    for (const json& data : cases) {
      BOOST_TEST_CONTEXT(data["id"]) { Case(engine, data).run(); }
    }
  });
}

BOOST_AUTO_TEST_CASE(normalizing_keeps_signs_and_does_not_square_first) {
  for_each_mistake([](Engine&, const auto& is) {
    BOOST_TEST(is(matrix_of({{1, 1, -1}, {1, 2, 3}}).normalize_rows(Norm::l1), {{1, 1, -0.25}, {1, 2, 0.75}}));
    BOOST_TEST(is(matrix_of({{1, 1, 3e200}, {1, 2, 4e200}, {2, 1, 3e-200}, {2, 2, 4e-200}}).normalize_rows(Norm::l2),
                  {{1, 1, 0.6}, {1, 2, 0.8}, {2, 1, 0.6}, {2, 2, 0.8}}));
  });
}

BOOST_AUTO_TEST_CASE(products_need_no_hints) {
  for_each_mistake([](Engine&, const auto& is) {
    const auto a = matrix_of(example());
    const auto ones = a.col_keys().transpose() * a.col_keys();
    BOOST_TEST(is(a * ones * a.transpose(), {{1, 1, 25}, {1, 2, 15}, {2, 1, 15}, {2, 2, 9}}));
    BOOST_TEST(is(a * matrix_of({{1, 1, 0}, {2, 2, 0}}) * a, {}));
    BOOST_TEST(is(a * matrix_of({{1, 1, 0}, {2, 2, 2}}) * a, {{1, 2, 24}, {2, 2, 18}}));
  });
}

BOOST_AUTO_TEST_CASE(repeats_are_combined_first_and_zeros_are_not_stored) {
  for_each_mistake([](Engine& engine, const auto& is) {
    const auto repeated = matrix_of({{1, 1, 2}, {1, 1, 3}});
    BOOST_TEST(is(repeated.hadamard(matrix_of({{2, 2, 1}})), {}));
    BOOST_TEST(is(repeated + matrix_of({{1, 1, 10}}), {{1, 1, 15}}));
    BOOST_TEST(is(matrix_of(example()) * 0, {}));
    BOOST_TEST(is(matrix_of(example()).keep_cells(matrix_of(example()) * 0), {}));
    BOOST_TEST(engine.run(matrix_of({{1, 2, 1}}).trace() + 1) == 1);
  });
}

BOOST_AUTO_TEST_CASE(a_single_value_has_no_deviation) {
  for_each_mistake([](Engine& engine, const auto&) {
    BOOST_TEST(engine.run(matrix_of({{1, 1, 5}}).row_deviations().at(1, {})) == 0);
  });
}

BOOST_AUTO_TEST_CASE(factors_are_never_swapped) {
  const TwoByTwo::Value p = {0, 1, 0, 0};
  const TwoByTwo::Value q = {0, 0, 1, 0};
  BOOST_REQUIRE(TwoByTwo::times(p, q) != TwoByTwo::times(q, p));
  const auto with = [](const TwoByTwo::Value& value) { return Both<int, int, TwoByTwo>({{1, 1, value}}).matrix; };
  for_each_mistake([&](Engine& engine, const auto&) {
    BOOST_CHECK(engine.run((with(p) * with(q).diagonal()).sum()) == TwoByTwo::times(p, q));
    BOOST_CHECK(engine.run((with(p).sum() * with(q).row_sums()).sum()) == TwoByTwo::times(p, q));
    BOOST_CHECK(engine.run((p * with(q).col_sums()).sum()) == TwoByTwo::times(p, q));
  });
}

BOOST_AUTO_TEST_CASE(a_zip_with_a_vector_invents_no_entry) {
  for_each_mistake([](Engine&, const auto& is) {
    const auto x = to_vector(from_values<std::pair<int, double>>({{2, 5}})).transpose();
    BOOST_TEST(is(matrix_of({{1, 1, 1}}).zip_rows(x, std::plus<>()), {{1, 1, 1}}));
  });
}

BOOST_AUTO_TEST_CASE(a_large_top_follows_the_callers_order) {
  Cells row;
  for (int col = 1; col <= 1001; ++col) row.push_back({1, col, static_cast<double>(col)});
  for_each_mistake([&](Engine&, const auto& is) {
    BOOST_TEST(is(matrix_of(row).top_per_row(1000, std::negate<>()), {row.begin(), row.end() - 1}));
    BOOST_TEST(is(matrix_of(row).top_per_row(1000, std::less<>()), {row.begin(), row.end() - 1}));
  });
}

BOOST_AUTO_TEST_CASE(the_chain_search_counts_multiplications_and_remembers) {
  const detail::ChainFactor g = {0, {30, 30, 900}, 1.0 / 30};
  std::vector<detail::ChainFactor> factors(5, g);
  factors.push_back({1, {30, 1, 30}, 0});
  BOOST_TEST(agree(detail::best_order(factors).multiplications(), 4500.0));
  BOOST_TEST(agree(detail::best_order(std::vector(20, g)).multiplications(), 5 * 27000.0));
}

BOOST_AUTO_TEST_CASE(an_outer_product_is_spread_by_its_output) {
  const auto x = matrix_of(example()).row_sums();
  BOOST_TEST(contains(Engine({.partitions = 16}).explain((x * x.transpose()).materialize()),
                      "(16 tasks): store\n  group by output cell, sum [dropped"));
}

BOOST_AUTO_TEST_CASE(its_tutorials_and_pagerank) {
  for_each_mistake([](Engine& engine, const auto& is) {
    const auto edge = matrix_of({{1, 2, 1}});
    const auto common = edge * edge.transpose();
    const auto sizes =
        common.pattern().zip_rows(edge.row_sizes(), std::multiplies<>()).zip_cols(edge.row_sizes(), std::plus<>());
    BOOST_TEST(is(common.zip(sizes, [](double both, double sum) { return both / (sum - both); }), {{1, 1, 1}}));

    const auto words = matrix_of({{1, 1, 1}, {1, 2, 1}});
    const auto idf = words.col_sizes().zip_scalar(words.row_keys().sum(),
                                                  [](double with, double all) { return std::log2(all / with); });
    BOOST_TEST(is(words * idf.as_diagonal(), {}));

    const auto scores = pagerank(engine, edge, {.tolerance = 1e-15}).scores.map_row_keys([](Unit) { return 0; });
    BOOST_TEST(is(scores, {{0, 1, 20.0 / 57}, {0, 2, 37.0 / 57}}));
  });
}

BOOST_AUTO_TEST_SUITE_END()
