#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace trivet::detail {

inline constexpr std::uint32_t not_small_integer = ~std::uint32_t{0};

/// For each text, the value of its one to eight digits if they have no leading zero, and otherwise `not_small_integer`.
/// Each text needs slack behind it.
void parse_small_integers(std::span<const std::string_view> texts, std::uint32_t* out);

/// Converts texts of up to 16 digits, perhaps behind a minus. It gives `not_short_integer` for any other, for -0, and
/// for those that it does not take in vectors. Each has slack behind it, and none is null.
void parse_short_integers(std::span<const std::string_view> texts, std::int64_t* out);
inline constexpr std::int64_t not_short_integer = INT64_MIN;

}  // namespace trivet::detail
