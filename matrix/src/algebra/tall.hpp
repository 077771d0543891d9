#pragma once

#include <span>
#include <vector>

#include "trivet/algebra/formula.hpp"

// Tall, dense blocks of `double`: any row keys, and columns numbered from 1. An operation takes several as one matrix,
// side by side, and makes one pass over them. It is a join on the row band.

namespace trivet::detail {

struct Tall {
  Formula formula;
  std::size_t width;
};

/// A small matrix in the caller's memory, row by row.
using Small = std::vector<double>;

/// A block over the keys of a column vector, of values drawn evenly between -1 and 1.
[[nodiscard]] Tall random_block(const Formula& column, std::size_t width, std::uint64_t seed);

/// The transpose of the last block times all of them. A dry run gives zeros.
[[nodiscard]] Small cross_products(Planner& planner, std::span<const Tall> blocks);

/// The blocks times a small matrix with `width` columns.
[[nodiscard]] Tall combination(std::span<const Tall> blocks, Small factor, std::size_t width);

/// For each column, its entry of largest magnitude: the first of those that agree to eight digits.
[[nodiscard]] Small leading_entries(Planner& planner, const Tall& block);

}  // namespace trivet::detail
