#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "trivet/base/buffer.hpp"
#include "trivet/base/cpu.hpp"

// The two ways in which a product puts the columns of one output row in order. Each has an AVX2 and a portable path.

namespace trivet::detail {

inline constexpr std::size_t longest_short_sort = 128;

/// Sorts at most `longest_short_sort` keys, in vector registers. It may overwrite the next seven.
void sort_short(std::uint32_t* keys, std::size_t count);

/// Sorts by the upper halves of the keys, stably. Returns whichever of the two equally long spans holds the result.
std::span<std::uint64_t> sort_long(std::span<std::uint64_t> keys, std::span<std::uint64_t> spare);

/// Not a character type, so that a store of one cannot alias anything else.
enum class Mark : std::uint8_t { clear = 0, set = 0xff };

/// A set of small numbers, with a byte for each. Setting a byte is one store that waits for nothing, which a bit is
/// not.
struct Marks {
  static constexpr int group_bits = 6;
  Buffer<Mark> items;
  Buffer<Mark> groups;  ///< one for every 64 items; optional, and worth it where few are set

  Marks() = default;
  explicit Marks(std::size_t width) : items(width + 64, Mark::clear), groups((width >> group_bits) + 64, Mark::clear) {}

  /// Writes the set items in order, clears them, and returns their number. All lie in [low, high].
  /// It may overwrite eight more places of `out`.
  std::size_t take(std::uint32_t low, std::uint32_t high, bool groups_are_set, std::uint32_t* out);
};

template <class V>
std::size_t take_sums_avx2(V* sums, std::span<const std::uint32_t> octets, V zero, std::uint32_t* ids, V* values);

/// Moves the sums that are not zero, with their positions, out of the given runs of eight, and returns their number.
/// It leaves zeros behind, and may overwrite eight more places of `ids` and `values`.
template <class V>
std::size_t take_sums(V* sums, std::span<const std::uint32_t> octets, const V& zero, std::uint32_t* ids, V* values) {
#if defined(__x86_64__)
  if constexpr (std::same_as<V, double> || std::same_as<V, std::int64_t>) {
    if (use_avx2()) return take_sums_avx2(sums, octets, zero, ids, values);
  }
#endif
  std::size_t count = 0;
  for (const std::uint32_t octet : octets) {
    for (std::uint32_t id = 8 * octet; id < 8 * octet + 8; ++id) {
      ids[count] = id;
      values[count] = std::exchange(sums[id], zero);
      count += values[count] == zero ? 0 : 1;
    }
  }
  return count;
}

}  // namespace trivet::detail
