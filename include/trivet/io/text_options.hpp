#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace trivet {

/// What becomes of a row or the last column of a wide table that is named Total or Grand Total, and of a line of CSV
/// that starts so.
enum class Totals : std::uint8_t { refuse, drop, keep };

/// Whether a field may be quoted, as in RFC 4180.
enum class Quotes : std::uint8_t {
  usual,  ///< yes, but one that takes in lines that look like entries is an error
  trusted,
  none,
};

/// Settles what a delimited text file leaves open. What is not set here is found from the head of the file.
struct TextOptions {
  /// The fields to read, as header names or positions from 1. Default: the first ones.
  std::vector<std::string> fields = {};
  std::optional<bool> header = {};
  /// A space stands for runs of spaces and tabs.
  std::optional<char> separator = {};
  /// Each of these characters starts a comment at the start of a line. Empty: there are no comments.
  std::optional<std::string> comment = {};
  std::optional<char> decimal = {};
  Quotes quotes = Quotes::usual;
  /// Any name that iconv knows. Empty: UTF-8.
  std::string encoding = {};
  /// A header of column keys, and a row key in front of each row of values. An empty cell is absent.
  bool wide = false;
  Totals totals = Totals::refuse;
};

/// Where the lines of a delimited file went. Each is a record or a part of one, blank, a comment, a dropped total, a
/// title or the header.
struct TextAccount {
  char separator = '\t';
  std::uint64_t lines = 0;
  std::uint64_t records = 0;
  std::uint64_t blank = 0;
  std::uint64_t comments = 0;
  std::uint64_t totals = 0;
  std::uint64_t marked = 0;     ///< records whose line starts with `#` or `%`
  std::uint64_t continued = 0;  ///< lines that go on with a quoted field
  std::uint64_t guarded = 0;    ///< records in which a key lost the apostrophe that kept it from being a formula
  std::uint64_t fields_ignored = 0;
  std::vector<std::string> titles = {};
  std::optional<std::string> header = {};
  std::string first_fields = {};  ///< those of the first line, numbered, if some are ignored
};

}  // namespace trivet
