// Block Golub-Kahan bidiagonalization with thick restarts. It keeps orthonormal bases U and V and a small B with
// A V = U B. Each step multiplies the newest block of V by A, and the new block of U by A'. The singular triples of B
// approach those of A, and what is left over of the last product gives their residuals at no cost.
//
// A block is at least as wide as the rank, so every copy of a repeated value is found. Directions that vanish are
// dropped, and when none is left the result is exact.

#include "trivet/algorithms/svd.hpp"

#include <fmt/core.h>

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include "algebra/tall.hpp"
#include "trivet/plan/planner.hpp"

namespace trivet::detail {
namespace {

using Dense = Eigen::MatrixXd;
using Index = Eigen::Index;
using Basis = std::vector<Tall>;

constexpr double negligible = 1e-14;  // of the largest singular value

Index width_of(std::span<const Tall> basis) {
  std::size_t width = 0;
  for (const Tall& block : basis) width += block.width;
  return static_cast<Index>(width);
}

struct Triples {
  Eigen::VectorXd values;
  Dense left, right;
};

/// At most `count`, and none that is negligible. Squaring is much quicker, and good for values near the largest.
Triples largest_triples(const Dense& b, Index count) {
  constexpr double least_when_squared = 1e-6;
  count = std::min({count, b.rows(), b.cols()});
  if (count == 0) return {{}, Dense(b.rows(), 0), Dense(b.cols(), 0)};
  const Eigen::SelfAdjointEigenSolver<Dense> squared(Dense(b.transpose()) * b);
  const Eigen::VectorXd squares = squared.eigenvalues().tail(count).reverse();
  if (squares[count - 1] > least_when_squared * squares[0]) {
    Triples triples{squares.cwiseSqrt(), {}, squared.eigenvectors().rightCols(count).rowwise().reverse()};
    triples.left = Dense(b * triples.right) * triples.values.cwiseInverse().asDiagonal();
    return triples;
  }
  Dense square = Dense::Zero(std::max(b.rows(), b.cols()), std::max(b.rows(), b.cols()));
  square.topLeftCorner(b.rows(), b.cols()) = b;
  const Eigen::JacobiSVD<Dense, Eigen::NoQRPreconditioner> exact(square, Eigen::ComputeFullU | Eigen::ComputeFullV);
  while (count > 0 && exact.singularValues()[count - 1] <= negligible * exact.singularValues()[0]) --count;
  return {exact.singularValues().head(count), exact.matrixU().topLeftCorner(b.rows(), count),
          exact.matrixV().topLeftCorner(b.cols(), count)};
}

class Bidiagonalization {
 public:
  Bidiagonalization(Planner& planner, const Formula& a, Index rank, Index width, Index most, std::uint64_t seed)
      : rank_(rank),
        width_(width),
        most_(most),
        a_(a),
        turned_(materialize(planner, transpose(a, a.where))),
        next_(orthonormal(planner, turned_, random_block(keys(a, row_axis, a.type, a.where), width, seed), {}).block) {}

  /// Returns the largest relative residual.
  double step(Planner& planner) {
    if (next_.width == 0) return 0;
    if (width_of(right_) + width_ > most_) restart(planner);
    const auto [block, coefficients] = orthonormal(planner, a_, next_, left_);
    right_.push_back(next_);
    b_.conservativeResizeLike(Dense::Zero(coefficients.rows(), width_of(right_)));
    b_.rightCols(coefficients.cols()) = coefficients;
    triples_ = largest_triples(b_, 2 * width_);
    next_.width = 0;
    if (block.width == 0) return 0;

    left_.push_back(block);
    const Split rest = orthonormal(planner, turned_, block, right_);
    next_ = rest.block;
    const Dense residuals = Dense(rest.coefficients.bottomRows(static_cast<Index>(next_.width))) *
                            Dense(triples_.left.bottomRows(static_cast<Index>(block.width)));
    constexpr double smallest_resolved = 1e-8;  // below this share of the largest value, the error is an absolute one
    double worst = 0;
    for (Index i = 0; i < std::min(rank_, triples_.values.size()); ++i)
      worst = std::max(worst,
                       residuals.col(i).norm() / std::max(triples_.values[i], smallest_resolved * triples_.values[0]));
    return worst;
  }

  UntypedSvd result(Planner& planner, const Convergence& end, double unit) const {
    const Index found = std::min(rank_, triples_.values.size());
    std::vector<double> values(static_cast<std::size_t>(rank_));
    for (Index i = 0; i < found; ++i) values[i] = unit * triples_.values[i];
    const auto vectors = [&](const Basis& basis, const Formula& matrix, const Dense& factor) {
      if (found > 0) return combined(planner, basis, factor);
      return random_block(keys(matrix, row_axis, matrix.type, matrix.where), 0, 0);
    };
    const Small leading = leading_entries(planner, vectors(right_, turned_, triples_.right.leftCols(found)));
    const Eigen::VectorXd signs = Eigen::Map<const Eigen::VectorXd>(leading.data(), found).cwiseSign();
    return {end, values, vectors(left_, a_, triples_.left.leftCols(found) * signs.asDiagonal()).formula,
            vectors(right_, turned_, triples_.right.leftCols(found) * signs.asDiagonal()).formula};
  }

 private:
  /// A product as a basis and a new block, side by side, times the coefficients.
  struct Split {
    Tall block;
    Dense coefficients;
  };

  static Tall combined(Planner& planner, std::span<const Tall> basis, const Dense& factor) {
    const Dense by_rows = factor.transpose();
    const Tall sum = combination(basis, {by_rows.data(), by_rows.data() + by_rows.size()}, factor.cols());
    return {materialize(planner, sum.formula), sum.width};
  }

  /// Each pass takes the basis out of `matrix * factor` and makes the rest orthonormal, both from one set of cross
  /// products. A direction that drowns in their rounding is only magnified, and the next pass sees it clearly. The
  /// first needs only the newest block of the basis: the product has no more than rounding in the others.
  Split orthonormal(Planner& planner, const Formula& matrix, const Tall& factor, Basis all) {
    constexpr int most_passes = 8;
    const Index known = width_of(all);
    all.push_back({materialize(planner, multiply(matrix, factor.formula)), factor.width});
    auto width = static_cast<Index>(factor.width);
    Dense in_basis = Dense::Zero(known, width);
    Dense in_block = Dense::Identity(width, width);
    for (int pass = 0; pass < most_passes && width > 0; ++pass) {
      const std::span<const Tall> blocks =
          std::span(all).last(pass == 0 ? std::min<std::size_t>(2, all.size()) : all.size());
      const Index old = width_of(blocks) - width;
      const Small products = cross_products(planner, blocks);
      const Eigen::Map<const Dense> cross(products.data(), old + width, width);
      const Dense shared = cross.topRows(old);
      const double size = cross.bottomRows(width).trace();
      if (pass == 0) scale_ = std::max(scale_, std::sqrt(size));
      const Eigen::SelfAdjointEigenSolver<Dense> rest(cross.bottomRows(width) -
                                                      Dense(Dense(shared.transpose()) * shared));
      const Eigen::VectorXd lengths = rest.eigenvalues().cwiseMax(negligible * size).cwiseSqrt();
      const Dense parts = lengths.asDiagonal() * Dense(Dense(rest.eigenvectors().transpose()) * in_block);
      in_basis.bottomRows(old) += Dense(shared * in_block);

      std::vector<Index> kept;
      for (Index i = 0; i < width; ++i) {
        if (parts.row(i).norm() > negligible * scale_) kept.push_back(i);
      }
      const Dense turn = rest.eigenvectors()(Eigen::all, kept) * lengths(kept).cwiseInverse().asDiagonal();
      Dense combine(old + width, turn.cols());
      combine << -Dense(shared * turn), turn;
      all.back() = combined(planner, blocks, combine);
      in_block = parts(kept, Eigen::all);
      width = turn.cols();
      if (pass > 0 && (kept.empty() || lengths[kept[0]] > 0.5)) break;
    }
    Dense coefficients(known + width, in_block.cols());
    coefficients << in_basis, in_block;
    return {all.back(), coefficients};
  }

  void restart(Planner& planner) {
    left_ = {combined(planner, left_, triples_.left)};
    right_ = {combined(planner, right_, triples_.right)};
    b_ = triples_.values.asDiagonal();
  }

  Index rank_, width_, most_;
  double scale_ = 0;  ///< about the largest singular value
  Formula a_, turned_;
  Tall next_;
  Basis left_, right_;
  Dense b_;
  Triples triples_;
};

UntypedSvd decompose(Engine& engine, Planner& planner, const Formula& matrix, std::size_t rank,
                     const SvdOptions& options) {
  const Where where = matrix.where;
  const auto number = [&](const Formula& scalar) { return evaluate_real(planner, scalar); };
  if (rank == 0) throw UsageError("the rank must be at least 1");
  Formula a = materialize(planner, matrix);
  const double rows = number(total(keys(a, row_axis, a.type, where), where));
  const double cols = number(total(keys(a, col_axis, a.type, where), where));
  if (static_cast<double>(rank) > std::min(rows, cols) && !planner.is_dry()) {
    throw Error(fmt::format("the rank is {}, and the matrix has {} rows and {} columns\n  ask for a rank of at most {}",
                            rank, rows, cols, std::min(rows, cols)));
  }
  const double largest = number(norm(a, Norm::max, where));
  if (!std::isfinite(largest)) throw Error("the matrix has a value that is not finite\n  remove or replace that value");
  constexpr int safe_exponent = 100;  // cross products square the values
  const int exponent =
      largest > 0 && std::abs(std::ilogb(largest)) > safe_exponent ? std::max(std::ilogb(largest), -1000) : 0;
  if (exponent != 0) a = materialize(planner, scale(a, single(std::ldexp(1.0, -exponent)), true));

  // Products are quickest on whole vector registers. Short blocks are cheap, so more of them are kept.
  const auto width = static_cast<Index>(rank <= 4 ? 4 : divide_up(rank, 8) * 8);
  const Index most = std::max<Index>(5 * width, rows + cols < 1e5 ? 128 : 48);
  Bidiagonalization state(planner, a, static_cast<Index>(rank), width, most, options.seed);
  // A value that stands a little above very many equal ones hardly shows in the first residuals.
  constexpr int least_steps = 3;
  int steps = 0;
  const double size =
      (number(norm(a, Norm::l0, where)) + (rows + cols + 1e3) * static_cast<double>(most)) * static_cast<double>(width);
  const Convergence end = iterate(engine, {options.tolerance, options.max_steps}, size, [&] {
    const double residual = state.step(planner);
    return ++steps < least_steps && residual > 0 ? std::max(residual, 2 * options.tolerance) : residual;
  });
  return state.result(planner, end, std::ldexp(1.0, exponent));
}

}  // namespace

// It is one run, so that the engine keeps the memory that a restart frees.
UntypedSvd svd(Engine& engine, const Formula& matrix, std::size_t rank, const SvdOptions& options) {
  return engine.run(
      Execution<UntypedSvd>([&](Planner& planner) { return decompose(engine, planner, matrix, rank, options); }));
}

}  // namespace trivet::detail
