#pragma once

#include "io/dialect.hpp"
#include "io/pieces.hpp"

// Where records end, when a quoted field may hold line breaks.
//
// Inside such a field all quotes come in pairs. So the last run of an odd number of quotes before any place in it is
// its opening, which stands at the start of a field. Where the last such run stands anywhere else, no field is open: a
// look backward proves that, without reading the file from its start.

namespace trivet::detail {

/// False only if no quoted field is open behind `lines`. Any of `separators` may come before a field.
[[nodiscard]] bool may_end_in_quotes(std::string_view lines, std::string_view separators);

/// As `PieceReader::RecordEnds`, for lines that start with a record.
[[nodiscard]] std::size_t end_of_records(std::string_view lines, const Dialect& dialect);

/// As `cut_into_splits`, but each split starts with a record. A cut moves back to where that is proven, or is left out;
/// then it sets `head.spans_lines`.
[[nodiscard]] std::vector<Split> cut_between_records(const InputFile& file, Head& head, std::size_t bytes,
                                                     std::size_t least);

}  // namespace trivet::detail
