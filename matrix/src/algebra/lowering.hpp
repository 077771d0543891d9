#pragma once

#include "algebra/operation.hpp"

// The lowerings that more than one operation is built from.

namespace trivet::detail {

inline constexpr std::array<const char*, 2> group_by_band = {"group by row band", "group by column band"};

/// What a product does beyond multiplying.
struct ProductEnding {
  /// Applied to each strip inside the kernel, or else after the partial products are added.
  std::vector<StripMap> maps = {};
  /// Whether each task makes finished sums, so that no part of the product is shuffled.
  bool whole_sums = false;
};

/// With a mask, only the cells that it has.
[[nodiscard]] TilePipe lower_product(Planner& planner, const TilePipe& left, const TilePipe& right,
                                     const ProductEnding& ending = {}, const TilePipe* mask = nullptr);
[[nodiscard]] TilePipe lower_transpose(const TilePipe& matrix);
/// A vector that has every entry keeps only its values, which is all that a product takes.
[[nodiscard]] TilePipe lower_vector_transpose(const TilePipe& vector);
[[nodiscard]] TilePipe lower_scale(const TilePipe& matrix, const Values& factor, bool from_left);
[[nodiscard]] TilePipe lower_scale_along(const TilePipe& matrix, Axis axis, const TilePipe& column);

/// With the keys of both, or else those of `a`.
[[nodiscard]] TilePipe lower_hadamard(const TilePipe& a, const TilePipe& b, bool unite_keys);
[[nodiscard]] TilePipe lower_sums(const TilePipe& matrix, Axis axis);

/// Runs the stages of a scalar, and returns its value.
[[nodiscard]] Values value_of(Planner& planner, const TilePipe& scalar);

/// Adds up the scalar that `of_strip` gives for each strip, in the arithmetic of `result`.
[[nodiscard]] TilePipe lower_total(const TilePipe& matrix, const MatrixType& result, ValuesOf of_strip);

/// Finishes the results of `partial_norm`.
[[nodiscard]] TilePipe lower_norm(const TilePipe& partials, Norm norm, const MatrixType& type);

/// Whether a matrix of this measured size may be held whole.
[[nodiscard]] inline bool fits_in_memory(const Planner& planner, std::uint64_t bytes) {
  return bytes <= planner.resources().budget / 2;
}

/// The number of keys on `axis` of a stored matrix. A dry run gives 0.
[[nodiscard]] std::uint64_t count_keys(Planner& planner, const TilePipe& matrix, Axis axis);

}  // namespace trivet::detail
