#pragma once

#include <array>

#include "trivet/kernels/kernels.hpp"
#include "trivet/kernels/key_type.hpp"

namespace trivet::detail {

/// The types of a matrix, as compiled code knows them.
struct TileTypes {
  std::array<const KeyType*, 2> keys;
  const Kernels* kernels;

  [[nodiscard]] bool is_unit(Axis axis) const { return keys[axis]->kind == KeyType::Kind::unit; }
  /// Whether it is a vector or a scalar.
  [[nodiscard]] bool has_unit() const { return is_unit(row_axis) || is_unit(col_axis); }
  [[nodiscard]] bool is_scalar() const { return is_unit(row_axis) && is_unit(col_axis); }
  [[nodiscard]] const ValueType& values() const { return *kernels->zero().type; }
  /// The number 1, which is not every semiring's one.
  [[nodiscard]] Values number_one() const {
    const NumberType& number = *values().number;
    return number.from_words({{1, number.one()}, {}});
  }
};

/// Whether every key is the integer that `Dictionary::tails` has for it.
[[nodiscard]] inline bool has_integers_as_tails(const KeyType& type, const Dictionary& keys) {
  return !keys.head().empty() && keys.head() == type.integer_head();
}

}  // namespace trivet::detail
