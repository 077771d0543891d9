#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

namespace trivet::detail {

/// Sorts `items` stably by `key(item)`, an unsigned integer, using `spare` (as long as `items`). Returns whichever of
/// the two then holds the result. Only digits in which keys differ cost a pass, and sorted input costs none.
template <class T, class KeyOf>
std::span<T> radix_sort(std::span<T> items, std::span<T> spare, const KeyOf key) {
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
  const int span = std::bit_width(differing) - std::countr_zero(differing);
  const int widest = std::min(widest_digit, std::bit_width(items.size()));
  const int passes = (span + widest - 1) / widest;
  const int bits = (span + passes - 1) / passes;
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;

  // Each pass counts the digits of the next while it moves the items.
  std::array<std::array<std::size_t, std::size_t{1} << widest_digit>, 2> tables;
  std::size_t* const starts = tables[0].data();
  std::size_t* const counts = tables[1].data();
  std::fill_n(counts, mask + 1, 0);
  int shift = std::countr_zero(differing);
  for (const T& item : items) ++counts[(key(item) >> shift) & mask];
  while (differing != 0) {
    std::exclusive_scan(counts, counts + mask + 1, starts, std::size_t{0});
    std::fill_n(counts, mask + 1, 0);
    differing &= ~(mask << shift);
    const int next_shift = std::countr_zero(differing) % 64;
    T* const out = spare.data();
    for (const T item : items) {
      const std::uint64_t digits = key(item);
      out[starts[(digits >> shift) & mask]++] = item;
      if (differing != 0) ++counts[(digits >> next_shift) & mask];
    }
    shift = next_shift;
    std::swap(items, spare);
  }
  return items;
}

}  // namespace trivet::detail
