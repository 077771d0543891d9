#include "support/graphs.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(structure_test)

namespace {

using Numbers = std::map<int, double>;
using Groups = std::map<int, int>;

/// The definitions, on sets of neighbours.
struct PlainGraph {
  std::map<int, std::set<int>> out, both;
  Matrix<int, int> matrix;

  explicit PlainGraph(const std::vector<Edge>& edges) : matrix(to_matrix(from_values(edges))) {
    for (const int node : nodes_of(edges)) out[node] = both[node] = {};
    for (const auto& [from, to, weight] : edges) {
      if (weight == 0 || from == to) continue;
      out[from].insert(to);
      both[from].insert(to);
      both[to].insert(from);
    }
  }

  static Numbers hops(const std::map<int, std::set<int>>& next, int source) {
    Numbers found;
    for (const auto& [node, others] : next) found[node] = node == source ? 0 : HUGE_VAL;
    for (std::size_t round = 0; round < next.size(); ++round) {
      for (const auto& [node, others] : next) {
        for (const int other : others) found[other] = std::min(found[other], found[node] + 1);
      }
    }
    return found;
  }

  static Groups groups(const std::map<int, std::set<int>>& next) {
    std::map<int, Numbers> from;
    for (const auto& [node, others] : next) from[node] = hops(next, node);
    Groups least;
    for (const auto& [node, distances] : from) {
      for (const auto& [other, distance] : distances) {
        if (distance + from[other][node] < HUGE_VAL) least.emplace(node, other);
      }
    }
    return least;
  }

  [[nodiscard]] Groups labels(int steps) const {
    Groups now;
    for (const auto& [node, others] : out) now[node] = node;
    while (steps-- > 0) {
      std::map<int, std::map<int, int>> votes;
      for (const auto& [node, others] : out) {
        for (const int other : others) {
          ++votes[node][now[other]];
          ++votes[other][now[node]];
        }
      }
      for (const auto& [node, counts] : votes)
        now[node] = std::ranges::max_element(counts, {}, [](const auto& vote) { return vote.second; })->first;
    }
    return now;
  }

  /// For each node, the edges of `next` among its neighbours.
  [[nodiscard]] Numbers among_neighbours(const std::map<int, std::set<int>>& next) const {
    Numbers counts;
    for (const auto& [node, others] : both) {
      counts[node] = 0;
      for (const int a : others) {
        for (const int b : next.at(a)) counts[node] += others.contains(b) ? 1 : 0;
      }
    }
    return counts;
  }

  [[nodiscard]] Numbers cores() const {
    Numbers core;
    auto left = both;
    for (std::size_t k = 0; !left.empty();) {
      const auto least = std::ranges::min_element(left, {}, [](const auto& node) { return node.second.size(); });
      core[least->first] = static_cast<double>(k = std::max(k, least->second.size()));
      for (const int other : least->second) left[other].erase(least->first);
      left.erase(least);
    }
    return core;
  }
};

Groups groups_of(Engine& engine, const Matrix<int, int>& membership) {
  Groups groups;
  for (const auto& [node, group, value] : engine.run(membership.collect()))
    BOOST_TEST((value == 1 && groups.emplace(node, group).second));
  return groups;
}

void check_cohesion(Engine& engine, const PlainGraph& graph) {
  Numbers own = graph.among_neighbours(graph.both);
  Numbers shares = graph.among_neighbours(graph.out);
  double corners = 0;
  for (const auto& [node, others] : graph.both) {
    corners += own[node] /= 2;
    if (shares[node] > 0) shares[node] /= static_cast<double>(others.size() * (others.size() - 1));
  }
  BOOST_TEST(engine.run(triangles(graph.matrix)) == corners / 3);
  BOOST_TEST((values_of(engine, triangles_per_node(graph.matrix)) == own));
  BOOST_TEST((values_of(engine, clustering(graph.matrix)) == shares));
}

}  // namespace

BOOST_AUTO_TEST_CASE(hops_and_groups_follow_the_definitions) {
  for_random_graphs(70, 15, [](Engine& engine, const std::vector<Edge>& edges) {
    const PlainGraph graph(edges);
    BOOST_TEST((groups_of(engine, components(graph.matrix)) == PlainGraph::groups(graph.both)));
    BOOST_TEST((groups_of(engine, strong_components(engine, graph.matrix)) == PlainGraph::groups(graph.out)));
    BOOST_TEST((groups_of(engine, communities(engine, graph.matrix, 3)) == graph.labels(3)));
    BOOST_TEST(contains(error_of([&] { bfs(engine, graph.matrix, 77); }), "the source 77"));
    if (edges.empty()) return;
    BOOST_TEST(
        (values_of(engine, bfs(engine, graph.matrix, edges[0].col)) == PlainGraph::hops(graph.out, edges[0].col)));
  });
}

BOOST_AUTO_TEST_CASE(triangles_clustering_and_cores_follow_the_definitions) {
  for_random_graphs(71, 15, [](Engine& engine, const std::vector<Edge>& edges) {
    const PlainGraph graph(edges);
    check_cohesion(engine, graph);
    BOOST_TEST((values_of(engine, core_numbers(engine, graph.matrix)) == graph.cores()));
  });
}

// Wide and dense enough that the masked product puts its commonest columns first.
BOOST_AUTO_TEST_CASE(triangles_in_a_dense_core_with_a_wide_fringe) {
  Random random(72);
  std::vector<Edge> edges(40'000);
  for (Edge& edge : edges) edge = {41 * random.below(260), 41 * random.below(260), 1};
  for (int node = 0; node < 9000; ++node) edges.push_back({node, 41 * random.below(260), 1});
  Engine engine({.threads = 3});
  check_cohesion(engine, PlainGraph(edges));
}

BOOST_AUTO_TEST_CASE(a_row_view_is_refused_past_the_budget) {
  std::vector<Edge> ring(100'000);
  for (int node = 0; node < std::ssize(ring); ++node) ring[node] = {node, (node + 1) % 100'000, 2};
  const auto graph = to_matrix(from_values(ring));
  Engine small({.memory = 2 << 20});
  BOOST_TEST(contains(error_of([&] { strong_components(small, graph); }), "for strong components the matrix must be"));
  BOOST_TEST(contains(error_of([&] { core_numbers(small, graph); }), "--memory"));

  Engine engine;
  BOOST_TEST(engine.run(strong_components(engine, graph).col(0).sum()) == 100'000);  // and no stack overflows
  const auto view = engine.run(row_view(graph));
  BOOST_TEST(
      (view.rows() == 100'000 && view.row_key(7) == 7 && view.col_key(view[7][0]) == 8 && view.value(7, 0) == 2));
  BOOST_CHECK_THROW(static_cast<void>(view.column({})), UsageError);
}

BOOST_AUTO_TEST_CASE(triangular_parts_numbers_and_both_zips) {
  for_random_matrices(73, [](Engine& engine, const Both<int, int>& a, const Both<int, int>& b) {
    auto sums = b.plain.row_sums().cells;
    const auto sum = [&](int key) { return sums[{key, {}}]; };
    const auto mapped = [&](const auto& f) {
      auto plain = a.plain;
      for (auto& [cell, value] : plain.cells) value = f(cell.first, cell.second, value);
      return plain.without_zeros();
    };
    const auto x = b.matrix.row_sums();
    BOOST_TEST(
        matches(engine, a.matrix.strictly_lower(), mapped([](int i, int j, double v) { return j < i ? v : 0; })));
    BOOST_TEST(
        matches(engine, a.matrix.strictly_upper(), mapped([](int i, int j, double v) { return j > i ? v : 0; })));
    BOOST_TEST(matches(engine, a.matrix.ascending_in(x), mapped([&](int i, int j, double v) {
                         return std::pair(sum(i), i) < std::pair(sum(j), j) ? v : 0;
                       })));
    BOOST_TEST(matches(engine, a.matrix.zip_both(x, 3.0 * x, [](double v, double p, double q) { return v * p - q; }),
                       mapped([&](int i, int j, double v) { return v * sum(i) - 3 * sum(j); })));
    Numbers places;
    for (const int key : b.plain.rows) places.emplace(key, places.size() + 1);
    BOOST_TEST((values_of(engine, x.transpose().key_numbers()) == places));
  });
}

BOOST_AUTO_TEST_CASE(random_values_depend_on_the_keys_and_the_seed_alone) {
  Random random(74);
  const Both<int, int> a(random_entries(random, 60, 60, 3000, [] { return 1.0; }));
  const auto first = Engine().run(a.matrix.random_values(5).collect());
  on_every_grid([&](Engine& engine) { BOOST_TEST((engine.run(a.matrix.random_values(5).collect()) == first)); });
  Engine engine;
  const auto gaps = a.matrix.random_values(5) - a.matrix.random_values(6);
  BOOST_TEST(std::abs(engine.run(gaps.norm(Norm::l1)) / static_cast<double>(first.size()) - 1.0 / 3) < 0.03);
}

BOOST_AUTO_TEST_SUITE_END()
