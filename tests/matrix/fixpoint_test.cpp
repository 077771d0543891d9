#include "support/graphs.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(fixpoint_test)

namespace {

using Least = MinPlus<double>;

/// The first path in dictionary order among the shortest: values that own memory, and a product that does not commute.
struct Spelling {
  using Value = std::string;
  static constexpr bool selective = true;
  static Value zero() { return "~"; }
  static Value one() { return ""; }
  static Value plus(const Value& a, const Value& b) {
    return std::tuple(a == "~", a.size(), a) < std::tuple(b == "~", b.size(), b) ? a : b;
  }
  static Value times(const Value& a, const Value& b) { return a + b; }
};

/// The definition. Empty if the values never settle.
template <class S, class V = typename S::Value>
std::map<int, V> settle(std::map<int, V> values, const std::vector<Entry<int, int, V>>& edges) {
  for (const auto& edge : edges) values.insert({{edge.row, S::zero()}, {edge.col, S::zero()}});
  for (std::size_t round = 0; round <= values.size(); ++round) {
    const auto before = values;
    for (const auto& [from, to, value] : edges)
      values[to] = S::plus(values[to], detail::times_if_present<S>(values[from], value));
    if (values == before) return values;
  }
  return {};
}

template <class S, class V = typename S::Value>
void check_fixpoint(Engine& engine, const std::map<int, V>& start, std::vector<Entry<int, int, V>> edges, Edges ways) {
  const auto row = to_vector<S>(from_values(std::vector<std::pair<int, V>>(start.begin(), start.end())));
  const auto found = row.fixpoint(to_matrix<S>(from_values(edges)), ways);
  for (const auto& [from, to, value] : ways == Edges::both_ways ? edges : decltype(edges)())
    edges.push_back({to, from, value});
  const auto expected = settle<S>(start, edges);
  if (expected.empty()) {
    BOOST_TEST(contains(error_of([&] { values_of(engine, found); }), "cycle"));
  } else {
    BOOST_TEST((values_of(engine, found) == expected));
  }
}

template <class F>
auto with_values(const std::vector<Edge>& edges, const F& value) {
  std::vector<Entry<int, int, decltype(value(0.0))>> changed;
  changed.reserve(edges.size());
  for (const Edge& edge : edges) changed.push_back({edge.row, edge.col, value(edge.value)});
  return changed;
}

}  // namespace

BOOST_AUTO_TEST_CASE(every_method_follows_the_definition) {
  int turn = 0;
  for_random_graphs(60, 12, [&](Engine& engine, const std::vector<Edge>& edges) {
    const Edges ways = ++turn % 3 == 0 ? Edges::both_ways : Edges::forward;
    const std::map<int, double> start = {{0, 1}, {3, 1 + turn % 2}, {99, 1}};
    check_fixpoint<Least>(engine, start, edges, ways);
    check_fixpoint<Least>(engine, start, with_values(edges, [&](double) { return turn % 4 * 0.1; }), ways);
    check_fixpoint<Least>(engine, start, with_values(edges, [](double w) { return w == 0 ? -0.75 : w; }), ways);
    check_fixpoint<MaxMin<double>>(engine, start, edges, ways);
    check_fixpoint<MaxTimes<double>>(engine, start, with_values(edges, [](double w) { return w / 2; }), ways);
    check_fixpoint<OrAnd<double>>(engine, {{0, 1}}, edges, ways);
    const auto letter = [](double w) { return std::string(1, static_cast<char>('a' + 2 * w)); };
    check_fixpoint<Spelling>(engine, {{0, "!"}}, with_values(edges, letter), ways);
  });
}

BOOST_AUTO_TEST_CASE(large_frontiers_give_the_same_on_all_threads) {
  Engine engine({.threads = 3, .partitions = 1});
  Random random(61);
  std::vector<Edge> edges(120'000);
  for (Edge& edge : edges) edge = {random.skewed(3000), random.below(3000), random.real()};
  check_fixpoint<Least>(engine, {{0, 0}}, edges, Edges::forward);
  check_fixpoint<Least>(engine, {{0, 0}}, with_values(edges, [](double) { return 1.0; }), Edges::forward);
  for (Edge& edge : edges) edge = {random.below(100'000), random.below(100'000), 0};
  check_fixpoint<Least>(engine, {{0, 5}, {1, 4}, {2, 3}}, {edges.begin(), edges.begin() + 70'000}, Edges::both_ways);
}

// Every node of a path also has a long edge from the source, so nodes that are taken early improve again and again.
BOOST_AUTO_TEST_CASE(a_graph_that_defeats_batches_is_finished_by_the_heap) {
  constexpr int size = 20'000;
  std::vector<Edge> edges;
  std::map<int, double> expected = {{0, 0}};
  for (int node = size; node > 0; --node) {
    edges.push_back({0, node, 2.0 * (size - node) + 1});
    if (node > 1) edges.push_back({node, node - 1, 1});
    expected[node] = size - node + 1;
  }
  Engine engine({.partitions = 1});
  BOOST_TEST((values_of(engine, shortest_paths(engine, to_matrix<Least>(from_values(edges)), 0)) == expected));
}

// The way through 1 improves 2 by so little that 3 stays as it is, and 3 has yet to pass its value on.
BOOST_AUTO_TEST_CASE(an_improvement_that_rounding_swallows_loses_no_node) {
  Engine engine;
  check_fixpoint<Least>(engine, {{0, 0}}, {{0, 1, 1}, {0, 2, 1}, {1, 5, 0}, {5, 2, -0.5}, {2, 6, 1e20}, {6, 7, 1}},
                        Edges::forward);
}

BOOST_AUTO_TEST_CASE(a_graph_on_a_grid_that_fits_takes_one_round) {
  std::vector<Edge> path;
  path.reserve(20'000);
  for (int node = 0; node < 20'000; ++node) path.push_back({node, node + 1, 1});
  Engine engine({.memory = 4 << 20, .partitions = 1});
  const auto graph = engine.run(to_matrix(from_values(path)).materialize());
  BOOST_TEST(contains(engine.explain(components(graph).materialize()), "group into one cell"));
  BOOST_TEST(engine.run(bfs(engine, graph, 0).at({}, 20'000)) == 20'000);
  BOOST_TEST(engine.stats().stages < 100U);
}

BOOST_AUTO_TEST_SUITE_END()
