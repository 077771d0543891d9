#pragma once

#include <span>

#include "io/text_output.hpp"
#include "trivet/formats/labels.hpp"
#include "trivet/kernels/tile_types.hpp"
#include "trivet/pipe/batch.hpp"

// Keys and values as fields of text, for all writers. Each field has a separator or a line end behind it.

namespace trivet::detail {

inline constexpr std::size_t lines_per_block = std::size_t{1} << 14;

struct TextStyle {
  char separator = '\t';
  /// Whether a line's first key is quoted if it starts like a comment. It must be where other lines start with
  /// integers.
  bool quotes_marks = false;
  /// Whether lines are merged with those of other bands. If not, their sort keys are left empty.
  bool merges = false;
  /// Whether other tiles have entries of the same rows. Then each line is a text of its own, under `push_line_key`.
  bool interleaves = false;
};

/// Whether any of the keys is spelled as an integer.
[[nodiscard]] bool has_integer(const KeyType& type, const Dictionary& keys);

/// The fields of the keys with these ids, or with a range of ids. Throws `Error` for one that would not read back.
[[nodiscard]] Texts format_keys(const KeyType& type, const Dictionary& keys, std::span<const std::uint32_t> ids,
                                TextStyle style, bool start_lines);
[[nodiscard]] Texts format_keys(const KeyType& type, const Dictionary& keys, std::size_t begin, std::size_t end,
                                TextStyle style, bool start_lines);

/// The names of the keys with these ids.
[[nodiscard]] Texts label_fields(const Labels& labels, const Dictionary& keys, std::span<const std::uint32_t> ids,
                                 char separator);

[[nodiscard]] inline bool spans_lines(const Texts& fields) { return fields.joined().contains('\n'); }

/// Where a key holds both a line break and a separator, its lines could pass for entries. A reader believes the quotes
/// of a record that has them around every field, so such a record gets those.
[[nodiscard]] Texts with_doubtful_records_quoted(const Texts& records, char separator);

/// Each line of the first part with those of the others behind it.
[[nodiscard]] Texts side_by_side(std::span<const Texts> parts, char separator);

/// Throws `Error` if the text of any of these values says that it is not a number.
void refuse_nan(std::string_view values, const TileTypes& types);

/// A block of lines. Their keys may be left out.
[[nodiscard]] BlockPtr keyed_lines(Texts keys, Texts lines);

/// Calls `make` for `count` blocks on all threads, and writes them in order.
void write_in_order(TextOutput& output, std::size_t count, FunctionRef<Buffer<char>(std::size_t)> make);

}  // namespace trivet::detail
