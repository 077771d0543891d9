#pragma once

#include "algebra/lowering.hpp"

// A product of many factors as one node, which picks its order when it is lowered.

namespace trivet::detail {

struct Factor {
  Formula formula;
  bool transposed = false;
  bool diagonal = false;  ///< the formula is then the column on its diagonal

  [[nodiscard]] MatrixType type() const {
    return diagonal     ? formula.type.with_key(col_axis, formula.type.keys[row_axis])
           : transposed ? formula.type.transposed()
                        : formula.type;
  }
};

struct Chain {
  std::vector<Factor> factors;
  std::vector<Values> constants = {};  ///< they commute with everything

  [[nodiscard]] MatrixType type() const {
    return factors.front().type().with_key(col_axis, factors.back().type().keys[col_axis]);
  }
};

/// For a chain that starts with a row vector or ends with a column vector. That vector passes through the factors one
/// by one, which reads each once: no order can do much better, so nothing is measured. No matrix is transposed where
/// the semiring commutes.
[[nodiscard]] Formula multiply_through(const Chain& chain, Where where);

/// What is wanted of a product of matrices.
struct Wanted {
  ProductEnding ending = {};
  std::optional<Formula> mask = {};
  bool diagonal = false;  ///< as a column
};

/// For a chain of at least two factors, none of them diagonal. `upright` has each factor with its transpose applied.
[[nodiscard]] Formula multiply_in_best_order(const Chain& chain, std::vector<Formula> upright, const Wanted& wanted,
                                             Where where);

}  // namespace trivet::detail
