// The rules for formulas. They open products into chains, and hand each chain what its reader wants of it, so that a
// masked, filtered, summed or traced product is never stored.

#include "algebra/expansion.hpp"

namespace trivet::detail {
namespace {

std::size_t count_matrices(const Chain& chain) {
  return static_cast<std::size_t>(std::ranges::count(chain.factors, false, &Factor::diagonal));
}

std::uintptr_t address(const Formula& formula) { return reinterpret_cast<std::uintptr_t>(formula.node.get()); }

class Rules {
 public:
  Rules(const NodePtr& node, const FormulaMeaning& meaning, Rewriter& rewriter)
      : self_{node, meaning.type, meaning.where},
        operation_(meaning.operation),
        operands_(meaning.operands),
        rewriter_(rewriter) {}

  NodePtr apply() {
    NodePtr node = by_kind();
    if (!node && operation_.map.transform) node = fused(self_, false);
    if (!node && operation_.streams) {
      if (NodePtr first = rewriter_.is_shared(*operands_[0].node) ? nullptr : fused(operands_[0], true))
        node = with_operand(0, std::move(first));
    }
    return node;
  }

 private:
  NodePtr by_kind() {
    switch (operation_.kind) {
      case Operation::product:
      case Operation::power:
      case Operation::transpose:
      case Operation::on_axis: return reordered();
      case Operation::total: return summed_through();
      case Operation::main_diagonal: return diagonal_of_product();
      case Operation::keep_cells: return masked(0);
      case Operation::hadamard:
        for (const std::size_t side : {0, 1}) {
          if (NodePtr product = masked(side)) return with_operand(side, std::move(product));
        }
        return nullptr;
      default: return nullptr;
    }
  }

  NodePtr reordered() {
    const Chain chain = Expansion(rewriter_, self_.type.has_unit()).of_root(self_);
    return chain.factors[0].formula.node == self_.node ? nullptr : product_of(chain).node;
  }

  /// The sum of a product is that of its row sums, which are a product with a vector.
  NodePtr summed_through() {
    const Formula& matrix = operands_[0];
    if (matrix.type.has_unit() || !matrix.type.kernels->laws().regroups) return nullptr;
    if (Expansion(rewriter_, true).of_operand(matrix).factors.size() < 2) return nullptr;
    return with_operand(0, rewriter_.rewritten(sums(matrix, row_axis, self_.where).node));
  }

  /// The diagonal of `L * R` is the row sums of the Hadamard product of `L` and the transpose of `R`.
  NodePtr diagonal_of_product() {
    const std::optional<Chain> opened = matrix_product(operands_[0]);
    if (!opened) return nullptr;
    Chain rest = without_diagonals(rewritten(*opened));
    const Factor last = rest.factors.back();
    rest.factors.pop_back();
    const Formula turned = upright({last.formula, !last.transposed});
    return sums(hadamard(ordered(rest, {}, &turned), turned, self_.where, false), row_axis, self_.where).node;
  }

  /// The operand on `side` at the cells of the other one, if it is a product.
  NodePtr masked(std::size_t side) {
    const std::optional<Chain> chain = matrix_product(operands_[side]);
    if (!chain) return nullptr;
    const Formula mask = rewritten(operands_[1 - side]);
    return ordered(without_diagonals(rewritten(*chain)), {}, &mask).node;
  }

  /// `formula` with its strip maps inside the product beneath them, if there is one.
  NodePtr fused(Formula formula, bool whole_sums) {
    ProductEnding ending{.whole_sums = whole_sums};
    for (const FormulaMeaning* meaning = meaning_of(formula); meaning != nullptr && meaning->operation.map.transform;
         meaning = meaning_of(formula)) {
      ending.maps.insert(ending.maps.begin(), meaning->operation.map);
      ending.whole_sums |= meaning->operation.map.selects;
      formula = meaning->operands[0];
      if (rewriter_.is_shared(*formula.node)) return nullptr;
    }
    const std::optional<Chain> chain = matrix_product(formula);
    return chain ? ordered(without_diagonals(rewritten(*chain)), ending, nullptr).node : nullptr;
  }

  /// The chain of an operand that is a matrix and a product of at least two.
  [[nodiscard]] std::optional<Chain> matrix_product(const Formula& formula) const {
    if (formula.type.has_unit()) return std::nullopt;
    Chain chain = Expansion(rewriter_, false).of_operand(formula);
    return count_matrices(chain) < 2 ? std::nullopt : std::optional(std::move(chain));
  }

  // What follows builds the new nodes.

  Formula rewritten(Formula formula) {
    formula.node = rewriter_.rewritten(formula.node);
    return formula;
  }
  Chain rewritten(Chain chain) {
    for (Factor& factor : chain.factors) factor.formula = rewritten(factor.formula);
    return chain;
  }

  NodePtr with_operand(std::size_t place, NodePtr operand) {
    std::vector<NodePtr> inputs = self_.node->inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (i != place) inputs[i] = rewriter_.rewritten(inputs[i]);
    }
    inputs[place] = std::move(operand);
    return Rewriter::with_inputs(self_.node, std::move(inputs));
  }

  enum Shared : std::uint8_t { a_transpose, a_row_scaling, a_col_scaling, a_product };

  /// What `make` gives, or the equal formula that it gave before.
  template <class Make>
  Formula once(const std::vector<std::uintptr_t>& description, const MatrixType& type, const Make& make) {
    return {rewriter_.shared(description, [&] { return make().node; }), type, self_.where};
  }

  Formula upright(const Factor& factor) {
    if (factor.diagonal) return diagonal_matrix(factor.formula, self_.where);
    if (!factor.transposed) return factor.formula;
    return once({a_transpose, address(factor.formula)}, factor.type(),
                [&] { return transpose(factor.formula, self_.where); });
  }

  Factor scaled(const Factor& factor, Axis axis, const Formula& column) {
    const Formula matrix = upright(factor);
    return {once({axis == row_axis ? a_row_scaling : a_col_scaling, address(matrix), address(column)}, matrix.type,
                 [&] { return scale_along(matrix, axis, column); })};
  }

  /// A diagonal scales the rows of the factor after it or, at the end, the columns of the one before.
  Chain without_diagonals(const Chain& chain) {
    std::vector<Factor> factors = chain.factors;
    std::size_t last = factors.size() - 1;
    while (last > 0 && factors[last].diagonal) --last;
    for (const Factor& diagonal : std::span(factors).subspan(last + 1))
      factors[last] = scaled(factors[last], col_axis, diagonal.formula);
    std::vector<Factor> reversed = {factors[last]};
    while (last-- > 0) {
      if (factors[last].diagonal) {
        reversed.back() = scaled(reversed.back(), row_axis, factors[last].formula);
      } else {
        reversed.push_back(factors[last]);
      }
    }
    return {{reversed.rbegin(), reversed.rend()}, chain.constants};
  }

  /// Of a rewritten chain without diagonals. A single factor takes no ending, and needs no mask.
  Formula ordered(const Chain& chain, const ProductEnding& ending, const Formula* mask) {
    std::vector<Formula> factors;
    factors.reserve(chain.factors.size());
    for (const Factor& factor : chain.factors) factors.push_back(upright(factor));
    if (factors.size() > 1) return multiply_in_best_order(chain, std::move(factors), ending, mask, self_.where);
    for (const Values& constant : chain.constants) factors[0] = scale(factors[0], constant, true);
    return factors[0];
  }

  Formula product_of(const Chain& written) {
    const Chain chain = rewritten(written);
    const auto make = [&] {
      return self_.type.has_unit() && chain.factors.size() > 1 ? multiply_through(chain, self_.where)
                                                               : ordered(without_diagonals(chain), {}, nullptr);
    };
    std::vector<std::uintptr_t> description = {a_product};
    for (const Factor& factor : chain.factors)
      description.insert(description.end(), {address(factor.formula), factor.diagonal     ? 2U
                                                                      : factor.transposed ? 1U
                                                                                          : 0U});
    return chain.constants.empty() ? once(description, self_.type, make) : make();
  }

  Formula self_;
  const Operation& operation_;
  const std::vector<Formula>& operands_;
  Rewriter& rewriter_;
};

}  // namespace

NodePtr FormulaMeaning::rewrite(const NodePtr& node, Rewriter& rewriter) const {
  return Rules(node, *this, rewriter).apply();
}

}  // namespace trivet::detail
