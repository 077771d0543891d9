#pragma once

#include <deque>
#include <string>
#include <vector>

#include "io/dialect.hpp"

namespace trivet::detail {

/// One of the first lines of a file that are not blank.
struct SampleLine {
  std::uint64_t number = 0;
  std::uint64_t end = 0;  ///< the offset behind it
  std::string text;
  std::string scratch = {};  ///< what `fields` point into
  Fields fields = {};
  LineKind kind = LineKind::record;

  [[nodiscard]] bool is_marked() const { return comment_marks.find(text.front()) != std::string_view::npos; }
  /// Empty where the line is too short.
  [[nodiscard]] std::string_view field(std::size_t i) const { return i < fields.size() ? fields.texts[i] : ""; }
};

using SampleLines = std::span<SampleLine* const>;

/// Sets the separator and the width of `dialect` by a vote among `lines`.
void choose_separator(std::string_view file, SampleLines lines, const TextOptions& options, Dialect& dialect);

/// Whether the first of `records` is a header. `value` is the field that holds numbers, read or not.
[[nodiscard]] bool is_header(std::string_view file, SampleLines records, std::span<const std::uint32_t> keys,
                             std::optional<std::uint32_t> value, bool value_is_read);

/// Whether `text` is a number under either decimal mark.
[[nodiscard]] bool is_numeric(std::string_view text);

}  // namespace trivet::detail
