#pragma once

#include <cmath>

#include "trivet/algebra/sources.hpp"
#include "trivet/algorithms/checks.hpp"

namespace trivet {

/// A node that cannot be reached is a key without an entry.
template <class K, class Value = double>
using Distances = RowVector<K, Value, MinPlus<Value>>;

namespace detail {

/// The least power of ten, up to 12 decimals, that makes all lengths whole; or 1.
template <class Lengths>
double scale_to_whole(Engine& engine, const Lengths& lengths) {
  for (int decimals = 0; decimals <= 12; ++decimals) {
    const double scale = std::pow(10.0, decimals);
    const auto is_rounded = [scale](double length) { return std::round(length * scale) / scale != length; };
    if (engine.run(lengths.filter_values(is_rounded).count()) == 0) return scale;
  }
  return 1;
}

}  // namespace detail

/// The least sum of lengths from `source` to each node. Lengths may be 0 or negative; with a negative one, doubles of
/// up to 12 decimals are added exactly, so that a cycle of 0.3, -0.1 and -0.2 is not negative. Throws `Error` if the
/// source is no node, or reaches a negative cycle.
template <class K, class Value>
Distances<K, Value> shortest_paths(Engine& engine, const Matrix<K, K, Value, MinPlus<Value>>& graph,
                                   const std::type_identity_t<K>& source) {
  const auto lengths = engine.run(graph.materialize());
  detail::refuse_unknown(engine.run(lengths.unknown_cols(engine.run(lengths.unknown_rows({source})))), "the source",
                         "is not a node of the graph");
  const auto start = to_vector<MinPlus<Value>>(from_values<std::pair<K, Value>>({{source, 0}}));
  if constexpr (std::same_as<Value, double>) {
    if (const double scale = engine.run(lengths.sum()) < 0 ? detail::scale_to_whole(engine, lengths) : 1; scale > 1) {
      const auto whole = lengths.map_values([scale](double length) { return std::round(length * scale); });
      return engine.run(start.fixpoint(whole).map_values([scale](double sum) { return sum / scale; }).materialize());
    }
  }
  return engine.run(start.fixpoint(lengths).materialize());
}

/// The same in hops, whatever the values.
template <class K, class Value, class S>
Distances<K> bfs(Engine& engine, const Matrix<K, K, Value, S>& graph, const std::type_identity_t<K>& source) {
  const auto ones = graph.template pattern<PlusTimes<double>>();
  return shortest_paths(engine, ones.template map_values<MinPlus<double>>(std::identity{}), source);
}

}  // namespace trivet
