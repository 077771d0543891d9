#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

namespace trivet::detail {

/// Sorts `items` stably by `key(item)`, an unsigned integer, using `spare` (as long as `items`). Returns whichever of
/// the two then holds the result. Only digits in which keys differ cost a pass, and sorted input costs none.
template <class T, class KeyOf>
std::span<T> radix_sort(std::span<T> items, std::span<T> spare, const KeyOf& key) {
  constexpr int widest_digit = 11;  // counters and write positions stay in the L1 cache
  constexpr std::size_t few = 48;   // below this, clearing the counters costs more than comparing
  if (items.size() <= few) {
    for (std::size_t i = 1; i < items.size(); ++i) {
      for (std::size_t j = i; j > 0 && key(items[j]) < key(items[j - 1]); --j) std::swap(items[j], items[j - 1]);
    }
    return items;
  }
  if (std::is_sorted(items.begin(), items.end(), [&](const T& a, const T& b) { return key(a) < key(b); })) return items;

  std::uint64_t differing = 0;
  const std::uint64_t first = key(items[0]);
  for (const T& item : items) differing |= key(item) ^ first;
  const int span = static_cast<int>(std::bit_width(differing)) - std::countr_zero(differing);
  const int widest = std::min(widest_digit, static_cast<int>(std::bit_width(items.size())));
  const int passes = (span + widest - 1) / widest;
  const int bits = (span + passes - 1) / passes;
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;

  std::array<std::size_t, std::size_t{1} << widest_digit> starts;
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(mask << shift);
    std::fill_n(starts.begin(), mask + 1, 0);
    for (const T& item : items) ++starts[(key(item) >> shift) & mask];
    for (std::size_t digit = 0, total = 0; digit <= mask; ++digit) total += std::exchange(starts[digit], total);
    for (const T& item : items) spare[starts[(key(item) >> shift) & mask]++] = item;
    std::swap(items, spare);
  }
  return items;
}

}  // namespace trivet::detail
