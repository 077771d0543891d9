#pragma once

#include "io/delimited.hpp"
#include "trivet/kernels/tile_types.hpp"

namespace trivet::detail {

/// A delimited file of entries, as the driver found it.
struct TextMatrix {
  InputFile file;
  Head head;
  TileTypes types;
  bool transpose = false;

  /// Parses a split on all threads. `emit` gets at least one tile, and one for each `tile_bytes` of text; their repeats
  /// are not yet combined. Returns the counts of the split's lines.
  TextAccount read(const Split& split, std::size_t tile_bytes, FunctionRef<void(Tile)> emit) const;

  /// Throws the error for the line that lists `cell` a second time.
  void refuse(const RepeatedCell& cell) const;

  /// Which field of a record has the key of `axis`.
  [[nodiscard]] std::size_t field_of(Axis axis) const;
  [[nodiscard]] std::size_t key_fields() const { return types.is_unit(row_axis) || types.is_unit(col_axis) ? 1 : 2; }
};

}  // namespace trivet::detail
