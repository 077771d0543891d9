#pragma once

#include <cstdint>

#include "trivet/base/buffer.hpp"
#include "trivet/base/texts.hpp"

namespace trivet::detail {

/// The positions of `keys` in byte order; equal keys go by their `ranks`, if given, and then keep their order.
[[nodiscard]] Buffer<std::uint32_t> sort_keys(const Texts& keys, const Texts* ranks = nullptr);

/// The first eight bytes of a text with slack behind it, padded with zeros. Texts sort as these do, or tie.
[[nodiscard]] inline std::uint64_t prefix_of(std::string_view text) {
  std::uint64_t word = 0;
  std::memcpy(&word, text.data(), sizeof word);
  return __builtin_bswap64(text.size() >= sizeof word ? word : word & ((std::uint64_t{1} << 8 * text.size()) - 1));
}

/// The positions of `numbers` in ascending order; equal numbers keep their order.
[[nodiscard]] Buffer<std::uint32_t> sort_numbers(std::span<const std::uint64_t> numbers);

}  // namespace trivet::detail
