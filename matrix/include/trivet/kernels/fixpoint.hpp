#pragma once

// The fixpoint of `x = start + x * graph`, where plus picks the better of two values. It is the best over all paths, so
// the order in which edges are relaxed changes only the time. The values decide the method:
//   every edge is the semiring's one, and counts both ways   the sets of a union-find
//   equal edges, and equal start values                      breadth-first levels
//   no edge makes a value better                             the best few of the waiting nodes, again and again
//   otherwise                                                Bellman-Ford, with Tarjan's subtree disassembly

#include <deque>
#include <queue>

#include "trivet/kernels/combine.hpp"
#include "trivet/kernels/traversal.hpp"

namespace trivet::detail {

/// Thrown for a cycle that makes values better for ever. The key, of a node on it, is encoded.
struct EndlessCycle {
  std::string key;
};

template <Semiring S>
bool is_better(const typename S::Value& a, const typename S::Value& b) {
  return !(S::plus(b, a) == b);
}

/// Each step relaxes about the best eighth of the waiting nodes, by a sampled threshold, and so needs no heap; after a
/// step that improved little, it takes more. A node may be taken too early, and again later. A graph on which that
/// costs too much is finished by Dijkstra's method.
template <Semiring S>
class BestFirst {
  using V = typename S::Value;
  static constexpr bool on_threads = std::is_arithmetic_v<V> && sizeof(V) <= 8;

 public:
  BestFirst(const Tile& graph, V* values) : graph_(graph), values_(values), waits_(graph.row_count(), false) {}

  void run(Buffer<std::uint32_t> waiting) {
    constexpr std::size_t most_passes = 8;
    for (const std::uint32_t node : waiting) waits_[node] = true;
    Expander expander(graph_);
    Buffer<std::uint32_t> batch;
    const auto visit = [this](auto shared, std::uint32_t node, Buffer<std::uint32_t>& found) {
      static_cast<void>(Place<shared, bool>(waits_[node]).exchange(false));
      relax<shared>(node, [&](std::uint32_t improved) {
        if (!Place<shared, bool>(waits_[improved]).exchange(true)) found.push_back(improved);
      });
    };
    for (std::size_t spent = 0, eighths = 1; !waiting.empty();) {
      if (spent > most_passes * (graph_.entries() + graph_.row_count())) return finish_by_heap(waiting);
      spent += 1 + waiting.size() / 8;
      take_best(waiting, batch, eighths);
      const std::size_t edges = expander.edges_of(batch);
      const std::size_t left = waiting.size();
      expander.expand<on_threads>(batch, edges, waiting, visit);
      spent += edges;
      eighths = 8 * (waiting.size() - left) < batch.size() ? std::min<std::size_t>(4 * eighths, 8) : 1;
    }
  }

 private:
  template <bool Shared, class Improved>
  void relax(std::uint32_t node, const Improved& improved) {
    const V from = Place<Shared, V>(values_[node]).load();
    const EntryValues<V> lengths(graph_, 0);
    const std::uint32_t* const ids = graph_.ids.data();
    V* const values = values_;
    for (std::size_t at = graph_.offsets[node], end = graph_.offsets[node + 1]; at < end; ++at) {
      const V offer = S::times(from, lengths[at]);
      const Place<Shared, V> target(values[ids[at]]);
      for (;;) {
        const V& known = target.load();
        if (!is_better<S>(offer, known)) break;
        if (!target.replace(known, S::plus(known, offer))) continue;
        improved(ids[at]);
        break;
      }
    }
  }

  void take_best(Buffer<std::uint32_t>& waiting, Buffer<std::uint32_t>& batch, std::size_t eighths) const {
    std::array<std::uint32_t, 32> sample;
    batch.resize(waiting.size());
    if (waiting.size() <= sample.size() || eighths == 8) {
      for (std::size_t i = 0; i < waiting.size(); ++i) batch[i] = waiting[i];
      waiting.clear();
      return;
    }
    for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = waiting[i * waiting.size() / sample.size()];
    std::uint32_t* const last = sample.data() + sample.size() * eighths / 8;
    std::nth_element(sample.data(), last, sample.data() + sample.size(),
                     [&](std::uint32_t a, std::uint32_t b) { return is_better<S>(values_[a], values_[b]); });
    const V threshold = values_[*last];
    std::size_t taken = 0;
    std::size_t left = 0;
    for (const std::uint32_t node : waiting) {
      const std::size_t stays = is_better<S>(threshold, values_[node]) ? 1 : 0;
      waiting[left] = batch[taken] = node;
      left += stays;
      taken += 1 - stays;
    }
    batch.resize(taken);
    waiting.resize(left);
  }

  void finish_by_heap(std::span<const std::uint32_t> waiting) {
    using Offer = std::pair<V, std::uint32_t>;
    const auto is_worse = [](const Offer& a, const Offer& b) { return is_better<S>(b.first, a.first); };
    std::priority_queue<Offer, std::vector<Offer>, decltype(is_worse)> heap(is_worse);
    const auto push = [&](std::uint32_t node) { heap.emplace(values_[node], node); };
    std::ranges::for_each(waiting, push);
    while (!heap.empty()) {
      const std::uint32_t node = heap.top().second;
      const bool is_current = heap.top().first == values_[node];
      heap.pop();
      if (is_current) relax<false>(node, push);
    }
  }

  const Tile& graph_;
  V* values_;
  Buffer<bool> waits_;
};

/// The tree of the best paths found so far, as a list in preorder. The last node is a root above all sources.
class PathTree {
 public:
  explicit PathTree(std::size_t nodes);

  [[nodiscard]] std::uint32_t root() const { return static_cast<std::uint32_t>(places_.size() - 1); }
  [[nodiscard]] bool has(std::uint32_t node) const { return places_[node].depth > 0; }
  /// Hangs `node` below `parent`, and takes out all that was below it. False if `parent` is among those.
  [[nodiscard]] bool hang(std::uint32_t node, std::uint32_t parent);

 private:
  struct Links {
    std::uint32_t before, after, depth;
  };
  Buffer<Links> places_;
};

/// Nodes below an improved one are out of date, so they wait until the improvement reaches them. An improvement that
/// comes from below closes a cycle.
template <Semiring S, class V = typename S::Value>
void relax_in_turns(const Tile& graph, V* values, std::span<const std::uint32_t> sources) {
  PathTree tree(graph.row_count());
  Buffer<bool> waits(graph.row_count(), false);
  std::deque<std::uint32_t> queue;
  const auto reach = [&](std::uint32_t node, std::uint32_t from) {
    if (!tree.hang(node, from)) throw EndlessCycle{graph.rows->key(node)};
    if (!std::exchange(waits[node], true)) queue.push_back(node);
  };
  for (const std::uint32_t source : sources) reach(source, tree.root());
  const EntryValues<V> lengths(graph, 0);
  for (std::size_t turns = 0; !queue.empty(); queue.pop_front()) {
    if (++turns % light_grain == 0) check_interrupt();
    const std::uint32_t node = queue.front();
    waits[node] = false;
    if (!tree.has(node)) continue;
    for (std::size_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
      const std::uint32_t next = graph.ids[at];
      const V offer = S::times(values[node], lengths[at]);
      // Rounding can swallow an improvement on its way down, and a node that was taken out must still come back.
      if (!is_better<S>(offer, values[next]) && (tree.has(next) || is_zero<S>(offer) || !(offer == values[next])))
        continue;
      values[next] = S::plus(values[next], offer);
      reach(next, node);
    }
  }
}

template <Semiring S, class V = typename S::Value>
Values best_of_each_set(const Tile& graph, const V* start) {
  const Buffer<std::uint32_t> roots = weak_roots(graph);
  Buffer<V> best = tabulate<V>(roots.size(), [&](std::size_t node) { return start[roots[node]]; });
  const Buffer<std::uint32_t> better =
      ids_where(roots.size(), [&](std::size_t node) { return is_better<S>(start[node], best[node]); });
  for (const std::uint32_t node : better) best[roots[node]] = S::plus(best[roots[node]], start[node]);
  parallel_ranges(better.empty() ? 0 : roots.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t node = begin; node < end; ++node) {
      if (roots[node] != node) best[node] = best[roots[node]];
    }
  });
  return erase(std::move(best));
}

template <Semiring S, class V = typename S::Value>
Values values_by_level(const Tile& graph, Buffer<std::uint32_t> sources, const V& start) {
  const Levels levels = levels_from(graph, std::move(sources));
  Buffer<V> of_level(levels.count);
  V value = start;
  for (std::uint32_t level = 0; level < levels.count; of_level[level++] = value) {
    if (level > 0 && !is_zero<S>(value)) value = S::times(value, *graph.values.as<V>());
  }
  return erase(tabulate<V>(graph.row_count(), [&](std::size_t node) -> V {
    return levels.of_node[node] == no_id ? S::zero() : of_level[levels.of_node[node]];
  }));
}

/// `row` and `tile` are whole. The result is a dense row over the keys of both.
template <Semiring S>
Tile fixpoint(const Tile& row, const Tile& tile, Edges edges) {
  using V = typename S::Value;
  const DictionaryPtr nodes = unite(unite(tile.rows, tile.cols), row.cols);
  Tile graph = with_own_values(rekey(compressed<V>(tile, S::zero()), nodes, nodes));
  const auto start = [&] { return dense<V>(row, row.rows, nodes, S::zero()).values; };
  const auto over_nodes = [&](Values values) { return dense_tile(row.rows, nodes, std::move(values)); };
  if constexpr (!regroups<S> && std::is_signed_v<V>) {
    const auto is_negative = [](V value) { return value < 0; };
    if (count_values<V>(graph.values, is_negative) + count_values<V>(row.values, is_negative) > 0)
      throw Error("under this semiring a fixpoint takes no negative value\n  drop such entries, or take magnitudes");
  }
  if (edges == Edges::both_ways) {
    if (graph.spread == Spread::one && *graph.values.as<V>() == S::one())
      return over_nodes(best_of_each_set<S>(graph, start().template as<V>()));
    graph = with_own_values(concatenate(merge<S>(graph, transpose(graph), Repeats::plus, false)));
  }

  const Tile given = with_entry_values(rekey(compressed<V>(row, S::zero()), row.rows, nodes));
  const V* const firsts = given.values.as<V>();
  Buffer<std::uint32_t> sources;
  sources.append(given.ids.data(), given.entries());
  if (sources.empty()) return over_nodes(start());
  const bool improves = count_values<V>(graph.values, [](const V& edge) { return is_better<S>(edge, S::one()); }) > 0;
  if (!improves && graph.spread == Spread::one &&
      std::all_of(firsts, firsts + sources.size(), [&](const V& value) { return value == *firsts; }))
    return over_nodes(values_by_level<S>(graph, std::move(sources), *firsts));

  Buffer<V> values = tabulate<V>(nodes->size(), [](std::size_t) { return S::zero(); });
  for (std::size_t i = 0; i < sources.size(); ++i) values[sources[i]] = firsts[i];
  improves ? relax_in_turns<S>(graph, values.data(), sources)
           : BestFirst<S>(graph, values.data()).run(std::move(sources));
  return over_nodes(erase(std::move(values)));
}

/// The entries of a dense tile that differ from those of an earlier one with the same keys.
template <Monoid S>
Tile changes(const Tile& now, const Tile& before) {
  using V = typename S::Value;
  const auto if_new = [x = now.values.as<V>(), y = before.values.as<V>()](std::size_t i) -> V {
    return x[i] == y[i] ? S::zero() : x[i];
  };
  return compressed<V>(dense_tile(now.rows, now.cols, erase(tabulate<V>(now.size(), if_new))), S::zero());
}

}  // namespace trivet::detail
