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
      case Operation::product: return is_plain_product() ? nullptr : reordered();
      case Operation::power:
      case Operation::on_axis: return reordered();
      case Operation::transpose:
        if (NodePtr node = is_turned_map(self_) ? fused(self_, false) : nullptr) return node;
        return reordered();
      case Operation::sum:
        if (NodePtr node = balanced()) return node;
        return scaled_while_added();
      case Operation::norm: return norm_while_added();
      case Operation::keys: return keys_of_product();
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

  /// Whether it has no factor to open and no equal to share a result with. On small operands, planning it as a chain
  /// would take longer than the product.
  [[nodiscard]] bool is_plain_product() const {
    const auto is_closed = [](const Formula& factor) { return factor.type.has_unit() || !meaning_of(factor); };
    const auto is_shared = [&](const Formula& formula) { return rewriter_.is_shared(*formula.node); };
    return std::ranges::all_of(operands_, is_closed) && !std::ranges::all_of(operands_, is_shared) && !is_shared(self_);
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

  /// Many terms are added in pairs, so that each entry is merged a few times and not once for each term.
  NodePtr balanced() {
    std::vector<Formula> terms;
    for (std::vector<Formula> waiting = {operands_[1], operands_[0]}; !waiting.empty();) {
      const Formula term = std::move(waiting.back());
      waiting.pop_back();
      const FormulaMeaning* const meaning = meaning_of(term);
      if (meaning != nullptr && meaning->operation.kind == Operation::sum && !rewriter_.is_shared(*term.node)) {
        waiting.insert(waiting.end(), meaning->operands.rbegin(), meaning->operands.rend());
      } else {
        terms.push_back(term);
      }
    }
    return terms.size() < 4 ? nullptr : sum_of(terms).node;
  }

  /// An operand of a sum, with the constant by which it is scaled.
  [[nodiscard]] Term term_of(const Formula& operand) const {
    const FormulaMeaning* const meaning = meaning_of(operand);
    const bool is_scaled =
        meaning != nullptr && meaning->operation.kind == Operation::scale && !rewriter_.is_shared(*operand.node);
    return is_scaled ? Term{meaning->operands[0], *meaning->operation.constant.as<double>()} : Term{operand, 1};
  }

  NodePtr scaled_while_added() {
    if (self_.type.kernels != real_type().kernels) return nullptr;
    const Term a = term_of(operands_[0]);
    const Term b = term_of(operands_[1]);
    if (a.factor == 1 && b.factor == 1) return nullptr;
    const Term first = rewritten(a);
    return add_scaled(first, rewritten(b)).node;
  }

  /// The distance between two vectors, as at each step of an iteration.
  NodePtr norm_while_added() {
    const Formula& sum = operands_[0];
    const FormulaMeaning* const meaning = meaning_of(sum);
    if (meaning == nullptr || meaning->operation.kind != Operation::sum || rewriter_.is_shared(*sum.node) ||
        !sum.type.has_unit() || sum.type.kernels != real_type().kernels)
      return nullptr;
    const Term first = rewritten(term_of(meaning->operands[0]));
    return norm_of_sum(first, rewritten(term_of(meaning->operands[1])), operation_.which_norm, self_.where).node;
  }

  /// A product has the row keys of its first factor, and the column keys of its last.
  NodePtr keys_of_product() {
    const Chain chain = Expansion(rewriter_, true).of_operand(operands_[0]);
    const Factor& outer = operation_.axis == row_axis ? chain.factors.front() : chain.factors.back();
    if (outer.formula.node == operands_[0].node) return nullptr;
    const Axis axis = outer.diagonal ? row_axis : outer.transposed ? across(operation_.axis) : operation_.axis;
    const Formula keys = rewritten(operation_.on_factor(outer.formula, axis));
    return axis == operation_.axis ? keys.node : transpose(keys, self_.where).node;
  }

  NodePtr diagonal_of_product() {
    const std::optional<Chain> chain = matrix_product(operands_[0]);
    return chain ? ordered(*chain, {.diagonal = true}).node : nullptr;
  }

  /// The operand on `side` at the cells of the other one, if it is a product.
  NodePtr masked(std::size_t side) {
    const std::optional<Chain> chain = matrix_product(operands_[side]);
    return chain ? ordered(*chain, {.mask = rewritten(operands_[1 - side])}).node : nullptr;
  }

  /// Whether it is the transpose of a map that may just as well come after the transpose.
  [[nodiscard]] bool is_turned_map(const Formula& formula) const {
    const FormulaMeaning* const meaning = meaning_of(formula);
    if (meaning == nullptr || meaning->operation.kind != Operation::transpose) return false;
    const FormulaMeaning* const inner = meaning_of(meaning->operands[0]);
    return inner != nullptr && inner->operation.map.transform && inner->operation.map.symmetric &&
           !rewriter_.is_shared(*meaning->operands[0].node) && !rewriter_.is_shared(*inner->operands[0].node);
  }

  /// `formula` with its strip maps inside the product beneath them, if there is one.
  NodePtr fused(Formula formula, bool whole_sums) {
    ProductEnding ending{.whole_sums = whole_sums};
    for (const FormulaMeaning* meaning = meaning_of(formula); meaning != nullptr; meaning = meaning_of(formula)) {
      const bool turned = is_turned_map(formula);
      if (turned) meaning = meaning_of(meaning->operands[0]);
      if (!meaning->operation.map.transform) break;
      ending.maps.insert(ending.maps.begin(), meaning->operation.map);
      ending.whole_sums |= meaning->operation.map.selects;
      formula = turned ? transpose(meaning->operands[0], self_.where) : Formula(meaning->operands[0]);
      if (rewriter_.is_shared(*formula.node)) return nullptr;
    }
    if (std::vector<StripMap>& maps = ending.maps; maps.size() > 1 && maps[0].drops_diagonal && maps[1].best.count > 0)
      maps.insert(maps.begin(), keeping_best(maps[0].result, {maps[1].best.count + 1, maps[1].best.digits}));
    const std::optional<Chain> chain = matrix_product(formula);
    return chain ? ordered(*chain, {std::move(ending)}).node : nullptr;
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
  Term rewritten(const Term& term) { return {rewritten(term.formula), term.factor}; }
  Chain rewritten(Chain chain) {
    for (Factor& factor : chain.factors) factor.formula = rewritten(factor.formula);
    return chain;
  }

  Formula sum_of(std::span<const Formula> terms) {
    if (terms.size() == 1) return rewritten(terms[0]);
    const Formula first = sum_of(terms.first(terms.size() / 2));
    return add(first, sum_of(terms.subspan(terms.size() / 2)), Repeats::plus);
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

  /// Only a chain of two or more matrices can have something wanted of it.
  Formula ordered(const Chain& written, const Wanted& wanted) {
    const Chain chain = without_diagonals(rewritten(written));
    std::vector<Formula> factors;
    factors.reserve(chain.factors.size());
    for (const Factor& factor : chain.factors) factors.push_back(upright(factor));
    if (factors.size() > 1) return multiply_in_best_order(chain, std::move(factors), wanted, self_.where);
    for (const Values& constant : chain.constants) factors[0] = scale(factors[0], constant, true);
    return factors[0];
  }

  Formula product_of(const Chain& written) {
    const Chain chain = rewritten(written);
    const auto make = [&] {
      return self_.type.has_unit() && chain.factors.size() > 1 ? multiply_through(chain, self_.where)
                                                               : ordered(written, {});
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
