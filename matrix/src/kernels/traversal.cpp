// Levels come from a breadth-first search with a byte for each node, which keeps the marks in the L2 cache. In a step
// that follows most edges, each thread marks neighbours in an array of its own, with no test and no shared cache line.
//
// Roots come from a lock-free union-find: one edge of each node is linked first, after which most edges join nodes that
// already point at one root, and cost one load.

#include "trivet/kernels/traversal.hpp"

namespace trivet::detail {
namespace {

class Forest {
 public:
  explicit Forest(std::size_t size)
      : parents_(tabulate<std::uint32_t>(size, [](std::size_t node) { return static_cast<std::uint32_t>(node); })) {}

  [[nodiscard]] std::uint32_t parent(std::uint32_t node) { return at(node).load(std::memory_order_relaxed); }

  /// It halves the path that it walks.
  std::uint32_t root(std::uint32_t node) {
    for (;;) {
      const std::uint32_t above = parent(node);
      const std::uint32_t further = parent(above);
      if (above == further) return above;
      at(node).store(further, std::memory_order_relaxed);
      node = further;
    }
  }

  /// Returns the root of both.
  std::uint32_t join(std::uint32_t a, std::uint32_t b) {
    for (;;) {
      a = root(a);
      b = root(b);
      if (a > b) std::swap(a, b);
      if (std::uint32_t expected = b; a == b || at(b).compare_exchange_weak(expected, a)) return a;
    }
  }

  void flatten(std::uint32_t node) { at(node).store(root(node), std::memory_order_relaxed); }

 private:
  std::atomic_ref<std::uint32_t> at(std::uint32_t node) { return std::atomic_ref(parents_[node]); }

  Buffer<std::uint32_t> parents_;
};

/// One step of a search, at the cost of its edges and of all nodes for each thread. It appends the new nodes in order.
void expand_all_at_once(const Tile& graph, Expander& expander, std::span<const std::uint32_t> frontier,
                        Buffer<bool>& seen, Buffer<std::uint32_t>& next) {
  std::vector<Buffer<bool>> reached(worker_count());
  expander.share(frontier, next, [&](std::span<const std::uint32_t> nodes, Buffer<std::uint32_t>&) {
    Buffer<bool>& own = reached[worker_index()];
    if (own.empty()) own = Buffer<bool>(seen.size(), false);
    bool* const marks = own.data();
    const std::uint64_t* const offsets = graph.offsets.data();
    const std::uint32_t* const ids = graph.ids.data();
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      __builtin_prefetch(ids + offsets[nodes[std::min(i + 8, nodes.size() - 1)]]);
#pragma GCC unroll 4
      for (std::size_t at = offsets[nodes[i]], end = offsets[nodes[i] + 1]; at < end; ++at) marks[ids[at]] = true;
    }
  });
  std::erase_if(reached, [](const Buffer<bool>& marks) { return marks.empty(); });
  std::vector<Buffer<std::uint32_t>> found(divide_up(seen.size(), light_grain));
  parallel_ranges(seen.size(), [&](std::size_t begin, std::size_t end) {
    bool* const marks = reached[0].data();
    for (const Buffer<bool>& other : std::span(reached).subspan(1))
      std::transform(marks + begin, marks + end, other.data() + begin, marks + begin, std::bit_or<>());
    Buffer<std::uint32_t> nodes(end - begin);
    std::uint32_t* out = nodes.data();
    bool* const known = seen.data();
    for (auto node = static_cast<std::uint32_t>(begin); node < end; ++node) {
      *out = node;
      out += static_cast<int>(marks[node]) > static_cast<int>(known[node]) ? 1 : 0;
      known[node] |= marks[node];
    }
    nodes.resize(static_cast<std::size_t>(out - nodes.data()));
    found[begin / light_grain] = std::move(nodes);
  });
  for (const Buffer<std::uint32_t>& nodes : found) next.append(nodes.data(), nodes.size());
}

}  // namespace

void Expander::share(std::span<const std::uint32_t> frontier, Buffer<std::uint32_t>& next,
                     FunctionRef<void(std::span<const std::uint32_t>, Buffer<std::uint32_t>&)> run) {
  std::vector<std::size_t> cuts = {0};
  for (std::size_t i = 0, edges = 0; i < frontier.size(); ++i) {
    edges += offsets_[frontier[i] + 1] - offsets_[frontier[i]];
    if (edges < task_edges && i + 1 < frontier.size()) continue;
    cuts.push_back(i + 1);
    edges = 0;
  }
  found_.resize(worker_count());
  parallel_for(cuts.size() - 1, [&](std::size_t i) {
    run(frontier.subspan(cuts[i], cuts[i + 1] - cuts[i]), found_[worker_index()].nodes);
  });
  for (auto& [nodes] : found_) {
    next.append(nodes.data(), nodes.size());
    nodes.clear();
  }
}

Levels levels_from(const Tile& graph, Buffer<std::uint32_t> sources) {
  Levels levels{Buffer<std::uint32_t>(graph.row_count(), no_id)};
  Buffer<bool> seen(graph.row_count(), false);
  for (const std::uint32_t source : sources) seen[source] = true;
  Expander expander(graph);
  Buffer<std::uint32_t> others;
  const auto visit = [&levels, marks = seen.data(), offsets = graph.offsets.data(), ids = graph.ids.data()](
                         auto shared, std::uint32_t node, Buffer<std::uint32_t>& found) {
    levels.of_node[node] = levels.count;
    for (const std::uint32_t neighbour : std::span(ids + offsets[node], ids + offsets[node + 1])) {
      const Place<shared, bool> mark(marks[neighbour]);
      if (!mark.load() && !mark.exchange(true)) found.push_back(neighbour);
    }
  };
  for (auto *frontier = &sources, *next = &others; !frontier->empty(); std::swap(frontier, next), ++levels.count) {
    next->clear();
    const std::size_t edges = expander.edges_of(*frontier);
    if (edges <= seen.size() * std::max<std::size_t>(worker_count() / 8, 1) / 2) {
      expander.expand<true>(*frontier, edges, *next, visit);
      continue;
    }
    for (const std::uint32_t node : *frontier) levels.of_node[node] = levels.count;
    expand_all_at_once(graph, expander, *frontier, seen, *next);
  }
  return levels;
}

Buffer<std::uint32_t> weak_roots(const Tile& graph) {
  Forest forest(graph.row_count());
  const auto for_each_node = [&](const auto& visit) {
    parallel_ranges(graph.row_count(), [&](std::size_t begin, std::size_t end) {
      for (auto node = static_cast<std::uint32_t>(begin); node < end; ++node) visit(node);
    });
  };
  const std::uint64_t* const offsets = graph.offsets.data();
  const std::uint32_t* const ids = graph.ids.data();
  for_each_node([&](std::uint32_t node) {
    if (offsets[node] < offsets[node + 1]) forest.join(node, ids[offsets[node]]);
  });
  for_each_node([&](std::uint32_t node) { forest.flatten(node); });
  parallel_rows(graph.offsets, [&](std::size_t begin, std::size_t end) {
    for (auto node = static_cast<std::uint32_t>(begin); node < end; ++node) {
      std::uint32_t root = forest.parent(node);
      for (std::size_t at = offsets[node] + 1, last = offsets[node + 1]; at < last; ++at) {
        if (forest.parent(ids[at]) != root) root = forest.join(root, ids[at]);
      }
    }
  });
  return tabulate<std::uint32_t>(graph.row_count(),
                                 [&](std::size_t node) { return forest.root(static_cast<std::uint32_t>(node)); });
}

}  // namespace trivet::detail
