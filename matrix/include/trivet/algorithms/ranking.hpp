#pragma once

// Rankings of the nodes of a graph whose edges run from row to column. Each has a score for every node. The iterations
// throw `Error` for a negative or infinite weight.

#include <cmath>

#include "trivet/algorithms/checks.hpp"
#include "trivet/algorithms/iteration.hpp"

namespace trivet {

template <class K>
struct Ranking : Convergence {
  RowVector<K> scores;
};

template <class K>
struct PageRankOptions {
  /// The chance of following an edge, from 0 to 1.
  double damping = 0.85;
  /// Where the surfer jumps to, in proportion to these weights. Default: any node.
  std::optional<RowVector<K>> seeds = {};
  /// Scores to start from, such as those of an earlier version of the graph. Keys that are no nodes are ignored.
  std::optional<RowVector<K>> start = {};
  // As in `Stopping`.
  double tolerance = Stopping().tolerance;
  std::optional<std::size_t> max_steps = {};
  std::optional<std::size_t> steps = {};
};

namespace detail {

/// A graph made ready for many products with vectors over its nodes.
template <class K>
struct Walk {
  RowVector<K> nodes;
  Matrix<K, K> edges;
  double size;

  Walk(Engine& engine, const Matrix<K, K>& stored)
      : nodes(engine.run(stored.nodes().materialize())),
        edges(stored.with_nodes(nodes).persist()),
        size(engine.run(nodes.sum()) + static_cast<double>(engine.run(stored.count()))) {}
};

/// `given` over all `nodes`, summing to 1. `what` is what one of its keys is.
template <class K>
RowVector<K> shares_of(Engine& engine, const RowVector<K>& nodes, const RowVector<K>& given, const std::string& what) {
  const auto weights = nodes.zip_cols(given, [](double, double weight) { return weight; }).persist();
  refuse_any(engine, weights.filter_values(is_no_weight), [&](auto&&, auto&& key, auto&& weight) {
    return "the " + what + " " + key + " has the weight " + weight + "\n  give finite weights above 0";
  });
  if (engine.run(weights.norm(Norm::l0)) == 0 && engine.run(nodes.sum()) > 0)
    throw Error("PageRank needs a " + what + " with a weight above 0\n  check that the keys are those of the graph");
  return engine.run((weights.normalize_rows(Norm::l1) + 0.0 * nodes).materialize());
}

/// Where the surfer jumps to.
template <class K>
RowVector<K> teleport_over(Engine& engine, const RowVector<K>& nodes, const std::optional<RowVector<K>>& given) {
  if (!given) return engine.run((nodes / nodes.sum()).materialize());
  const auto seeds = given->persist();
  refuse_any(engine, seeds.col_keys().remove_cols(nodes), [](auto&&, auto&& seed, auto&&) {
    return "the seed " + seed + " is not a node of the graph\n  keys must match exactly, in case and spelling";
  });
  return shares_of(engine, nodes, seeds, "seed");
}

/// Moves `scores` on to `next`, and returns the change.
template <class K>
double advance(Engine& engine, RowVector<K>& scores, const RowVector<K>& next) {
  const RowVector<K> last = std::exchange(scores, engine.run(next.materialize()));
  return engine.run((scores - last).norm(Norm::l1));
}

/// Heavy edges can drown the part of a graph with the largest eigenvalue, so that the scores stand still before it
/// shows. Gives how far `value`, the estimate after `last`, is from settled and from its upper bound; or 0.
template <class K>
double doubt_of_eigenvalue(Engine& engine, const Matrix<K, K>& edges, const RowVector<K>& scores, double value,
                           double last) {
  constexpr double far_apart = 1e3;
  constexpr double close = 1e-6;
  constexpr double least_exact = 1e-290;
  const double lightest = 1 / engine.run(edges.map_values([](double weight) { return 1 / weight; }).norm(Norm::max));
  if (engine.run(edges.norm(Norm::max)) < far_apart * lightest) return 0;
  const auto growth = [](double next, double now) { return now > least_exact ? next / now : 0.0; };
  const double bound = engine.run((scores * edges).zip_cols(scores, growth).norm(Norm::max));
  if (bound < lightest / 2) return 0;  // there is no cycle, or the eigenvalue would be at least the lightest weight
  const double doubt = std::min(1.0, std::max(std::abs(value - last), bound - value) / value);
  return doubt > close ? doubt : 0;
}

/// For positive `x`, no eigenvalue exceeds the largest ratio of `x * edges` to `x`. Power steps tighten that bound.
template <class K>
double converging_factor(Engine& engine, const Walk<K>& walk) {
  constexpr double usual = 0.1;
  constexpr double margin = 0.5;
  constexpr int most_steps = 20;
  double bound = greatest<double>;
  RowVector<K> x = walk.nodes;
  constexpr int patience = 3;
  for (int step = 0, stalls = 0; step < most_steps && stalls < patience; ++step) {
    const auto moved = engine.run((x * walk.edges).materialize());
    const double last = bound;
    bound = std::min(bound, engine.run(moved.zip_cols(x, std::divides<>()).norm(Norm::max)));
    if (bound * usual <= margin) return usual;
    stalls = bound > 0.9 * last ? stalls + 1 : 0;
    x = engine.run((x.normalize(Norm::max) + moved.normalize(Norm::max)).materialize());
  }
  return round_to_digits(margin / bound, 1);
}

}  // namespace detail

/// PageRank, summing to 1. A surfer picks an edge in proportion to its weight; from a node without edges, they always
/// jump. Throws `Error` for an unknown seed.
template <class K>
Ranking<K> pagerank(Engine& engine, const Matrix<K, K>& graph, const PageRankOptions<K>& options = {}) {
  const double damping = options.damping;
  if (!(damping >= 0 && damping <= 1)) throw UsageError("the damping must be from 0 to 1");
  auto chances = detail::with_weights_checked(engine, graph, "PageRank");
  chances = engine.run(chances.normalize_rows(Norm::l1).materialize());  // frees the weights
  const detail::Walk<K> walk(engine, std::exchange(chances, graph));
  const auto teleport = detail::teleport_over(engine, walk.nodes, options.seeds);
  auto scores = options.start ? detail::shares_of(engine, walk.nodes, *options.start, "starting node") : teleport;

  const Convergence end = iterate(engine, {options.tolerance, options.max_steps, options.steps}, walk.size, [&] {
    const auto moved = engine.run((scores * walk.edges).materialize());
    const double jumping = std::max(0.0, 1 - damping * engine.run(moved.sum()));  // by choice, or from a dead end
    return detail::advance(engine, scores, damping * moved + jumping * teleport);
  });
  return {end, scores};
}

template <class K>
struct Hits : Convergence {
  RowVector<K> hubs, authorities;
};

/// Kleinberg's hubs and authorities, from equal hubs. Each sums to 1; without any edge, all nodes are equal.
template <class K>
Hits<K> hits(Engine& engine, const Matrix<K, K>& graph, const Stopping& stopping = {}) {
  const detail::Walk<K> walk(engine, detail::with_weights_checked(engine, graph, "HITS"));
  auto hubs = engine.run(walk.nodes.normalize(Norm::l1).materialize());
  auto authorities = hubs;
  const bool has_edges = engine.run(walk.edges.count()) > 0;
  const Convergence end = iterate(engine, stopping, 2 * walk.size, [&] {
    const auto to_sum_one = [&](const RowVector<K>& formula) {
      const auto scores = engine.run(formula.materialize());
      return scores / scores.sum();
    };
    if (!has_edges) return 0.0;
    const double change = detail::advance(engine, authorities, to_sum_one(hubs * walk.edges));
    return std::max(change, detail::advance(engine, hubs, to_sum_one(authorities * walk.edges.transpose())));
  });
  return {end, hubs, authorities};
}

template <class K>
struct Katz : Ranking<K> {
  double factor;
};

/// Katz centrality, `x = factor * x * graph + 1`, scaled to length 1. It converges only for a factor below 1 over the
/// largest eigenvalue. The default is 0.1, or about 0.5 over a bound on that eigenvalue where that is less.
template <class K>
Katz<K> katz(Engine& engine, const Matrix<K, K>& graph, std::optional<double> factor = {},
             const Stopping& stopping = {}) {
  if (factor && detail::is_no_weight(*factor)) throw UsageError("the factor must be a finite number from 0");
  const detail::Walk<K> walk(engine, detail::with_weights_checked(engine, graph, "Katz centrality"));
  if (!factor) factor = detail::converging_factor(engine, walk);
  auto scores = walk.nodes;
  const Convergence end = iterate(engine, stopping, walk.size, [&] {
    constexpr double diverged = 1e100;
    const auto next = engine.run((*factor * (scores * walk.edges) + walk.nodes).materialize());
    const double length = engine.run(next.norm(Norm::l2));
    return length < diverged ? detail::advance(engine, scores, next) / std::max(length, 1.0) : HUGE_VAL;
  });
  return {{end, engine.run(scores.normalize(Norm::l2).materialize())}, *factor};
}

/// Eigenvector centrality by incoming edges, of length 1: the limit of `x += x * graph` from equal scores.
template <class K>
Ranking<K> eigenvector_centrality(Engine& engine, const Matrix<K, K>& graph, const Stopping& stopping = {}) {
  const detail::Walk<K> walk(engine, detail::with_weights_checked(engine, graph, "eigenvector centrality"));
  auto scores = engine.run(walk.nodes.normalize(Norm::l2).materialize());
  double value = 0;
  const Convergence end = iterate(engine, stopping, walk.size, [&] {
    const auto moved = engine.run((scores * walk.edges).materialize());
    // Any share of the old scores stops oscillation, and gives the same limit. One that follows the eigenvalue does so
    // at every scale of weights. Counted steps are those of the definition.
    const double last = std::exchange(value, stopping.steps ? 4 : engine.run(moved.norm(Norm::l2)));
    const double kept = value / 4;
    if (kept == 0) return 0.0;
    const auto next = engine.run((moved + kept * scores).materialize());
    const double change = detail::advance(engine, scores, next / next.norm(Norm::l2));
    if (stopping.steps || change > stopping.tolerance) return change;
    return std::max(change, detail::doubt_of_eigenvalue(engine, walk.edges, scores, value, last));
  });
  return {end, scores};
}

template <class K>
struct Degrees {
  RowVector<K> out, in;
};

/// The sums of the weights of each node's edges, as formulas.
template <class K>
[[nodiscard]] Degrees<K> degrees(const Matrix<K, K>& graph) {
  const RowVector<K> out = graph.row_sums().transpose();
  const RowVector<K> in = graph.col_sums();
  return {out.with_cols(in), in.with_cols(out)};
}

}  // namespace trivet
