#pragma once

#include <string>
#include <vector>

#include "io/input.hpp"
#include "io/split_line.hpp"
#include "trivet/base/error.hpp"
#include "trivet/io/text_options.hpp"

namespace trivet::detail {

/// The record that a reader is after: one or two keys, and perhaps a number behind them.
struct RecordShape {
  std::size_t keys = 2;
  bool reads_value = true;
};

enum class LineKind : std::uint8_t { blank, comment, record };

/// How one file's lines are to be read.
struct Dialect {
  char separator = '\t';
  char decimal = '.';
  bool quotes = true;
  std::optional<std::string> comment = {};  ///< the user's marks; without them, the width decides
  bool integer_rows = false;                ///< then a marked record may be a line that was commented out
  std::uint32_t width = 0;
  bool exact_width = true;                 ///< otherwise a line need only reach the fields
  std::vector<std::uint32_t> fields = {};  ///< the keys, then the value if there is one; from 0

  /// Sorts one line, and leaves its fields in `out` if it is a record.
  LineKind classify(std::span<char> line, Fields& out) const;
};

/// What the first lines of a file say about the rest.
struct Head {
  Dialect dialect;
  std::uint64_t data_start = 0;  ///< the offset behind the header
  TextAccount account;           ///< of the lines before `data_start`
};

/// Applies the rules for separator, comments and header to the first 1000 lines that are not blank.
/// Throws `Error` where they leave a choice, naming the option that settles it.
[[nodiscard]] Head read_head(const InputFile& file, const TextOptions& options, RecordShape shape);

[[nodiscard]] Error line_error(std::string_view file, std::uint64_t line, std::string_view message);

}  // namespace trivet::detail
