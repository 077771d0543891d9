#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trivet/formats/options.hpp"
#include "trivet/kernels/kernels.hpp"
#include "trivet/kernels/key_type.hpp"
#include "trivet/pipe/operators.hpp"

// The untyped algebra behind `Matrix`, compiled once. Each function makes a plan node that, when it runs, is lowered to
// joins and group-bys on a pipe of tiles.

namespace trivet::detail {

/// A place in the grid: the hash band of the rows, and that of the columns.
using Cell = std::array<std::uint32_t, 2>;

/// The block of a pipe of tiles: consecutive strips of one cell.
struct Tiles final : Block {
  Cell cell;
  std::vector<Tile> strips;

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

struct MatrixType {
  std::array<const KeyType*, 2> keys;
  const Kernels* kernels;
  Decode decode;
};

struct Formula {
  NodePtr node;
  MatrixType type;
  Where where;
};

/// Appends the keys of a block of records, and returns their values.
using TripleReader = std::function<Values(const Block& records, Texts& rows, Texts& cols)>;
[[nodiscard]] Formula from_triples(NodePtr records, const MatrixType& type, Repeats repeats, TripleReader read,
                                   Where where);
[[nodiscard]] Formula from_file(InputPath path, const MatrixType& type, ReadOptions options, Where where);

[[nodiscard]] Formula multiply(const Formula& a, const Formula& b);
/// The union of the cells, with `rule` where both have one.
[[nodiscard]] Formula add(const Formula& a, const Formula& b, Repeats rule);
[[nodiscard]] Formula transpose(const Formula& a, Where where);
[[nodiscard]] Formula scale(const Formula& a, Values factor, bool from_left);
/// `transform` keeps a strip's dictionaries and rows. The zeros that it leaves are dropped.
[[nodiscard]] Formula map_strips(const Formula& a, const MatrixType& result, const char* name, Where where,
                                 std::function<Tile(const Tile&)> transform);
[[nodiscard]] Formula without_diagonal(const Formula& a, Where where);
[[nodiscard]] Formula top_per_row(const Formula& a, std::size_t count, bool largest, Where where);
[[nodiscard]] Formula normalize(const Formula& a, Axis axis, Norm norm, Where where);

/// A vector over the keys of `axis`, lying along that axis: their sums, or the semiring's one for each.
[[nodiscard]] Formula sums(const Formula& a, Axis axis, Where where);
[[nodiscard]] Formula keys(const Formula& a, Axis axis, Where where);
/// `a` with the keys of a column vector added on `axis`.
[[nodiscard]] Formula with_keys(const Formula& a, Axis axis, const Formula& column, Where where);

[[nodiscard]] Formula total(const Formula& a, Where where);
[[nodiscard]] Formula norm(const Formula& a, Norm norm, Where where);

[[nodiscard]] Formula persist(const Formula& a, Where where);
/// The same matrix in a single cell, whose strips then come in key order.
[[nodiscard]] Formula in_one_cell(const Formula& a);
/// The single value of a formula with unit keys.
[[nodiscard]] Values evaluate_scalar(Planner& planner, const Formula& a);

[[nodiscard]] Execution<void> write(const Formula& a, std::string path, WriteOptions options);
[[nodiscard]] Execution<void> write_ranking(const Formula& column, std::string path, std::optional<std::size_t> top,
                                            WriteOptions options);

}  // namespace trivet::detail
