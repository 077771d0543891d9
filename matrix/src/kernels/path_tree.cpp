#include "trivet/kernels/fixpoint.hpp"

namespace trivet::detail {

PathTree::PathTree(std::size_t nodes) : places_(nodes + 1, {0, 0, 0}) { places_[nodes] = {root(), root(), 0}; }

bool PathTree::hang(std::uint32_t node, std::uint32_t parent) {
  if (node == parent) return false;
  if (has(node)) {
    std::uint32_t next = places_[node].after;
    for (; places_[next].depth > places_[node].depth; next = places_[next].after) {
      if (next == parent) return false;
      places_[next].depth = 0;
    }
    places_[places_[node].before].after = next;
    places_[next].before = places_[node].before;
  }
  places_[node] = {parent, places_[parent].after, places_[parent].depth + 1};
  places_[places_[parent].after].before = node;
  places_[parent].after = node;
  return true;
}

}  // namespace trivet::detail
