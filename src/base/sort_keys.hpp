#pragma once

#include <bit>
#include <cstdint>
#include <ranges>

#include "trivet/base/buffer.hpp"
#include "trivet/base/texts.hpp"

namespace trivet::detail {

/// The positions of `keys` in byte order; equal keys go by their `ranks`, if given, and then keep their order.
[[nodiscard]] Buffer<std::uint32_t> sort_keys(const Texts& keys, const Texts* ranks = nullptr);

/// The first eight bytes of a text with slack behind it, padded with zeros. Texts sort as these do, or tie.
[[nodiscard]] inline std::uint64_t prefix_of(std::string_view text) {
  std::uint64_t word = 0;
  std::memcpy(&word, text.data(), sizeof word);
  return std::byteswap(text.size() >= sizeof word ? word : word & ((std::uint64_t{1} << 8 * text.size()) - 1));
}

/// As `a.compare(b)`, for keys with slack behind them; most are told apart without a call.
[[nodiscard]] inline int compare_keys(std::string_view a, std::string_view b) {
  const std::size_t common = std::min(a.size(), b.size());
  for (std::size_t at = 0; at < common; at += 8) {
    std::uint64_t x = 0;
    std::uint64_t y = 0;
    std::memcpy(&x, a.data() + at, 8);
    std::memcpy(&y, b.data() + at, 8);
    if (x == y) continue;
    if (at + static_cast<std::size_t>(std::countr_zero(x ^ y)) / 8 >= common) break;
    return std::byteswap(x) < std::byteswap(y) ? -1 : 1;
  }
  return a.size() == b.size() ? 0 : a.size() < b.size() ? -1 : 1;
}

/// How many of some sorted keys are smaller than `key`.
template <class Keys, class Key>
[[nodiscard]] std::size_t count_below(const Keys& keys, Key key) {
  const auto ids = std::views::iota(std::size_t{0}, keys.size());
  return static_cast<std::size_t>(std::ranges::partition_point(ids, [&](std::size_t id) { return keys[id] < key; }) -
                                  ids.begin());
}

/// The positions of `numbers` in ascending order; equal numbers keep their order.
[[nodiscard]] Buffer<std::uint32_t> sort_numbers(std::span<const std::uint64_t> numbers);

}  // namespace trivet::detail
