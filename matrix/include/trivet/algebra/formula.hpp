#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trivet/algebra/tiles.hpp"
#include "trivet/formats/options.hpp"
#include "trivet/io/input_path.hpp"
#include "trivet/kernels/tile_types.hpp"
#include "trivet/pipe/operators.hpp"

// The untyped algebra behind `Matrix`, compiled once. Each function makes a plan node that, when it runs, is lowered to
// joins and group-bys on a pipe of tiles. Typed code comes in as a function on one tile.

namespace trivet::detail {

struct MatrixType : TileTypes {
  Decode decode;

  [[nodiscard]] MatrixType with_key(Axis axis, const KeyType* key) const {
    MatrixType other = *this;
    other.keys[axis] = key;
    return other;
  }
  [[nodiscard]] MatrixType with_values_of(const MatrixType& other) const {
    return {{keys, other.kernels}, other.decode};
  }
  [[nodiscard]] MatrixType transposed() const { return {{{keys[1], keys[0]}, kernels}, decode}; }
  /// Of a vector over the keys of `axis`, lying along that axis.
  [[nodiscard]] MatrixType along(Axis axis) const { return with_key(across(axis), &key_type<Unit>); }
  [[nodiscard]] MatrixType scalar() const { return along(row_axis).along(col_axis); }
};

/// That of a scalar `double` in ordinary arithmetic.
[[nodiscard]] MatrixType real_type();

struct Formula {
  NodePtr node;
  MatrixType type;
  Where where;
  std::string name = {};  ///< for `explain`
};

using Transform = std::function<Tile(const Tile&)>;
/// Gets a tile, and values that go with it.
using TransformWith = std::function<Tile(const Tile&, const Values&)>;
/// Gets a tile that is not dense.
using ValuesOf = std::function<Values(const Tile&)>;

/// What the optimizer may assume of a function on strips.
enum class MapKind : std::uint8_t {
  by_key,     ///< nothing
  symmetric,  ///< it does the same to the transpose
  linear,     ///< that, and it only scales: it may be done to a factor of a product instead
};

// Sources.

/// Appends the keys of a block of records, and returns their values.
using TripleReader = std::function<Values(const Block& records, Texts& rows, Texts& cols)>;
[[nodiscard]] Formula from_triples(NodePtr records, const MatrixType& type, Repeats repeats, TripleReader read,
                                   Where where);
[[nodiscard]] Formula from_file(InputPath path, const MatrixType& type, ReadOptions options, Where where);
/// `make` gives a result of `sort_triples`.
[[nodiscard]] Formula from_tile(std::function<Tile()> make, const MatrixType& type, Where where);

/// A column with a value for each key.
[[nodiscard]] Formula from_column(const DictionaryPtr& keys, std::span<const double> values, const MatrixType& type,
                                  Where where);
[[nodiscard]] Formula from_documents(std::vector<InputPath> paths, const MatrixType& type, std::string encoding,
                                     Where where);

// Products.

[[nodiscard]] Formula multiply(const Formula& a, const Formula& b);
/// The product of the cells of `pattern` and values that have only a monoid.
[[nodiscard]] Formula propagate(const Formula& pattern, const Formula& b, Where where);
[[nodiscard]] Formula power(const Formula& a, std::int64_t exponent, Where where);
[[nodiscard]] Formula transpose(const Formula& a, Where where);
[[nodiscard]] Formula scale(const Formula& a, Values factor, bool from_left);
/// The same by a scalar that is yet to be computed.
[[nodiscard]] Formula scale(const Formula& a, const Formula& scalar, bool from_left);
/// The product with the diagonal matrix of `column`, on the side of `axis`.
[[nodiscard]] Formula scale_along(const Formula& a, Axis axis, const Formula& column);
[[nodiscard]] Formula diagonal_matrix(const Formula& column, Where where);
/// `start` is a row, and the semiring is selective.
[[nodiscard]] Formula fixpoint(const Formula& start, const Formula& graph, Edges edges, Where where);

// Two operands, cell by cell or key by key. The second may have other values. Zeros that a function makes are dropped.

/// The union of the cells, with `rule` where both have one.
[[nodiscard]] Formula add(const Formula& a, const Formula& b, Repeats rule);
[[nodiscard]] Formula hadamard(const Formula& a, const Formula& b, Where where);
/// `zip` gets whole tiles, and drops its zeros itself.
[[nodiscard]] Formula zip(const Formula& a, const Formula& b, const MatrixType& result, Where where,
                          std::function<std::vector<Tile>(const Tile&, const Tile&)> zip);
/// `zip` gets each strip, compressed, and the values of `column` for its keys on `axis`.
[[nodiscard]] Formula zip_along(const Formula& a, Axis axis, const Formula& column, const MatrixType& result,
                                Where where, TransformWith zip);
/// The same with a column for the row keys and one for the column keys.
[[nodiscard]] Formula zip_both(const Formula& a, const Formula& of_rows, const Formula& of_cols,
                               const MatrixType& result, Where where,
                               std::function<Tile(const Tile&, const Values&, const Values&)> zip);
/// The entries whose row comes before their column, by the `double` values of `column` and then by key.
[[nodiscard]] Formula ascending_in(const Formula& a, const Formula& column, Where where);
/// `zip` gets each strip, which may be dense, and the value of `scalar`.
[[nodiscard]] Formula zip_scalar(const Formula& a, const Formula& scalar, const MatrixType& result, Where where,
                                 TransformWith zip, MapKind kind = MapKind::symmetric);
/// The entries whose cell `mask` has or, unless `keep`, lacks.
[[nodiscard]] Formula mask_cells(const Formula& a, const Formula& mask, bool keep, Where where);
/// The same by the keys on `axis` at which `column` has an entry.
[[nodiscard]] Formula mask_keys(const Formula& a, Axis axis, const Formula& column, bool keep, Where where);

// One operand, strip by strip. Zeros that a function makes are dropped.

/// `transform` keeps a strip's dictionaries and rows. It may get a dense tile.
[[nodiscard]] Formula map_strips(const Formula& a, const MatrixType& result, const char* name, Where where,
                                 Transform transform, MapKind kind = MapKind::symmetric);
/// The same for one that only drops entries. It gets no dense tile.
[[nodiscard]] Formula filter_strips(const Formula& a, const char* name, Where where, Transform transform,
                                    MapKind kind = MapKind::symmetric);
/// The same for one that gets whole rows, and no dense tile.
[[nodiscard]] Formula map_whole_rows(const Formula& a, const MatrixType& result, const char* name, Where where,
                                     Transform transform);
/// The cells of `a`, each with the single `value`, which is of the arithmetic of `values`.
[[nodiscard]] Formula pattern(const Formula& a, const MatrixType& values, Values value, Where where);
/// The same with the `double` 1.
[[nodiscard]] Formula cells(const Formula& a, Where where);
/// The same with a `double` between 0 and 1 that depends on the seed and the two keys alone.
[[nodiscard]] Formula random_values(const Formula& a, std::uint64_t seed, Where where);
[[nodiscard]] Formula without_diagonal(const Formula& a, Where where);
/// The entries below or above the diagonal.
[[nodiscard]] Formula triangle(const Formula& a, bool lower, Where where);
[[nodiscard]] Formula top_per_row(const Formula& a, Best best, Where where);
/// By the values, or by the numbers that `scores` gives for the entries.
[[nodiscard]] Formula top_per_row(const Formula& a, std::size_t count, bool largest, Where where, ValuesOf scores = {});

// Keys. Functions get them encoded.

/// A vector over the keys of `axis`, lying along that axis, with the one of the semiring of `values` for each.
[[nodiscard]] Formula keys(const Formula& a, Axis axis, const MatrixType& values, Where where);
/// The same for the row and column keys together, as a row.
[[nodiscard]] Formula nodes(const Formula& a, const MatrixType& values, Where where);
/// `a` with the keys of a column vector added on `axis`.
[[nodiscard]] Formula with_keys(const Formula& a, Axis axis, const Formula& column, Where where);
/// `a` with the keys that `other` has on `axis`.
[[nodiscard]] Formula with_keys_of(const Formula& a, Axis axis, const Formula& other, Where where);
[[nodiscard]] Formula select_keys(const Formula& a, Axis axis, std::function<bool(std::string_view)> keep, Where where);
/// One row or column, as a vector. An unknown key is an error.
[[nodiscard]] Formula slice(const Formula& a, Axis axis, std::string key, Where where);
/// `rename` appends the new key. Cells that come together are added.
[[nodiscard]] Formula rename_keys(const Formula& a, Axis axis, const KeyType* type,
                                  std::function<void(std::string_view, Texts&)> rename, Where where);

/// Whether `a` has each of these keys on `axis`. A dry run says that it has.
[[nodiscard]] std::vector<bool> has_keys(Planner& planner, const Formula& a, Axis axis,
                                         const std::vector<std::string>& wanted);
/// For each key of a column, its place among them, from 1. `values` are `double`.
[[nodiscard]] Formula key_numbers(const Formula& column, const MatrixType& values, Where where);
/// For each entry of a column of such numbers, a 1 in the column of the key that has this number.
[[nodiscard]] Formula keys_numbered(const Formula& column, Where where);

// Reductions. Those with an axis give a vector over its keys, lying along it.

enum class Moment : std::uint8_t { mean, deviation };

[[nodiscard]] Formula sums(const Formula& a, Axis axis, Where where);
/// The numbers of entries, as `double`.
[[nodiscard]] Formula sizes(const Formula& a, Axis axis, Where where);
[[nodiscard]] Formula norms(const Formula& a, Axis axis, Norm norm, Where where);
[[nodiscard]] Formula normalize(const Formula& a, Axis axis, Norm norm, Where where);
[[nodiscard]] Formula moments(const Formula& a, Axis axis, Moment moment, Where where);
[[nodiscard]] Formula center(const Formula& a, Axis axis, Where where);
/// `reduce` gives a value for each row that a strip covers.
[[nodiscard]] Formula reduce(const Formula& a, Axis axis, Where where, ValuesOf reduce);
/// A column over the row keys.
[[nodiscard]] Formula main_diagonal(const Formula& a, Where where);
[[nodiscard]] Formula total(const Formula& a, Where where);
[[nodiscard]] Formula norm(const Formula& a, Norm norm, Where where);

/// The scalar that `compute` makes from the values of other scalars, zeros included.
[[nodiscard]] Formula compute_scalar(std::vector<Formula> scalars, const MatrixType& type, Where where,
                                     std::function<Values(std::span<const Values>)> compute);

// Results.

[[nodiscard]] Formula persist(const Formula& a, Where where);
[[nodiscard]] Formula materialize(Planner& planner, const Formula& a);
/// The same matrix in a single cell, whose strips then come in key order.
[[nodiscard]] Formula in_one_cell(const Formula& a);
/// The single value of a formula with unit keys.
[[nodiscard]] Values evaluate_scalar(Planner& planner, const Formula& a);
[[nodiscard]] inline double evaluate_real(Planner& planner, const Formula& a) {
  return *evaluate_scalar(planner, a).as<double>();
}
/// The matrix as one whole tile; none in a dry run.
[[nodiscard]] std::optional<Tile> evaluate_tile(Planner& planner, const Formula& a);

/// The same in compressed rows, and empty in a dry run. Past half the budget it throws an `Error` that names `purpose`.
[[nodiscard]] Tile tile_in_memory(Planner& planner, const Formula& a, std::string_view purpose);

struct Preview {
  Formula first;  ///< the first entries, stored
  std::uint64_t entries, rows, cols;
};
/// It takes one pass, and holds no more than the keys.
[[nodiscard]] Preview preview(Planner& planner, const Formula& a, std::size_t count);

[[nodiscard]] Execution<void> write(const Formula& a, std::string path, WriteOptions options);

/// Columns of numbers, to be written side by side with a line for each of their keys.
struct ResultTable {
  std::vector<std::pair<std::string, Formula>> columns;  ///< with distinct names, which a native file has as keys
  std::optional<Formula> order = {};                     ///< by these numbers first, and then by key
  std::optional<std::size_t> top = {};                   ///< only the first so many lines of that order
  bool largest_first = true;
};
[[nodiscard]] Execution<void> write_table(const ResultTable& table, std::string path, WriteOptions options);
[[nodiscard]] Execution<void> write_ranking(const Formula& column, std::string path, std::optional<std::size_t> top,
                                            WriteOptions options);

}  // namespace trivet::detail
