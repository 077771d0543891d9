#pragma once

#include <vector>

#include "trivet/kernels/semiring.hpp"
#include "trivet/kernels/tile.hpp"

namespace trivet::detail {

/// Takes a run of strips as soon as a kernel has made them.
using StripSink = FunctionRef<void(std::vector<Tile>)>;

/// The kernels that depend on the semiring. Behind this interface, the algebra is compiled once.
/// Every kernel uses all threads, and its result does not depend on how many there are.
class Kernels {
 public:
  [[nodiscard]] virtual const char* semiring() const = 0;
  [[nodiscard]] virtual Values zero() const = 0;
  /// `count` times the semiring's one.
  [[nodiscard]] virtual Values ones(std::size_t count) const = 0;
  /// Of `min` and `max`, the one that moves away from zero.
  [[nodiscard]] virtual Repeats stronger() const = 0;

  /// A tile that is not dense as it is; a dense one in compressed rows.
  [[nodiscard]] virtual Tile compressed(const Tile& tile) const = 0;
  /// A whole tile with one row or one column, as a dense one.
  [[nodiscard]] virtual Tile dense(const Tile& tile) const = 0;
  [[nodiscard]] virtual Tile without_zeros(const Tile& tile) const = 0;

  // These two keep the zeros that they make.

  /// Folds the repeats in the result of `sort_triples`, in order.
  [[nodiscard]] virtual Tile combine_repeats(const Tile& sorted, Repeats rule) const = 0;
  /// The cells of two whole tiles, with any dictionaries.
  [[nodiscard]] virtual Tile merge(const Tile& a, const Tile& b, Repeats rule) const = 0;

  /// The product of two whole tiles, in at least one strip. Runs of strips have about `run_bytes`.
  virtual void multiply(const Tile& a, const Tile& b, std::size_t run_bytes, StripSink emit) const = 0;
  /// Each entry times the single value `factor`, which stands on the left or the right.
  [[nodiscard]] virtual Tile scale(const Tile& tile, const Values& factor, bool from_left) const = 0;
  /// The sum of all entries, as a single value.
  [[nodiscard]] virtual Values total(const Tile& tile) const = 0;

 protected:
  ~Kernels() = default;
};

}  // namespace trivet::detail
