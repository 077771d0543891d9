// The two algorithms that have no fast formula. Each takes time in proportion to the graph, and no recursion.

#include <numeric>

#include "trivet/algorithms/cohesion.hpp"
#include "trivet/algorithms/groups.hpp"

namespace trivet::detail {

// Tarjan's search. A node's place is its order of discovery while it is open, and the largest number once it is not.
Buffer<double> strong_roots(const Adjacency& graph) {
  struct Visit {
    std::uint32_t node, seen, lowest;
  };
  Buffer<double> roots(graph.rows());
  Buffer<std::uint32_t> places(graph.rows(), 0);
  Buffer<std::uint32_t> open(graph.rows());
  Buffer<Visit> path(graph.rows());
  std::uint32_t opened = 0;
  std::size_t depth = 0;
  const auto enter = [&](std::uint32_t node) {
    open[opened] = node;
    return Visit{node, 0, places[node] = ++opened};
  };
  const auto close = [&](std::uint32_t place) {
    const std::span members(&open[place - 1], open.data() + std::exchange(opened, place - 1));
    const double root = std::ranges::min(members) + 1;
    for (const std::uint32_t member : members) {
      roots[member] = root;
      places[member] = no_id;
    }
  };
  for (std::uint32_t first = 0; first < graph.rows(); ++first) {
    if (places[first] != 0) continue;
    for (Visit at = enter(first);;) {
      const std::span next = graph[at.node];
      for (; at.seen < next.size() && places[next[at.seen]] != 0; ++at.seen)
        at.lowest = std::min(at.lowest, places[next[at.seen]]);
      if (at.seen < next.size()) {
        path[depth++] = {at.node, at.seen + 1, at.lowest};
        at = enter(next[at.seen]);
        continue;
      }
      const std::uint32_t lowest = at.lowest;
      if (lowest == places[at.node]) close(lowest);
      if (depth == 0) break;
      at = path[--depth];
      at.lowest = std::min(at.lowest, lowest);  // which changes nothing if that was closed, since it came later
    }
  }
  return roots;
}

// For each k in turn, nodes of degree k are removed until there is none. A node is looked at once for each k up to its
// own, which is at most its degree.
Buffer<double> peel_cores(const Adjacency& simple) {
  Buffer<std::uint32_t> degrees(simple.rows());
  Buffer<std::uint32_t> left(simple.rows());
  Buffer<std::uint32_t> removed(simple.rows() + std::size_t{1});
  std::ranges::iota(left, 0U);
  for (const std::uint32_t node : left) degrees[node] = static_cast<std::uint32_t>(simple[node].size());
  std::size_t end = 0;
  for (std::uint32_t k = 0; end < simple.rows(); ++k) {
    std::size_t next = end;
    std::size_t kept = 0;
    for (const std::uint32_t node : left) {
      removed[end] = left[kept] = node;
      end += degrees[node] == k ? 1 : 0;
      kept += degrees[node] > k ? 1 : 0;
    }
    left.resize(kept);
    for (; next < end; ++next) {
      constexpr std::size_t ahead = 4;
      if (next + ahead < end) __builtin_prefetch(simple[removed[next + ahead]].data());
      for (const std::uint32_t neighbour : simple[removed[next]]) {
        const std::uint32_t degree = degrees[neighbour];
        degrees[neighbour] = degree - (degree > k ? 1 : 0);
        if (degree == k + 1) removed[end++] = neighbour;
      }
    }
  }
  return tabulate<double>(degrees.size(), [&](std::size_t node) { return degrees[node]; });
}

}  // namespace trivet::detail
