#pragma once

#include <cstdint>
#include <span>

namespace trivet::detail {

struct MarkCount {
  std::size_t marks = 0;
  std::size_t lines = 0;
  bool plain = true;  ///< no byte up to `%` (controls, space, quote, comment marks), separators and line feeds apart
};

/// Writes the offset of each separator, tab, quote and line feed in `text`. `text` needs slack behind it, and `out`
/// room for `text.size() + 64` offsets.
MarkCount find_marks(std::span<const char> text, char separator, std::uint32_t* out);

}  // namespace trivet::detail
