#pragma once

#include "algebra/operation.hpp"
#include "formats/write_text.hpp"
#include "pipe/shuffle.hpp"

// A matrix as lines of text in key order. Text is formatted within each cell. Bands of whole rows are then merged as
// streams, and the lines of a finer grid are sorted by ranges.

namespace trivet::detail {

inline constexpr Decode decode_lines = &Keyed::decode<std::string>;

using StyleOf = std::function<TextStyle(const Tile&)>;

/// The row bands of a matrix, and a way to ask of a strip how its lines are to be written. That depends on all row
/// keys, so where there are several bands, their stage is run to see.
[[nodiscard]] std::pair<TilePipe, StyleOf> row_bands(Planner& planner, const TilePipe& tiles, const Formula& a,
                                                     const std::string& path);

[[nodiscard]] StepPtr merge_lines(StepPtr keyed);

[[nodiscard]] StepPtr sorted_lines(Planner& planner, const Formula& a, const std::string& path,
                                   const WriteOptions& options);

}  // namespace trivet::detail
