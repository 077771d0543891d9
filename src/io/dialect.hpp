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
  std::size_t value_fields = 1;  ///< two for a complex number
  /// For a record of a pipe, all of whose fields count as keys: the first that is a number. Text there means a header.
  std::optional<std::uint32_t> number = {};
  bool of_pipe = false;  ///< then any field may be empty, so a header is harder to tell from a title or a record
};

enum class LineKind : std::uint8_t { blank, comment, record };

enum class Demands : std::uint8_t {
  usual,
  fixed,         ///< the format, and no option, says what a line has
  may_be_empty,  ///< a field that is read may be empty, and is then a null view
};

/// How one file's lines are to be read.
struct Dialect {
  char separator = '\t';
  char decimal = '.';
  bool quotes = true;
  std::optional<std::string> comment = {};  ///< the user's marks; without them, the width decides
  bool integer_rows = false;                ///< then a marked record may be a line that was commented out
  std::uint32_t width = 0;
  bool exact_width = true;                        ///< otherwise a line need only reach the fields
  std::vector<std::uint32_t> fields = {};         ///< the keys, then the value if it is read; from 0
  std::optional<std::uint32_t> value_field = {};  ///< read or not
  bool trusts_quotes = false;
  Demands demands = Demands::usual;
  std::optional<std::vector<std::string>> wide_keys = {};  ///< of a wide table's columns
  Totals totals = Totals::keep;

  /// Sorts what `text` starts with, and leaves its extent and fields in `out`. None where `Fields::split` cannot tell.
  std::optional<LineKind> classify(std::string_view text, bool complete, Fields& out) const;
};

/// What the first lines of a file say about the rest.
struct Head {
  Dialect dialect;
  std::uint64_t data_start = 0;         ///< the offset behind the header
  TextAccount account;                  ///< of the lines before `data_start`
  bool spans_lines = false;             ///< whether records are expected to, so that the file is best read in order
  std::vector<std::string> names = {};  ///< what the header calls the fields that are read
};

/// Applies the rules for separator, comments and header to the first 1000 lines that are not blank.
/// Throws `Error` where they leave a choice, naming the option that settles it.
[[nodiscard]] Head read_head(const InputFile& file, const TextOptions& options, RecordShape shape);

/// The error's text for a line or a column whose name `is_total`.
[[nodiscard]] std::string may_be_total(std::string_view what);

/// Whether it is a comment whatever its width. `marks` are the user's.
[[nodiscard]] bool is_plain_comment(std::string_view line, const std::optional<std::string>& marks);

[[nodiscard]] std::string too_many_fields();
[[nodiscard]] Error line_error(std::string_view file, std::uint64_t line, std::string_view message);

}  // namespace trivet::detail
