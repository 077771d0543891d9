#pragma once

#include <span>
#include <vector>

#include "trivet/kernels/semiring.hpp"
#include "trivet/kernels/top.hpp"

namespace trivet::detail {

/// Takes a run of strips as soon as a kernel has made them.
using StripSink = FunctionRef<void(std::vector<Tile>)>;

/// Where the strips of a product go.
struct ProductOutput {
  std::size_t run_bytes;  ///< about what a run of strips may hold
  /// Gets each strip while it is in the cache, on any thread. Only its result is kept.
  FunctionRef<Tile(const Tile&)> finish;
  StripSink emit;
  Best best = {};  ///< unless its count is 0, `finish` keeps no other entry of a row, and the kernel need not either
};

/// What the optimizer may assume of a semiring.
struct Laws {
  bool commutative;
  bool regroups;
  bool selective;
};

/// The kernels that depend on the semiring. Behind this interface, the algebra is compiled once.
/// A kernel's result does not depend on the number of threads.
class Kernels {
 public:
  [[nodiscard]] virtual const char* semiring() const = 0;
  [[nodiscard]] virtual Laws laws() const = 0;
  [[nodiscard]] virtual Values zero() const = 0;
  /// Of `min` and `max`, the one that moves away from zero.
  [[nodiscard]] virtual Repeats stronger() const = 0;

  /// A tile that is not dense as it is; a dense one in compressed rows.
  [[nodiscard]] virtual Tile compressed(const Tile& tile) const = 0;
  /// A whole tile as a dense one, with these keys.
  [[nodiscard]] virtual Tile dense(const Tile& tile, const DictionaryPtr& rows, const DictionaryPtr& cols) const = 0;
  [[nodiscard]] Tile dense(const Tile& tile) const { return dense(tile, tile.rows, tile.cols); }
  [[nodiscard]] virtual Tile without_zeros(const Tile& tile) const = 0;

  /// Folds the repeats in the result of `sort_triples`, in order. It keeps the zeros that it makes.
  [[nodiscard]] virtual Tile combine_repeats(const Tile& sorted, Repeats rule) const = 0;
  /// The cells of two whole tiles with any dictionaries, in strips.
  [[nodiscard]] virtual std::vector<Tile> merge(const Tile& a, const Tile& b, Repeats rule, bool keep_zeros) const = 0;

  /// The sum of all entries, as a single value.
  [[nodiscard]] virtual Values total(const Tile& tile) const = 0;
  /// The sum of each row that the tile covers.
  [[nodiscard]] virtual Values row_sums(const Tile& tile) const = 0;
  /// The sum of each column of strips with equal dictionaries.
  [[nodiscard]] virtual Values col_sums(std::span<const Tile> strips) const = 0;

  /// The product of two whole tiles, in at least one strip. Under a monoid, `a` is a pattern with any values.
  virtual void multiply(const Tile& a, const Tile& b, const ProductOutput& output) const = 0;

  // The rest need a semiring.

  /// `count` times the semiring's one.
  [[nodiscard]] virtual Values ones(std::size_t count) const = 0;
  /// The cells of `a * b` that `mask` has. The mask is not dense, and has the dictionaries of the product.
  [[nodiscard]] virtual Tile multiply_masked(const Tile& a, const Tile& b, const Tile& mask) const = 0;
  /// The products of equal cells of two whole tiles, in strips with these keys.
  [[nodiscard]] virtual std::vector<Tile> hadamard(const Tile& a, const Tile& b, const DictionaryPtr& rows,
                                                   const DictionaryPtr& cols) const = 0;
  /// Each entry times the single value `factor`, which stands on the left or the right.
  [[nodiscard]] virtual Tile scale(const Tile& tile, const Values& factor, bool from_left) const = 0;
  /// The product of a whole tile and the diagonal matrix of a whole `column`, which scales the rows from the left or
  /// the columns from the right.
  [[nodiscard]] virtual Tile scale_along(const Tile& tile, Axis axis, const Tile& column) const = 0;

  // These two need a selective one.

  /// The best `x` with `x = row + x * graph`, for whole tiles: a dense row over the keys of both.
  [[nodiscard]] virtual Tile fixpoint(const Tile& row, const Tile& graph, Edges edges) const = 0;
  /// The entries of a dense tile that differ from those of another with the same keys.
  [[nodiscard]] virtual Tile changes(const Tile& now, const Tile& before) const = 0;

 protected:
  ~Kernels() = default;
};

}  // namespace trivet::detail
