#pragma once

#include "support/oracle.hpp"

namespace testing {

using Edge = trivet::Entry<int, int>;

/// Edges with loops, repeats and weights of 0, down to none at all, among up to `most` nodes.
inline std::vector<Edge> random_edges(Random& random, int most) {
  const int size = 1 + random.below(most);
  std::vector<Edge> edges(random.below(8) == 0 ? 0 : random.skewed(20 * size));
  for (Edge& edge : edges) edge = {random.below(size), random.skewed(size), random.below(5) * 0.5};
  for (int lone = random.below(3); lone > 0; --lone) edges.push_back({-lone, -lone, 0});
  return edges;
}

inline std::set<int> nodes_of(const std::vector<Edge>& edges) {
  std::set<int> nodes;
  for (const Edge& edge : edges) nodes.insert({edge.row, edge.col});
  return nodes;
}

/// Runs `check` with random graphs on every grid.
template <class Check>
void for_random_graphs(std::uint64_t seed, int rounds, const Check& check) {
  on_every_grid([&](trivet::Engine& engine) {
    Random random(seed);
    for (int round = 0; round < rounds; ++round) {
      BOOST_TEST_CONTEXT("round " << round) { check(engine, random_edges(random, 24)); }
    }
  });
}

/// Each key of a vector with its value, zeros included.
template <class V, class S>
std::map<int, V> values_of(trivet::Engine& engine, const trivet::RowVector<int, V, S>& formula) {
  const auto vector = engine.run(formula.materialize());
  std::map<int, V> values;
  for (const auto& key : engine.run(vector.col_keys().collect())) values[key.col] = S::zero();
  for (const auto& entry : engine.run(vector.collect())) values[entry.col] = entry.value;
  return values;
}

}  // namespace testing
