#pragma once

#include <optional>
#include <string>

#include "io/text.hpp"
#include "trivet/kernels/key_type.hpp"

namespace trivet::detail {

/// Empty if an escape is malformed.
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
