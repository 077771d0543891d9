#pragma once

#include <string>
#include <vector>

#include "io/dialect.hpp"

namespace trivet::detail {

/// One of the first lines of a file that are not blank, with the lines that its quotes take in.
struct SampleLine {
  std::uint64_t number = 0;
  std::uint64_t end = 0;  ///< the offset behind it
  std::string_view text;
  std::string scratch = {};  ///< what the views point into if a field is quoted; otherwise that is the `Sample`
  Fields fields = {};
  LineKind kind = LineKind::record;

  [[nodiscard]] bool is_marked() const { return comment_marks.contains(text.front()); }
  /// Empty where the line is too short.
  [[nodiscard]] std::string_view field(std::size_t i) const { return i < fields.size() ? fields.texts[i] : ""; }
};

using SampleLines = std::span<SampleLine* const>;

/// The start of a text file, in whole lines.
struct Sample {
  static constexpr std::size_t most_lines = 1000;
  std::string text;
  std::uint64_t offset = 0;  ///< of the text in the file
  std::uint64_t lines_before = 0;
  bool is_all = false;  ///< whether the file ends with it

  /// At least `most_lines` that are not blank, unless they are very long.
  explicit Sample(const InputFile& file);

  /// The first `most_lines` that are not blank, as `dialect` reads them.
  [[nodiscard]] std::vector<SampleLine> lines(const Dialect& dialect) const;
  /// The same before the separator is known: what is in quotes, by any separator, is left out.
  [[nodiscard]] std::vector<SampleLine> unquoted_lines(const TextOptions& options) const;
};

/// By a vote among `lines`.
[[nodiscard]] char elect_separator(std::string_view file, SampleLines lines);
/// The commonest number of fields above 1, the earlier one on a tie.
[[nodiscard]] std::uint32_t usual_width(SampleLines lines);

/// Whether the first of `records` is a header. `value` is the field that holds numbers, read or not.
[[nodiscard]] bool is_header(std::string_view file, SampleLines records, std::span<const std::uint32_t> keys,
                             std::optional<std::uint32_t> value, bool value_is_read);

/// The same for the records of a pipe, whose field `number` holds numbers.
[[nodiscard]] bool is_header_of_records(SampleLines records, std::uint32_t number);

/// The first sure mark holds; the reader refuses a value with the other one.
[[nodiscard]] char choose_decimal(std::string_view file, SampleLines records, const Dialect& dialect,
                                  RecordShape shape);

/// `options`, or those of a wide table if `text` starts with its corner, which also shows the separator.
[[nodiscard]] TextOptions with_wide_corner(TextOptions options, std::string_view text, RecordShape shape);
/// Sets the width and the column keys.
void read_wide_header(std::string_view file, SampleLines records, Dialect& dialect);
/// Throws `Error` if `records` look like a wide table.
void refuse_wide_table(std::string_view file, SampleLines records, const Dialect& dialect);

/// Whether `text` is a number under either decimal mark.
[[nodiscard]] bool is_numeric(std::string_view text);

/// Whether headers commonly give this name to a field of keys.
[[nodiscard]] bool is_usual_name(std::string_view text);

}  // namespace trivet::detail
