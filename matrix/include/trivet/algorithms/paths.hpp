#pragma once

#include "trivet/algebra/sources.hpp"
#include "trivet/algorithms/checks.hpp"

namespace trivet {

/// A node that cannot be reached is a key without an entry.
template <class K, class Value = double>
using Distances = RowVector<K, Value, MinPlus<Value>>;

/// The least sum of lengths from `source` to each node. Lengths may be 0 or negative. Throws `Error` if the source is
/// no node, or reaches a negative cycle.
template <class K, class Value>
Distances<K, Value> shortest_paths(Engine& engine, const Matrix<K, K, Value, MinPlus<Value>>& graph,
                                   const std::type_identity_t<K>& source) {
  const auto lengths = engine.run(graph.materialize());
  detail::refuse_unknown(engine.run(lengths.unknown_cols(engine.run(lengths.unknown_rows({source})))), "the source",
                         "is not a node of the graph");
  const auto start = to_vector<MinPlus<Value>>(from_values<std::pair<K, Value>>({{source, 0}}));
  return engine.run(start.fixpoint(lengths).materialize());
}

/// The same in hops, whatever the values.
template <class K, class Value, class S>
Distances<K> bfs(Engine& engine, const Matrix<K, K, Value, S>& graph, const std::type_identity_t<K>& source) {
  const auto ones = graph.template pattern<PlusTimes<double>>();
  return shortest_paths(engine, ones.template map_values<MinPlus<double>>(std::identity{}), source);
}

}  // namespace trivet
