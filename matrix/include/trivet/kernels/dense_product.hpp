#pragma once

#include <optional>

#include "trivet/kernels/kernels.hpp"

// Products of `float` or `double` tiles on Eigen, in ordinary arithmetic. Each declines where the sparse kernel is
// cheaper, or where an infinite value would meet an absent one.

namespace trivet::detail {

/// As `Kernels::multiply`; false if it has declined.
template <class V>
[[nodiscard]] bool multiply_dense(const Kernels& kernels, const Tile& a, const Tile& b, const ProductOutput& output);

/// As `Kernels::multiply_masked`, by a dot product for each cell of the mask.
template <class V>
[[nodiscard]] std::optional<Tile> sample_dense(const Kernels& kernels, const Tile& a, const Tile& b, const Tile& mask);

}  // namespace trivet::detail
