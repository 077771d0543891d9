#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/text.hpp"

// The plain way to take one record of delimited text apart. The reader's fast path must agree with it.

namespace trivet::detail {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
inline constexpr std::string_view comment_marks = "#%";
/// A file that starts with this field, without quotes, is a wide table.
inline constexpr std::string_view wide_corner = "row\\col";

/// A quoted field with a line break in it is at most so long. Without a bound, a lone quote would be sought to the end.
inline constexpr std::size_t longest_quoted_lines = std::size_t{4} << 20;
inline constexpr std::size_t most_fields = 2'000'000;

/// Whether a spreadsheet would run `text` as a formula, once the apostrophes in front of it are taken away. In CSV,
/// such a text is quoted and gets one more apostrophe.
[[nodiscard]] bool is_formula(std::string_view text);

/// Whether spreadsheets give this name to the sum of the other rows or columns.
[[nodiscard]] inline bool is_total(std::string_view name) {
  return (name.size() == 5 || name.size() == 11) &&
         (equal_ignoring_case(name, "total") || equal_ignoring_case(name, "grand total"));
}
/// Whether it is sure enough to mark any line of CSV that starts with it, unless it is quoted.
[[nodiscard]] inline bool is_total_label(std::string_view name) {
  return !name.empty() && (name[0] == 'T' || name[0] == 'G') && is_total(name);
}

/// Where the quote that opens `text` closes, passing over doubled quotes; `npos` if it does not.
[[nodiscard]] std::size_t closing_quote(std::string_view text);

/// Whether `line` starts with a run of comment marks and then a space.
[[nodiscard]] bool is_spaced_comment(std::string_view line);

/// The fields of one record, without the spaces and quotes around them.
struct Fields {
  /// A field with nothing in it has a null `data()`, unlike a quoted empty text.
  std::vector<std::string_view> texts;
  /// A quote opened and did not close before a separator or a line end. It was kept as an ordinary character.
  bool stray_quote = false;
  std::vector<std::uint32_t> in_quotes;  ///< which fields were
  std::size_t length = 0;                ///< of the record, without its line end
  std::size_t end = 0;                   ///< and with it
  std::size_t line_breaks = 0;           ///< inside its fields

  /// Takes the record at the start of `text`, and no more than `most_fields + 1` of its fields. False if that depends
  /// on what follows `text`, unless it is `complete`.
  bool split(std::string_view text, char separator, bool quotes, bool complete = true);
  /// Undoes doubled quotes in the text itself, which must be writable. True if a field lost its formula's apostrophe.
  bool unescape(char separator);

  [[nodiscard]] std::size_t size() const { return texts.size(); }
  [[nodiscard]] std::size_t filled() const;
  /// The fields with their positions, for a message.
  [[nodiscard]] std::string numbered() const;
};

}  // namespace trivet::detail
