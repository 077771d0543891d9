#pragma once

#include <array>
#include <vector>

#include "trivet/kernels/structure.hpp"
#include "trivet/plan/block.hpp"

namespace trivet::detail {

/// A place in the grid: the hash band of the rows, and that of the columns.
using Cell = std::array<std::uint32_t, 2>;

/// The block of a pipe of tiles: consecutive strips of one cell, or else loose entries on their way to it.
struct Tiles final : Block {
  Cell cell;
  std::vector<Tile> strips;
  std::optional<Triples> loose;

  Tiles(Cell place, Triples entries) : cell(place), loose(std::move(entries)) {}
  Tiles(Cell place, std::vector<Tile> some) : cell(place), strips(std::move(some)) {}
  static const Tiles& of(const Block& block) { return static_cast<const Tiles&>(block); }
  static BlockPtr decode_with(Decoder& in, const ValueType& values);
  template <class V>
  static BlockPtr decode(Decoder& in) {
    return decode_with(in, value_type<V>());
  }

  [[nodiscard]] std::size_t bytes() const override;
  [[nodiscard]] std::size_t unaccounted_bytes() const override;
  void encode(Encoder& out) const override;
};

}  // namespace trivet::detail
