#pragma once

// How closely knit a graph is. Values and loops are ignored.

#include "trivet/algebra/operators.hpp"
#include "trivet/algebra/row_view.hpp"
#include "trivet/engine/engine.hpp"

namespace trivet {

/// A 1 both ways for each pair of nodes with an edge either way, as a formula. All nodes are rows and columns.
template <class K, class Value, class S>
[[nodiscard]] Matrix<K, K> simple_graph(const Matrix<K, K, Value, S>& graph) {
  const auto cells = graph.template pattern<OrAnd<double>>();
  const auto edges = cells.with_nodes(cells.nodes()).without_diagonal();
  return (edges + edges.transpose()).template pattern<PlusTimes<double>>();
}

/// The number of triangles in the simple graph, as a formula.
template <class K, class Value, class S>
[[nodiscard]] Scalar<> triangles(const Matrix<K, K, Value, S>& graph) {
  const auto simple = simple_graph(graph);
  const auto upward = simple.ascending_in(simple.row_sizes());  // so no row is long
  return (upward * upward).keep_cells(upward).sum();            // each triangle once
}

/// The same for each node.
template <class K, class Value, class S>
[[nodiscard]] RowVector<K> triangles_per_node(const Matrix<K, K, Value, S>& graph) {
  const auto simple = simple_graph(graph);
  return (simple * simple.ascending_in(simple.row_sizes())).keep_cells(simple).row_sums().transpose();
}

/// The local clustering coefficients, as a formula: the directed edges among a node's k neighbours in either direction,
/// divided by k (k - 1).
template <class K, class Value, class S>
[[nodiscard]] RowVector<K> clustering(const Matrix<K, K, Value, S>& graph) {
  const auto edges = graph.template pattern<PlusTimes<double>>().without_diagonal();
  const auto links = edges + edges.transpose();  // 2 for a mutual pair
  const auto simple = links.pattern();
  const auto sizes = simple.row_sizes();
  const auto among = (simple * links.ascending_in(sizes)).keep_cells(simple).row_sums();
  return among.zip_rows(sizes, [](double count, double k) { return count / (k * (k - 1)); }).transpose();
}

namespace detail {
[[nodiscard]] Buffer<double> peel_cores(const Adjacency& simple);
}

/// For each node of the simple graph, the largest k for which it lies in a subgraph of least degree k. Throws `Error`
/// unless the graph fits in memory.
template <class K, class Value, class S>
RowVector<K> core_numbers(Engine& engine, const Matrix<K, K, Value, S>& graph) {
  return engine.run(row_view(simple_graph(graph), "core numbers").flat_map([](const auto& view) {
    return view.column(detail::peel_cores(view)).transpose().materialize();
  }));
}

}  // namespace trivet
