#include <numbers>

#include "support/graphs.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(ranking_test)

namespace {

using Scores = std::map<int, double>;

/// The definition: the rank of a dead end goes where the teleport goes.
Scores plain_pagerank(const Plain<int, int>& graph, const Scores& teleport, int steps) {
  const auto walk = graph.normalize_rows(Norm::l1);
  const auto totals = walk.row_sums();
  Scores rank = teleport;
  for (int step = 0; step < steps; ++step) {
    double stuck = 0;
    for (const auto& [node, score] : rank) stuck += totals.cells.contains({node, {}}) ? 0 : score;
    Scores next;
    for (const auto& [node, share] : teleport) next[node] = (0.15 + 0.85 * stuck) * share;
    for (const auto& [edge, chance] : walk.cells) next[edge.second] += 0.85 * rank[edge.first] * chance;
    rank = next;
  }
  return rank;
}

double distance(Engine& engine, const RowVector<int>& found, Scores expected) {
  for (const auto& entry : engine.run(found.collect())) expected[entry.col] -= entry.value;
  double total = 0;
  for (const auto& [node, difference] : expected) total += std::abs(difference);
  return total;
}

RowVector<int> seeds_of(const Scores& weights) {
  return to_vector(from_values(std::vector<std::pair<int, double>>(weights.begin(), weights.end())));
}

/// `x * graph`, or with its transpose, plus `kept * x`, plus `extra`.
Scores moved(const Scores& x, const std::vector<Edge>& edges, double factor, double kept, double extra,
             bool backwards = false) {
  Scores next;
  for (const auto& [node, score] : x) next[node] = kept * score + extra;
  for (const auto& [from, to, weight] : edges)
    next[backwards ? from : to] += factor * weight * x.at(backwards ? to : from);
  return next;
}

Scores scaled(Scores x, double power) {
  double total = 0;
  for (const auto& [node, score] : x) total += std::pow(score, power);
  for (auto& [node, score] : x)
    score = (total == 0 ? 1 : score) / std::pow(total == 0 ? static_cast<double>(x.size()) : total, 1 / power);
  return x;
}

}  // namespace

BOOST_AUTO_TEST_CASE(weights_repeats_loops_dead_ends_and_a_lone_node) {
  const Both<int, int> graph({{0, 1, 2}, {0, 1, 1}, {0, 2, 1}, {1, 1, 1}, {1, 2, 3}, {2, 0, 1}, {2, 3, 1}, {4, 4, 0}});
  on_every_grid([&](Engine& engine) {
    const auto rank = pagerank(engine, graph.matrix);
    BOOST_TEST(rank.converged);
    BOOST_TEST(distance(engine, rank.scores,
                        {{0, 0.194930}, {1, 0.254398}, {2, 0.279671}, {3, 0.194930}, {4, 0.076070}}) < 3e-6);
    const auto early = pagerank(engine, graph.matrix, {.max_steps = 2});
    BOOST_TEST((!early.converged && early.steps == 2U));
  });
}

BOOST_AUTO_TEST_CASE(random_graphs_follow_the_definition) {
  on_every_grid([](Engine& engine) {
    Random random(50);
    for (int round = 0; round < 10; ++round) {
      const Both<int, int> graph(
          random_entries(random, 25, 30, 1 + random.skewed(300), [&] { return random.below(4) * 0.5; }));
      std::set<int> nodes = graph.plain.rows;
      nodes.insert(graph.plain.cols.begin(), graph.plain.cols.end());
      Scores uniform;
      for (const int node : nodes) uniform[node] = 1.0 / static_cast<double>(nodes.size());
      BOOST_TEST(distance(engine, pagerank(engine, graph.matrix, {.steps = 8}).scores,
                          plain_pagerank(graph.plain, uniform, 8)) < 1e-13);
      Scores seeds = {{*nodes.begin(), 0.25}};
      seeds[*nodes.rbegin()] += 0.75;
      const auto personal = pagerank(engine, graph.matrix, {.seeds = 8.0 * seeds_of(seeds), .steps = 8});
      BOOST_TEST(distance(engine, personal.scores, plain_pagerank(graph.plain, seeds, 8)) < 1e-13);
    }
  });
}

BOOST_AUTO_TEST_CASE(hits_katz_eigenvector_and_degree_follow_their_definitions) {
  for_random_graphs(51, 10, [](Engine& engine, const std::vector<Edge>& edges) {
    const auto graph = Both<int, int>(edges).matrix;
    Scores ones;
    for (const int node : nodes_of(edges)) ones[node] = 1;
    auto [hubs, authorities, walks, vector] = std::array{ones, ones, ones, ones};
    for (int step = 0; step < 4; ++step) {
      authorities = scaled(moved(hubs, edges, 1, 0, 0), 1);
      hubs = scaled(moved(authorities, edges, 1, 0, 0, true), 1);
      walks = moved(walks, edges, 0.3, 0, 1);
      vector = moved(vector, edges, 1, 1, 0);
    }
    const Hits<int> both = hits(engine, graph, {.steps = 4});
    BOOST_TEST(distance(engine, both.hubs, hubs) + distance(engine, both.authorities, authorities) < 1e-13);
    BOOST_TEST(distance(engine, katz(engine, graph, 0.3, {.steps = 4}).scores, scaled(walks, 2)) < 1e-13);
    BOOST_TEST(distance(engine, eigenvector_centrality(engine, graph, {.steps = 4}).scores, scaled(vector, 2)) < 1e-13);
    BOOST_TEST((values_of(engine, degrees(graph).in) == moved(ones, edges, 1, 0, 0)));
    BOOST_TEST((values_of(engine, degrees(graph).out) == moved(ones, edges, 1, 0, 0, true)));
    BOOST_TEST(katz(engine, 1e6 * graph).converged);
  });
}

BOOST_AUTO_TEST_CASE(eigenvectors_of_awkward_graphs_by_default) {
  Engine engine({.partitions = 1});
  const auto check = [&](const std::vector<Edge>& edges, const Scores& expected) {
    for (const double scale : {1e-12, 1.0, 1e9}) {
      const auto found = eigenvector_centrality(engine, scale * Both<int, int>(edges).matrix);
      BOOST_TEST(found.converged);
      BOOST_TEST(distance(engine, found.scores, scaled(expected, 2)) < 1e-6);
    }
  };
  check({{0, 1, 1}, {1, 0, 1}, {1, 2, 1}, {2, 1, 1}}, {{0, 1}, {1, std::numbers::sqrt2}, {2, 1}});  // bipartite
  check({{0, 1, 1}, {1, 2, 1}}, {{2, 1}});                                                          // no cycle
  check({{0, 1, 2}, {1, 0, 2}, {2, 3, 1}, {3, 2, 1}}, {{0, 1}, {1, 1}});                            // disconnected
  std::vector<Edge> ring;                                                                           // of period 24
  Scores alternating;
  for (int node = 0; node < 24; ++node) {
    ring.push_back({node, (node + 1) % 24, node == 0 ? 2 : node == 1 ? 0.5 : 1});
    alternating[node] = node == 1 ? 2 : 1;
  }
  check(ring, alternating);
}

BOOST_AUTO_TEST_CASE(steps_are_reported_as_progress) {
  std::vector<Progress> reports;
  Engine engine({.progress = [&](const Progress& progress) {
    if (progress.unit == Progress::steps) reports.push_back(progress);
  }});
  const auto rank = pagerank(engine, Both<int, int>({{1, 2, 1}}).matrix, {.steps = 3});
  BOOST_REQUIRE(reports.size() == 4U);
  BOOST_TEST((reports[2].done == 3U && reports[2].total == 3U && reports[2].change == rank.change));
  BOOST_TEST((!reports[2].finished && reports[3].finished));
}

BOOST_AUTO_TEST_CASE(an_empty_graph_has_no_scores) {
  on_every_grid([](Engine& engine) {
    const auto rank = pagerank(engine, Both<int, int>({}).matrix);
    BOOST_TEST((rank.converged && engine.run(rank.scores.collect()).empty()));
  });
}

BOOST_AUTO_TEST_CASE(bad_weights_and_seeds_are_named) {
  const auto graph = Both<int, int>({{1, 2, 1}}).matrix;
  on_every_grid([&](Engine& engine) {
    BOOST_TEST(contains(error_of([&] { pagerank(engine, -graph); }), "from 1 to 2 has the weight -1"));
    BOOST_TEST(contains(error_of([&] { pagerank(engine, HUGE_VAL * graph); }), "the weight inf"));
    BOOST_TEST(contains(error_of([&] { pagerank(engine, graph, {.seeds = seeds_of({{1, 1}, {9, 1}})}); }),
                        "the seed 9 is not a node"));
    BOOST_TEST(contains(error_of([&] { pagerank(engine, graph, {.seeds = seeds_of({{1, 0}})}); }), "needs a seed"));
    BOOST_CHECK_THROW(pagerank(engine, graph, {.damping = 1.5}), UsageError);
  });
}

BOOST_AUTO_TEST_SUITE_END()
