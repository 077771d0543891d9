#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trivet/io/shown.hpp"

// The plain way to take one line of delimited text apart. The reader's fast path must agree with it.

namespace trivet::detail {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
inline constexpr std::string_view comment_marks = "#%";

/// Where the quote that opens `text` closes, passing over doubled quotes; `npos` if it does not.
[[nodiscard]] std::size_t closing_quote(std::string_view text);

/// Whether `line` starts with a run of comment marks and then a space.
[[nodiscard]] bool is_spaced_comment(std::string_view line);

/// The fields of one line, without the spaces and quotes around them.
struct Fields {
  /// A field with nothing in it has a null `data()`, unlike a quoted empty text.
  std::vector<std::string_view> texts;
  /// A quote opened and did not close before a separator or the line's end. It was kept as an ordinary character.
  bool stray_quote = false;

  /// `line` has no line end. Doubled quotes are undone in place.
  void split(std::span<char> line, char separator, bool quotes);

  [[nodiscard]] std::size_t size() const { return texts.size(); }
  [[nodiscard]] std::size_t filled() const;
  /// The fields with their positions, for a message.
  [[nodiscard]] std::string numbered() const;
};

[[nodiscard]] bool equal_ignoring_case(std::string_view a, std::string_view b);

/// Whether `text` is UTF-8 and free of NUL.
[[nodiscard]] bool is_text(std::string_view text);

}  // namespace trivet::detail
