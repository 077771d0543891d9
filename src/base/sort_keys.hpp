#pragma once

#include <cstdint>

#include "trivet/base/buffer.hpp"
#include "trivet/base/texts.hpp"

namespace trivet::detail {

/// The positions of `keys` in byte order; equal keys keep their order.
[[nodiscard]] Buffer<std::uint32_t> sort_keys(const Texts& keys);

/// The positions of `numbers` in ascending order; equal numbers keep their order.
[[nodiscard]] Buffer<std::uint32_t> sort_numbers(std::span<const std::uint64_t> numbers);

}  // namespace trivet::detail
