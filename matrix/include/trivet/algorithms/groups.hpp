#pragma once

// Groups of nodes. Values are ignored. The result has a 1 for each node, in the column of the key that names its group:
// write it with `WriteOptions::values` off, or count the groups with `col_sums`.

#include "trivet/algebra/operators.hpp"
#include "trivet/algebra/row_view.hpp"
#include "trivet/algorithms/iteration.hpp"

namespace trivet {

/// The components when direction is ignored, each named by its smallest key, as a formula.
template <class K, class Value, class S>
[[nodiscard]] Matrix<K, K> components(const Matrix<K, K, Value, S>& graph) {
  using Least = MinPlus<double>;
  const auto edges = graph.template pattern<Least>();
  return edges.nodes().template key_numbers<Least>().fixpoint(edges, Edges::both_ways).keys_numbered();
}

namespace detail {
/// For each node, the number from 1 of the first node of its strong component.
[[nodiscard]] Buffer<double> strong_roots(const Adjacency& graph);
}  // namespace detail

/// The strongly connected components, each named by its smallest key. Throws `Error` unless the graph fits in memory.
template <class K, class Value, class S>
Matrix<K, K> strong_components(Engine& engine, const Matrix<K, K, Value, S>& graph) {
  const auto edges = graph.template pattern<PlusTimes<double>>();
  return engine.run(row_view(edges.with_nodes(edges.nodes()), "strong components").flat_map([](const auto& view) {
    return view.column(detail::strong_roots(view)).keys_numbered().materialize();
  }));
}

/// Label propagation. Each node starts with its own key. At each step, all take the commonest label of their neighbours
/// in either direction, and the smallest on a tie. A mutual neighbour counts twice, and a loop not at all.
template <class K, class Value, class S>
Matrix<K, K> communities(Engine& engine, const Matrix<K, K, Value, S>& graph, std::size_t steps = 10) {
  const auto edges = engine.run(graph.template pattern<PlusTimes<double>>().without_diagonal().materialize());
  const auto nodes = engine.run(edges.nodes().materialize());
  const auto neighbours = engine.run((edges + edges.transpose()).materialize());
  const auto lone = engine.run(nodes.remove_cols(neighbours.row_sizes()).materialize());
  const Matrix<K, K> votes =
      engine.run(lone.count()) == 0 ? neighbours : engine.run((neighbours + lone.as_diagonal()).materialize());

  Matrix<K, K> labels = nodes.as_diagonal();
  iterate(engine, {.steps = steps}, 0, [&] {
    const auto last = std::exchange(labels, engine.run((votes * labels).top_per_row(1).pattern().materialize()));
    return static_cast<double>(engine.run(labels.remove_cells(last).count()));
  });
  return labels;
}

}  // namespace trivet
