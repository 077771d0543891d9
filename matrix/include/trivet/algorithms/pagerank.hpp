#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "trivet/algebra/operators.hpp"
#include "trivet/engine/engine.hpp"
#include "trivet/io/shown.hpp"

namespace trivet {

template <class K>
struct PageRankOptions {
  /// The chance of following an edge, from 0 to 1.
  double damping = 0.85;
  /// Where the surfer jumps to, in proportion to these weights. Default: any node.
  std::optional<RowVector<K>> seeds = {};
  /// Stop when a step changes the scores by no more than this, in the L1 norm.
  double tolerance = 1e-9;
  std::size_t max_steps = 1000;
  /// Take exactly this many steps instead.
  std::optional<std::size_t> steps = {};
};

template <class K>
struct PageRank {
  RowVector<K> scores;  ///< over all nodes; they sum to 1
  std::size_t steps = 0;
  double change = 0;  ///< in the last step
  bool converged = false;
};

namespace detail {

/// Throws an `Error` that `describe` makes from the keys and value of an entry, if `faults` has any.
template <class Row, class Col, class Describe>
void refuse_any(Engine& engine, const Matrix<Row, Col>& faults, const Describe& describe) {
  for (const auto& entry : engine.run(faults.entries().take(1).collect())) {
    throw Error(describe(shown(entry.row), shown(entry.col), shown(entry.value)));
  }
}

inline constexpr auto is_no_weight = [](double value) { return !(value >= 0 && value < greatest<double>); };

/// Where the surfer jumps to, over all `nodes`, summing to 1.
template <class K>
RowVector<K> teleport_over(Engine& engine, const RowVector<K>& nodes, const std::optional<RowVector<K>>& given) {
  if (!given) return nodes * (1 / engine.run(nodes.sum()));
  const auto seeds = given->persist();
  refuse_any(engine, (seeds.col_keys() - nodes).filter_values([](double value) { return value > 0; }),
             [](auto&&, auto&& seed, auto&&) {
               return "the seed " + seed +
                      " is not a node of the graph\n  keys must match exactly, in case and spelling";
             });
  refuse_any(engine, seeds.filter_values(is_no_weight), [](auto&&, auto&& seed, auto&& weight) {
    return "the seed " + seed + " has the weight " + weight + "\n  give seeds finite weights above 0";
  });
  if (engine.run(seeds.norm(Norm::l0)) == 0 && engine.run(nodes.sum()) > 0)
    throw UsageError("PageRank needs a seed with a weight above 0");
  return seeds.normalize_rows(Norm::l1) + 0.0 * nodes;
}

}  // namespace detail

/// The PageRank of a graph whose edges run from row to column. A surfer picks an edge in proportion to its weight; from
/// a node without edges, they always jump. Throws `Error` for a negative or infinite weight, or an unknown seed.
template <class K>
PageRank<K> pagerank(Engine& engine, const Matrix<K, K>& graph, const PageRankOptions<K>& options = {}) {
  const double damping = options.damping;
  if (!(damping >= 0 && damping <= 1)) throw UsageError("the damping must be from 0 to 1");
  if (!(options.tolerance >= 0)) throw UsageError("the tolerance must not be negative");

  auto walk = engine.run(graph.materialize());
  detail::refuse_any(engine, walk.filter_values(detail::is_no_weight), [](auto&& from, auto&& to, auto&& weight) {
    return "the edge from " + from + " to " + to + " has the weight " + weight +
           ", and PageRank takes no negative or infinite one\n"
           "  ignore all weights with --binary";
  });
  const auto nodes = engine.run(walk.nodes().materialize());
  const auto teleport = engine.run(detail::teleport_over(engine, nodes, options.seeds).materialize());
  walk = engine.run(walk.normalize_rows(Norm::l1).materialize());  // frees the weights
  walk = walk.with_nodes(nodes).persist();

  PageRank<K> result{teleport};
  while (options.steps ? result.steps < *options.steps : !result.converged && result.steps < options.max_steps) {
    const auto moved = engine.run((result.scores * walk).materialize());
    const double jumping = std::max(0.0, 1 - damping * engine.run(moved.sum()));  // by choice, or from a dead end
    const auto next = engine.run((damping * moved + jumping * teleport).materialize());
    const double change = engine.run((next - result.scores).norm(Norm::l1));
    result = {next, result.steps + 1, change, change <= options.tolerance};
  }
  return result;
}

}  // namespace trivet
