#pragma once

#include <span>

#include "trivet/kernels/tile.hpp"

namespace trivet::detail {

using StripUse = FunctionRef<void(const Tile&)>;

/// A matrix for a format that must know all keys, and the number of entries, before its first entry.
struct OrderedMatrix {
  DictionaryPtr rows;
  DictionaryPtr cols;
  std::uint64_t entries;
  /// Gives at least one strip. They have these dictionaries, are not dense, and cover the rows in order. It can be
  /// called once.
  FunctionRef<void(StripUse)> for_each_strip;
  bool is_in_memory;  ///< as one strip

  [[nodiscard]] const DictionaryPtr& keys(Axis axis) const { return axis == row_axis ? rows : cols; }
};

}  // namespace trivet::detail
