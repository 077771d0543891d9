#pragma once

#include "io/delimited.hpp"

namespace trivet::detail {

/// Gives the records of a piece to `sink`, and returns the counts of its lines. `marks` is scratch.
/// Throws `BadRecord`, or `SpansPieces` where a record may go on behind the piece.
[[nodiscard]] TextAccount parse_piece(const Piece& piece, const Dialect& dialect, RecordSink& sink, std::size_t slot,
                                      Buffer<std::uint32_t>& marks);

}  // namespace trivet::detail
