#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>

#include "trivet/kernels/key_type.hpp"

namespace trivet::detail {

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

inline std::optional<std::string> percent_decoded(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; (at = text.find('%')) != std::string_view::npos; text.remove_prefix(at + 3)) {
    const std::optional<std::string> byte = from_hex(text.substr(at + 1, 2));
    if (!byte || byte->size() != 1) return std::nullopt;
    bytes.append(text.substr(0, at)).append(*byte);
  }
  return bytes.append(text);
}

}  // namespace trivet::detail
