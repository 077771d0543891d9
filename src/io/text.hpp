#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "trivet/io/shown.hpp"

// Small questions about text, and its escapes.

namespace trivet::detail {

inline constexpr auto npos = std::string_view::npos;

[[nodiscard]] bool equal_ignoring_case(std::string_view a, std::string_view b);

/// Whether `text` is UTF-8 and free of NUL.
[[nodiscard]] bool is_text(std::string_view text);

/// The first code point of `text`, and its number of bytes. What is not UTF-8 gives 0, for one byte.
[[nodiscard]] std::pair<std::int32_t, std::size_t> first_point(std::string_view text);

/// `text` with `%`, and each byte that is not `plain`, as `%XX`.
template <class Plain>
std::string percent_encoded(std::string_view text, const Plain& plain) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    escaped += c != '%' && plain(byte) ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

}  // namespace trivet::detail
