#pragma once

#include "algebra/tile_pipe.hpp"
#include "trivet/plan/rewriter.hpp"

namespace trivet::detail {

/// An operation that needs one strip at a time.
struct StripMap {
  const char* name = "";
  MatrixType result = {};
  Transform transform = {};
  bool selects = false;  ///< whether it may keep much less than it gets
  bool symmetric = true;
  bool drops_diagonal = false;
  Best best = {};  ///< unless its count is 0, it keeps these of each row
};

/// Of a matrix of `double`.
[[nodiscard]] StripMap keeping_best(const MatrixType& type, Best best);

/// What the optimizer knows of a formula's node.
struct Operation {
  enum Kind : std::uint8_t {
    other,
    product,
    power,  ///< by `exponent`
    transpose,
    diagonal_matrix,  ///< of a column
    scale,            ///< by `constant`
    on_axis,          ///< it selects, merges or sums the keys of `axis`, and so may be done to a product's outer factor
    linear,           ///< it may be done to the outer factor on the side of `axis`, where that helps another rule
    keys,             ///< of `axis`
    sum,
    total,
    norm,  ///< `which_norm`, of all entries
    main_diagonal,
    keep_cells,
    hadamard,
  };
  Kind kind = other;
  /// Whether it takes its first operand strip by strip, and keeps little of it.
  bool streams = false;
  bool is_arithmetic = false;  ///< whether it only adds and scales, where its kind does not say so
  StripMap map = {};           ///< if it has a transform, that is the whole operation
  Values constant = {};
  std::size_t exponent = 0;
  Norm which_norm = Norm::l1;
  Axis axis = row_axis;
  std::function<Formula(const Formula&, Axis)> on_factor = {};
};

/// The `Meaning` of a formula's node. Its rules are in optimizer.cpp.
struct FormulaMeaning final : Meaning {
  Operation operation;
  std::vector<Formula> operands;
  MatrixType type;
  Where where;

  FormulaMeaning(Operation what, std::vector<Formula> of, const MatrixType& result, Where place)
      : operation(std::move(what)), operands(std::move(of)), type(result), where(place) {}
  [[nodiscard]] NodePtr rewrite(const NodePtr& node, Rewriter& rewriter) const override;
};

/// Null where the optimizer knows nothing of the formula.
[[nodiscard]] const FormulaMeaning* meaning_of(const Formula& formula);

/// Makes the formula that `lower` describes, from the pipes of its operands.
using TileLowering = std::function<TilePipe(Planner&, std::span<const TilePipe>)>;
[[nodiscard]] Formula make_formula(std::vector<Formula> operands, const MatrixType& type, Where where,
                                   TileLowering lower, Operation operation = {});

/// A formula times a constant, in ordinary arithmetic on `double`.
struct Term {
  Formula formula;
  double factor;
};
/// Their sum, scaled in the pass that adds.
[[nodiscard]] Formula add_scaled(const Term& a, const Term& b);
/// The norm of that sum, which is not stored where both are dense.
[[nodiscard]] Formula norm_of_sum(const Term& a, const Term& b, Norm norm, Where where);

/// A vector that lies along `axis`, as a column.
[[nodiscard]] inline Formula as_column(const Formula& vector, Axis axis, Where where) {
  return axis == row_axis ? vector : transpose(vector, where);
}

/// The formula of a strip map. `operation` may say more about it.
[[nodiscard]] Formula make_map(const Formula& a, Where where, StripMap map, Operation operation = {});

}  // namespace trivet::detail
