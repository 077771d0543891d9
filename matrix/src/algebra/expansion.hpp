#pragma once

#include <unordered_map>

#include "algebra/chain.hpp"

namespace trivet::detail {

/// Opens a formula into a chain of factors, as far as the laws of its semiring allow: nested products and powers are
/// flattened, transposes go to the leaves, constants come out, and what selects or sums keys goes to an outer factor.
///
/// A node that the plan reads twice stays closed, so that it is computed once. Only a chain with a vector at its end
/// opens such a matrix too, since a vector passes through the factors for less than the product costs.
class Expansion {
 public:
  Expansion(const Rewriter& rewriter, bool ends_in_vector) : rewriter_(rewriter), ends_in_vector_(ends_in_vector) {}

  /// The factors are as they were written, and not yet rewritten. A formula that stays closed is its own only factor.
  [[nodiscard]] Chain of_root(const Formula& formula) { return open(formula); }
  /// The same for an operand, which stays closed if it is a vector, or if others read it.
  [[nodiscard]] Chain of_operand(const Formula& formula);

 private:
  [[nodiscard]] Chain open(const Formula& formula);
  [[nodiscard]] Chain of_factor(const Formula& formula);
  [[nodiscard]] std::optional<Chain> by_rule(const FormulaMeaning& meaning);
  [[nodiscard]] std::optional<Chain> with_outer_factor_changed(const FormulaMeaning& meaning);
  [[nodiscard]] std::size_t most_factors() const;

  const Rewriter& rewriter_;
  bool ends_in_vector_;
  std::unordered_map<NodePtr, Chain> opened_;
};

}  // namespace trivet::detail
