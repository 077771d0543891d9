#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "trivet/kernels/tile.hpp"

// Traversals that look at no value. A graph here is a whole tile that is not dense, with one dictionary for both axes.

namespace trivet::detail {

/// A place that other threads may touch, if `Shared`, behind the few operations of `std::atomic_ref` that we need.
template <bool Shared, class T>
class Place {
 public:
  explicit Place(T& value) : value_(value) {}

  [[nodiscard]] decltype(auto) load() const {
    if constexpr (Shared) {
      return std::atomic_ref(value_).load(std::memory_order_acquire);
    } else {
      return std::as_const(value_);
    }
  }
  [[nodiscard]] T exchange(T other) const {
    if constexpr (Shared) {
      return std::atomic_ref(value_).exchange(other);
    } else {
      return std::exchange(value_, other);
    }
  }
  /// False if another thread has changed it since it was `seen`.
  [[nodiscard]] bool replace(const T& seen, T other) const {
    if constexpr (Shared) {
      T expected = seen;
      return std::atomic_ref(value_).compare_exchange_weak(expected, other);
    } else {
      value_ = std::move(other);
      return true;
    }
  }

 private:
  T& value_;
};

/// One step of a traversal, at the cost of its frontier: a small one runs on the calling thread, without atomics.
class Expander {
 public:
  explicit Expander(const Tile& graph) : offsets_(graph.offsets.data()), ids_(graph.ids.data()) {}

  [[nodiscard]] std::size_t edges_of(std::span<const std::uint32_t> frontier) const {
    std::size_t edges = 0;
    for (const std::uint32_t node : frontier) edges += offsets_[node + 1] - offsets_[node];
    return edges;
  }

  /// Calls `visit(shared, node, found)` for each node, and leaves what that appends at the end of `next`, in any order.
  /// `shared` is a `std::bool_constant`, true where other threads visit too. `edges` are those of the frontier.
  template <bool Threads, class Visit>
  void expand(std::span<const std::uint32_t> frontier, std::size_t edges, Buffer<std::uint32_t>& next,
              const Visit& visit) {
    const auto run = [&](auto shared, std::span<const std::uint32_t> nodes, Buffer<std::uint32_t>& found) {
      constexpr std::size_t ahead = 8;
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        if (i + ahead < nodes.size()) __builtin_prefetch(ids_ + offsets_[nodes[i + ahead]]);
        visit(shared, nodes[i], found);
      }
    };
    if constexpr (Threads) {
      if (edges >= 4 * task_edges && frontier.size() > 1 && worker_count() > 1) {
        share(frontier, next, [&](auto nodes, Buffer<std::uint32_t>& found) { run(std::true_type{}, nodes, found); });
        return;
      }
    }
    run(std::false_type{}, frontier, next);
  }

  /// The same for runs of the nodes, always on all threads.
  void share(std::span<const std::uint32_t> frontier, Buffer<std::uint32_t>& next,
             FunctionRef<void(std::span<const std::uint32_t>, Buffer<std::uint32_t>&)> run);

 private:
  static constexpr std::size_t task_edges = std::size_t{1} << 13;

  struct alignas(64) Found {
    Buffer<std::uint32_t> nodes;
  };
  const std::uint64_t* offsets_;
  const std::uint32_t* ids_;
  std::vector<Found> found_;  ///< by worker
};

struct Levels {
  Buffer<std::uint32_t> of_node;  ///< the hops from the nearest source, or `no_id`
  std::uint32_t count = 0;
};
[[nodiscard]] Levels levels_from(const Tile& graph, Buffer<std::uint32_t> sources);

/// For each node, the smallest one that it is joined to by edges in either direction.
[[nodiscard]] Buffer<std::uint32_t> weak_roots(const Tile& graph);

}  // namespace trivet::detail
