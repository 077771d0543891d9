#include "algebra/chain.hpp"

#include <fmt/core.h>

#include <map>

#include "algebra/banding.hpp"
#include "algebra/chain_order.hpp"

namespace trivet::detail {
namespace {

/// What a lowering keeps of a factor. It holds no node, so that a stored operand is freed with its last reader.
struct FactorFacts {
  MatrixType type;  ///< before it is transposed
  bool transposed, diagonal;
  std::string name;
};

std::vector<FactorFacts> facts_of(const Chain& chain) {
  std::vector<FactorFacts> facts;
  std::map<const Node*, std::size_t> numbers;
  for (const auto& [formula, transposed, diagonal] : chain.factors) {
    const std::size_t number = numbers.emplace(formula.node.get(), numbers.size() + 1).first->second;
    const std::string name = formula.name.empty() ? "#" + std::to_string(number) : formula.name;
    facts.push_back({formula.type, transposed, diagonal,
                     diagonal     ? "diag(" + name + ")"
                     : transposed ? name + "'"
                                  : name});
  }
  return facts;
}

TilePipe scaled(TilePipe matrix, std::span<const Values> constants) {
  for (const Values& constant : constants) matrix = lower_scale(matrix, constant, true);
  return matrix;
}

/// For a vector whose last step only sums, scales or transposes it.
TilePipe light(TilePipe vector) {
  vector.step()->is_light = true;
  return vector;
}

TilePipe turned(const TilePipe& vector) { return light(lower_vector_transpose(vector)); }

/// `vector` times a factor, or the factor times it.
TilePipe pass_through(Planner& planner, const TilePipe& vector, bool is_row, const TilePipe& factor,
                      const FactorFacts& facts) {
  const auto product = [&](const TilePipe& x, bool row, const TilePipe& a) {
    return light(row ? lower_product(planner, x, a) : lower_product(planner, a, x));
  };
  if (facts.diagonal) return lower_scale_along(vector, is_row ? col_axis : row_axis, factor);
  if (!facts.transposed) return product(vector, is_row, factor);
  if (facts.type.has_unit() || !factor.kernels().laws().commutative)
    return product(vector, is_row, lower_transpose(factor));
  return turned(product(turned(vector), !is_row, factor));
}

/// Measures the stored factors of a chain, each fact once.
class Survey {
 public:
  Survey(Planner& planner, std::span<const TilePipe> stored, std::span<const FactorFacts> facts, Where where)
      : planner_(planner.measuring()), stored_(stored), facts_(facts), where_(where) {}

  Shape shape(std::size_t i) {
    const auto [known, is_new] = shapes_.try_emplace(stored_[i].step().get());
    if (is_new) {
      const auto size = [](const Tile& tile) { return single(static_cast<double>(tile.size())); };
      known->second = {static_cast<double>(count_keys(planner_, stored_[i], row_axis)),
                       static_cast<double>(count_keys(planner_, stored_[i], col_axis)),
                       *value_of(planner_, lower_total(stored_[i], real_type(), size)).as<double>()};
    }
    const Shape own = known->second;
    return facts_[i].transposed ? Shape{own.cols, own.rows, own.entries} : own;
  }

  /// The multiplications of factor `i` times the next, exactly: a few hubs can make most of them.
  double multiplications(std::size_t i) {
    return evaluate_real(planner_,
                         multiply(transpose(entries_by_key(i, col_axis), where_), entries_by_key(i + 1, row_axis)));
  }

 private:
  /// As a column.
  Formula entries_by_key(std::size_t i, Axis axis) {
    if (facts_[i].transposed) axis = across(axis);
    const std::pair key(stored_[i].step().get(), axis);
    if (!sizes_.contains(key)) {
      const Formula counts = sizes({stored_node(stored_[i].step()), facts_[i].type, where_}, axis, where_);
      sizes_.emplace(key, materialize(planner_, as_column(counts, axis, where_)));
    }
    return sizes_.at(key);
  }

  Planner planner_;
  std::span<const TilePipe> stored_;
  std::span<const FactorFacts> facts_;
  Where where_;
  std::map<const Step*, Shape> shapes_;
  std::map<std::pair<const Step*, Axis>, Formula> sizes_;
};

Shape assumed_shape(const FactorFacts& facts) {
  constexpr double keys = 1e6;
  constexpr double entries_per_key = 16;
  const MatrixType type = facts.transposed ? facts.type.transposed() : facts.type;
  return {type.is_unit(row_axis) ? 1 : keys, type.is_unit(col_axis) ? 1 : keys,
          type.has_unit() ? keys : keys * entries_per_key};
}

/// `stored` has the factors before they are transposed; it is empty where there is nothing to choose.
ChainOrder choose_order(Planner& planner, std::span<const TilePipe> stored, std::span<const FactorFacts> facts,
                        std::span<const std::size_t> identities, ChainUse use, Where where) {
  for (const TilePipe& factor : stored) planner.measure(factor.step());
  const auto waiting = std::ranges::find(stored, nullptr, [](const TilePipe& factor) { return factor.step()->result; });
  if (waiting != stored.end())
    planner.measure(waiting->step(), "the order of a product, shown here as for factors of one size");
  const bool measured = !stored.empty() && waiting == stored.end();

  Survey survey(planner, stored, facts, where);
  std::vector<ChainFactor> factors;
  for (std::size_t i = 0; i < facts.size(); ++i)
    factors.push_back({identities[i], measured ? survey.shape(i) : assumed_shape(facts[i]), 0});
  const bool is_plain = factors.size() == 2 || factors.front().shape.rows == 1 || factors.back().shape.cols == 1;
  for (std::size_t i = 0; i + 1 < factors.size(); ++i) {
    const Shape a = factors[i].shape;
    const Shape b = factors[i + 1].shape;
    if (a.entries == 0 || b.entries == 0) continue;
    const bool is_even = a.entries == a.rows * a.cols || b.entries == b.rows * b.cols;
    factors[i].meeting = !measured || is_plain || is_even ? 1 / std::max(a.cols, b.rows)
                                                          : survey.multiplications(i) / a.entries / b.entries;
  }

  ChainOrder order = best_order(factors, use);
  if (facts.size() > 2 && planner.is_dry()) {
    std::vector<std::string> names;
    for (const FactorFacts& factor : facts) names.push_back(factor.name);
    planner.note("multiply as " + order.text(names) +
                 (measured ? fmt::format(", about {:.0f} multiplications", order.multiplications()) : ""));
  }
  return order;
}

/// The products of an order, as steps. The constants go to the smaller side of the last product.
class OrderLowering {
 public:
  OrderLowering(Planner& planner, ChainOrder order, std::span<const TilePipe> factors,
                std::span<const Values> constants, bool has_vectors, ChainUse use)
      : planner_(planner), parts_(std::move(order.parts)), constants_(constants), uses_(parts_.size()) {
    for (const ChainOrder::Part& part : parts_) {
      if (part.right == ChainOrder::none) continue;
      ++uses_[part.left];
      ++uses_[part.right];
    }
    const std::size_t skipped =
        use == ChainUse::diagonal ? larger_side() : ChainOrder::none;  // only its masked cells are formed
    for (const ChainOrder::Part& part : std::span(parts_).first(parts_.size() - 1)) {
      if (part.right != ChainOrder::none && made_.size() == skipped && uses_[skipped] == 1) {
        made_.push_back(factors[0]);
        continue;
      }
      TilePipe pipe = part.right == ChainOrder::none ? factors[part.left]
                                                     : lower_product(planner_, made_[part.left], made_[part.right]);
      if (!has_vectors) pipe = fitted(planner, pipe);
      made_.push_back(uses_[made_.size()] > 1 ? pipe.stored() : pipe);
    }
  }

  [[nodiscard]] TilePipe product(const ProductEnding& ending, const TilePipe* mask) const {
    return lower_product(planner_, side(true), side(false), ending, mask);
  }

  /// The diagonal of `L * R` is the row sums of the Hadamard product of `L` and the transpose of `R`. So the larger
  /// side, if it is a product, is needed only at the cells of the other.
  [[nodiscard]] TilePipe diagonal() const {
    const bool left_is_larger = !left_is_smaller();
    const std::size_t larger = larger_side();
    const TilePipe smaller = side(!left_is_larger).stored();
    const TilePipe turned = lower_transpose(smaller).stored();
    const ChainOrder::Part& part = parts_[larger];
    const TilePipe other = part.right == ChainOrder::none || uses_[larger] > 1
                               ? made_[larger]
                               : lower_product(planner_, made_[part.left], made_[part.right], {}, &turned);
    return lower_sums(
        left_is_larger ? lower_hadamard(other, turned, false) : lower_hadamard(smaller, lower_transpose(other), false),
        row_axis);
  }

 private:
  [[nodiscard]] bool left_is_smaller() const {
    return parts_[parts_.back().left].shape.entries < parts_[parts_.back().right].shape.entries;
  }
  [[nodiscard]] std::size_t larger_side() const { return left_is_smaller() ? parts_.back().right : parts_.back().left; }
  [[nodiscard]] TilePipe side(bool left) const {
    return scaled(made_[left ? parts_.back().left : parts_.back().right],
                  left == left_is_smaller() ? constants_ : constants_.first(0));
  }

  Planner& planner_;
  std::vector<ChainOrder::Part> parts_;
  std::span<const Values> constants_;
  std::vector<std::size_t> uses_;
  std::vector<TilePipe> made_;
};

}  // namespace

Formula multiply_through(const Chain& chain, Where where) {
  std::vector<Formula> operands;
  for (const Factor& factor : chain.factors) operands.push_back(factor.formula);
  const bool is_row = chain.type().is_unit(row_axis);
  const auto lower = [is_row, facts = facts_of(chain), constants = chain.constants](Planner& planner, auto in) {
    constexpr std::size_t longest_stage = 16;  // products; a stage holds all its vectors, and recurses along them
    const auto place = [&](std::size_t step) { return is_row ? step : in.size() - 1 - step; };
    if (in.size() > 2 && planner.is_dry()) {
      std::string text = facts[place(0)].name;
      for (std::size_t step = 1; step < in.size(); ++step) {
        const std::string& name = facts[place(step)].name;
        text = fmt::format("({} * {})", is_row ? text : name, is_row ? name : text);
      }
      planner.note("multiply as " + text);
    }
    TilePipe vector = facts[place(0)].transposed ? turned(in[place(0)]) : in[place(0)];
    for (std::size_t step = 1; step < in.size(); ++step) {
      if (step % longest_stage == 0) planner.measure((vector = vector.stored()).step());
      vector = pass_through(planner, vector, is_row, in[place(step)], facts[place(step)]);
    }
    return light(scaled(vector, constants));
  };
  return make_formula(std::move(operands), chain.type(), where, lower);
}

Formula multiply_in_best_order(const Chain& chain, std::vector<Formula> upright, const Wanted& wanted, Where where) {
  const std::size_t count = upright.size();
  std::vector<std::size_t> identities;
  for (const Formula& factor : upright)
    identities.push_back(
        static_cast<std::size_t>(std::ranges::find(upright, factor.node, &Formula::node) - upright.begin()));
  // Listed twice, a factor is stored, and so can be measured before it is used.
  std::vector<Formula> operands = std::move(upright);
  const std::size_t surveyed = count > 2 || !chain.constants.empty() ? count : 0;
  for (std::size_t i = 0; i < surveyed; ++i) operands.push_back(chain.factors[i].formula);
  if (wanted.mask) operands.push_back(*wanted.mask);

  const ChainUse use = wanted.diagonal                           ? ChainUse::diagonal
                       : wanted.mask || wanted.ending.whole_sums ? ChainUse::cut_down
                                                                 : ChainUse::stored;
  const auto lower = [=, ending = wanted.ending, facts = facts_of(chain), constants = chain.constants](Planner& planner,
                                                                                                       auto in) {
    const bool has_vectors =
        std::ranges::any_of(facts, [](const FactorFacts& factor) { return factor.type.has_unit(); });
    const OrderLowering steps(planner,
                              choose_order(planner, in.subspan(count, surveyed), facts, identities, use, where),
                              in.first(count), constants, has_vectors, use);
    return use == ChainUse::diagonal ? steps.diagonal()
                                     : steps.product(ending, in.size() > count + surveyed ? &in.back() : nullptr);
  };
  const MatrixType type =
      wanted.ending.maps.empty() ? chain.type() : chain.type().with_values_of(wanted.ending.maps.back().result);
  return make_formula(std::move(operands), wanted.diagonal ? type.along(row_axis) : type, where, lower);
}

}  // namespace trivet::detail
