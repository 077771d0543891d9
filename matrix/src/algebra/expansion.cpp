#include "algebra/expansion.hpp"

namespace trivet::detail {
namespace {

Chain closed(const Formula& formula) { return {{{formula}}}; }

void append(Chain& chain, const Chain& more) {
  chain.factors.append_range(more.factors);
  chain.constants.append_range(more.constants);
}

Chain transposed(Chain chain) {
  std::ranges::reverse(chain.factors);
  for (Factor& factor : chain.factors) factor.transposed = !factor.transposed && !factor.diagonal;
  return chain;
}

}  // namespace

// The search for the best order takes the fourth power of the length. A vector needs none.
std::size_t Expansion::most_factors() const { return ends_in_vector_ ? 10'000 : 64; }

Chain Expansion::of_operand(const Formula& formula) {
  if (formula.type.has_unit()) return closed(formula);
  if (ends_in_vector_ || !rewriter_.is_shared(*formula.node)) return open(formula);
  // A transpose or a diagonal of something closed costs nothing to open.
  const FormulaMeaning* const meaning = meaning_of(formula);
  if (meaning == nullptr) return closed(formula);
  if (meaning->operation.kind != Operation::transpose && meaning->operation.kind != Operation::diagonal_matrix)
    return closed(formula);
  Chain chain = open(formula);
  return chain.factors.size() == 1 && chain.factors[0].formula.node == meaning->operands[0].node ? chain
                                                                                                 : closed(formula);
}

/// An operand of a product.
Chain Expansion::of_factor(const Formula& formula) {
  Chain chain = of_operand(formula);
  return chain.factors.size() == 1 || formula.type.kernels->laws().regroups ? chain : closed(formula);
}

Chain Expansion::open(const Formula& formula) {
  const FormulaMeaning* const meaning = meaning_of(formula);
  if (meaning == nullptr) return closed(formula);
  if (const auto known = opened_.find(formula.node); known != opened_.end()) return known->second;
  std::optional<Chain> chain = by_rule(*meaning);
  if (!chain || chain->factors.size() + chain->constants.size() > most_factors()) chain = closed(formula);
  if (rewriter_.is_shared(*formula.node)) opened_.emplace(formula.node, *chain);
  return *std::move(chain);
}

std::optional<Chain> Expansion::by_rule(const FormulaMeaning& meaning) {
  const Operation& operation = meaning.operation;
  const Laws laws = meaning.type.kernels->laws();
  Chain chain;
  switch (operation.kind) {
    case Operation::product:
      chain = of_factor(meaning.operands[0]);
      append(chain, of_factor(meaning.operands[1]));
      return chain;
    case Operation::power: {
      const Chain base = of_factor(meaning.operands[0]);
      if (operation.exponent > most_factors() / (base.factors.size() + base.constants.size())) return std::nullopt;
      for (std::size_t i = 0; i < operation.exponent; ++i) append(chain, base);
      return chain;
    }
    case Operation::transpose:
      chain = of_operand(meaning.operands[0]);
      return transposed(chain.factors.size() == 1 || laws.commutative ? chain : closed(meaning.operands[0]));
    case Operation::diagonal_matrix: return Chain{{{.formula = meaning.operands[0], .diagonal = true}}};
    case Operation::scale:
      if (!laws.commutative || !laws.regroups) return std::nullopt;
      chain = of_operand(meaning.operands[0]);
      chain.constants.push_back(operation.constant);
      return chain;
    case Operation::linear:
    case Operation::on_axis: return laws.regroups ? with_outer_factor_changed(meaning) : std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<Chain> Expansion::with_outer_factor_changed(const FormulaMeaning& meaning) {
  const Operation& operation = meaning.operation;

  Chain chain = of_operand(meaning.operands[0]);
  Factor& outer = operation.axis == row_axis ? chain.factors.front() : chain.factors.back();
  if (chain.factors.size() == 1 && (!outer.transposed || operation.kind == Operation::linear)) return std::nullopt;
  const Formula matrix = outer.diagonal ? diagonal_matrix(outer.formula, meaning.where) : outer.formula;
  outer = {operation.on_factor(matrix, outer.transposed ? across(operation.axis) : operation.axis), outer.transposed};
  return chain;
}

}  // namespace trivet::detail
