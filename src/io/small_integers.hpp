#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace trivet::detail {

inline constexpr std::uint32_t not_small_integer = ~std::uint32_t{0};

/// For each text, the value of its one to eight digits if they have no leading zero, and otherwise `not_small_integer`.
/// Each text needs slack behind it.
void parse_small_integers(std::span<const std::string_view> texts, std::uint32_t* out);

}  // namespace trivet::detail
