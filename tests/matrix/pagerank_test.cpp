#include "support/oracle.hpp"

using namespace trivet;
using namespace testing;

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

}  // namespace

BOOST_AUTO_TEST_SUITE(pagerank_test)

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
