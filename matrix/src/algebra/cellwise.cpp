// Operations on two operands that meet cell by cell, or key by key: a join on the cell, or on the band.

#include "algebra/lowering.hpp"
#include "kernels/norms.hpp"
#include "trivet/kernels/combine.hpp"
#include "trivet/kernels/selection.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// Both on the finer of their grids.
std::pair<TilePipe, TilePipe::Side> beside_cells(const TilePipe& a, const TilePipe& b) {
  const Grid grid = {std::max(a.grid()[0], b.grid()[0]), std::max(a.grid()[1], b.grid()[1])};
  return {a.refined(grid), {b.refined(grid), by_cell(grid)}};
}

template <class Combine>
TileLowering joining_cells(const char* name, const MatrixType& result, Combine combine) {
  return [=](Planner&, auto in) {
    const auto [left, right] = beside_cells(in[0], in[1]);
    const auto join = [combine](Task&, std::span<const Tile> tiles, StripSink emit) {
      emit(combine(tiles[0], tiles[1]));
    };
    return left.join_cells(name, right, join).as(result);
  };
}

/// A strip map that needs the values of two columns, one for the row keys and one for the column keys.
Formula beside_both(const Formula& a, const Formula& of_rows, const Formula& of_cols, const MatrixType& result,
                    const char* name, Where where,
                    std::function<Transform(const Tile& first, const Values&, const Values&)> prepare) {
  const auto with_values = [kernels = std::array{of_rows.type.kernels, of_cols.type.kernels},
                            prepare = std::move(prepare)](const Tile& first, std::span<const Tile> vectors) {
    const auto values = [&](Axis axis) {
      return kernels[axis]->dense(vectors[axis], first.keys(axis), Dictionary::unit()).values;
    };
    return prepare(first, values(row_axis), values(col_axis));
  };
  const auto lower = [=](Planner&, auto in) {
    const TilePipe matrix =
        in[0].refined({std::max(in[0].grid()[0], in[1].grid()[0]), std::max(in[0].grid()[1], in[2].grid()[0])});
    return matrix
        .join_strips(name, {beside_bands(matrix, row_axis, in[1]).second, beside_bands(matrix, col_axis, in[2]).second},
                     with_values)
        .as(result);
  };
  return make_formula({a, of_rows, of_cols}, result, where, lower, {.streams = true});
}

/// `x * a + y * b` on tiles of `double`.
struct ScaledSum {
  double x, y;

  [[nodiscard]] double operator()(double u, double v) const {
    return times_if_present<PlusTimes<double>>(x, u) + times_if_present<PlusTimes<double>>(y, v);
  }

  [[nodiscard]] static bool lie_side_by_side(const Tile& a, const Tile& b) {
    return a.is_dense() && b.is_dense() && a.rows->equals(*b.rows) && a.cols->equals(*b.cols);
  }
  /// Some cells of two such tiles.
  void write(const Tile& a, const Tile& b, std::size_t begin, std::size_t end, double* out) const {
    vectorized([=, sum = *this, u = a.values.as<double>(), v = b.values.as<double>()] {
      for (std::size_t i = begin; i < end; ++i) out[i - begin] = sum(u[i], v[i]);
    });
  }

  [[nodiscard]] std::vector<Tile> operator()(const Tile& a, const Tile& b) const {
    const Kernels& kernels = *real_type().kernels;
    if (lie_side_by_side(a, b)) {
      Buffer<double> sums(a.size());
      parallel_ranges(sums.size(), [&](std::size_t begin, std::size_t end) { write(a, b, begin, end, &sums[begin]); });
      return {a.with_values(erase(std::move(sums)), Spread::dense)};
    }
    if (a.spread == Spread::by_entry && b.spread == Spread::by_entry && std::isnormal(x) && std::isnormal(y))
      return zip_cells<double>(a, 0.0, b, 0.0, kernels, [s = x, t = y](double u, double v) { return s * u + t * v; });
    const auto scaled = [&](const Tile& tile, double by) {
      return by == 1 ? tile : kernels.scale(tile, single(by), true);
    };
    return kernels.merge(scaled(a, x), scaled(b, y), Repeats::plus, false);
  }
};

}  // namespace

Formula add(const Formula& a, const Formula& b, Repeats rule) {
  const auto merge = [rule, kernels = a.type.kernels](const Tile& x, const Tile& y) {
    return kernels->merge(x, y, rule, false);
  };
  return make_formula({a, b}, a.type, a.where, joining_cells("join on the cell, add", a.type, merge),
                      {rule == Repeats::plus ? Operation::sum : Operation::other});
}

Formula add_scaled(const Term& a, const Term& b) {
  const MatrixType& type = a.formula.type;
  return make_formula({a.formula, b.formula}, type, a.formula.where,
                      joining_cells("join on the cell, scale and add", type, ScaledSum{a.factor, b.factor}),
                      {.is_arithmetic = true});
}

Formula norm_of_sum(const Term& a, const Term& b, Norm norm, Where where) {
  const auto partial = [norm, sum = ScaledSum{a.factor, b.factor}](const Tile& x, const Tile& y) -> std::vector<Tile> {
    if (!ScaledSum::lie_side_by_side(x, y)) return {partial_norm(concatenate(sum(x, y)), norm)};
    return {partial_norm(
        x.size(), [&](std::size_t begin, std::size_t end, double* out) { sum.write(x, y, begin, end, out); }, norm)};
  };
  const MatrixType& type = a.formula.type;
  return make_formula(
      {a.formula, b.formula}, type.scalar(), where,
      [=](Planner& planner, auto in) {
        return lower_norm(joining_cells("join on the cell, add, partial norm", type, partial)(planner, in), norm, type);
      },
      {.is_arithmetic = true});
}

TilePipe lower_hadamard(const TilePipe& a, const TilePipe& b, bool unite_keys) {
  const auto [left, right] = beside_cells(a, b);
  return left.join_cells("join on the cell, multiply", right,
                         [unite_keys, kernels = &a.kernels()](Task&, std::span<const Tile> tiles, StripSink emit) {
                           const auto keys = [&](Axis axis) {
                             return unite_keys ? unite(tiles[0].keys(axis), tiles[1].keys(axis)) : tiles[0].keys(axis);
                           };
                           emit(kernels->hadamard(tiles[0], tiles[1], keys(row_axis), keys(col_axis)));
                         });
}

Formula hadamard(const Formula& a, const Formula& b, Where where) {
  return make_formula({a, b}, a.type, where, [](Planner&, auto in) { return lower_hadamard(in[0], in[1], true); },
                      {Operation::hadamard});
}

Formula zip(const Formula& a, const Formula& b, const MatrixType& result, Where where,
            std::function<std::vector<Tile>(const Tile&, const Tile&)> zip) {
  return make_formula({a, b}, result, where, joining_cells("join on the cell, zip", result, std::move(zip)));
}

Formula mask_cells(const Formula& a, const Formula& mask, bool keep, Where where) {
  const auto prepare = [keep, own = a.type.kernels, other = mask.type.kernels](
                           const Tile& first, std::span<const Tile> cell) -> Transform {
    return [=, cells = rekey(other->compressed(cell[0]), first.rows, first.cols)](const Tile& strip) {
      return mask_cells(own->compressed(strip), cells, keep);
    };
  };
  const auto lower = [=](Planner&, auto in) {
    const auto [left, right] = beside_cells(in[0], in[1]);
    return left.join_strips(
        keep ? "join on the cell, keep the mask's cells" : "join on the cell, drop the mask's cells", {right}, prepare);
  };
  return make_formula({a, mask}, a.type, where, lower,
                      {.kind = keep ? Operation::keep_cells : Operation::other, .streams = true});
}

Formula mask_keys(const Formula& a, Axis axis, const Formula& column, bool keep, Where where) {
  const auto prepare = [=, own = a.type.kernels, other = column.type.kernels](
                           const Tile& first, std::span<const Tile> vector) -> Transform {
    const Tile present = rekey(other->compressed(vector[0]), first.keys(axis), vector[0].cols);
    const auto flags = std::make_shared<const Buffer<bool>>(tabulate<bool>(present.row_count(), [&](std::size_t key) {
      return (present.offsets[key + 1] > present.offsets[key]) == keep;
    }));
    return [=](const Tile& strip) { return keep_by_key(own->compressed(strip), axis, *flags); };
  };
  const auto lower = [=](Planner&, auto in) {
    const auto [matrix, side] = beside_bands(in[0], axis, in[1]);
    return matrix.join_strips("join on the band, mask by key", {side}, prepare);
  };
  const auto on_factor = [=](const Formula& factor, Axis its) { return mask_keys(factor, its, column, keep, where); };
  return make_formula({a, column}, a.type, where, lower,
                      {.kind = Operation::on_axis, .streams = true, .axis = axis, .on_factor = on_factor});
}

Formula zip_along(const Formula& a, Axis axis, const Formula& column, const MatrixType& result, Where where,
                  TransformWith zip) {
  const auto prepare = [=, own = a.type.kernels, other = column.type.kernels, zip = std::move(zip)](
                           const Tile& first, std::span<const Tile> vector) -> Transform {
    return [=, keyed = other->dense(vector[0], first.keys(axis), Dictionary::unit()).values](const Tile& strip) {
      return result.kernels->without_zeros(zip(own->compressed(strip), keyed));
    };
  };
  const auto lower = [=](Planner&, auto in) {
    const auto [matrix, side] = beside_bands(in[0], axis, in[1]);
    return matrix.join_strips("join on the band, zip", {side}, prepare).as(result);
  };
  return make_formula({a, column}, result, where, lower, {.streams = true});
}

Formula zip_both(const Formula& a, const Formula& of_rows, const Formula& of_cols, const MatrixType& result,
                 Where where, std::function<Tile(const Tile&, const Values&, const Values&)> zip) {
  const auto prepare = [=, own = a.type.kernels, zip = std::move(zip)](const Tile&, const Values& rows,
                                                                       const Values& cols) -> Transform {
    return [=](const Tile& strip) { return result.kernels->without_zeros(zip(own->compressed(strip), rows, cols)); };
  };
  return beside_both(a, of_rows, of_cols, result, "join on both bands, zip", where, prepare);
}

Formula ascending_in(const Formula& a, const Formula& column, Where where) {
  const auto prepare = [own = a.type.kernels](const Tile& first, const Values& rows, const Values& cols) -> Transform {
    const auto borders = std::make_shared<const Buffer<std::uint32_t>>(first.rows->places_in(*first.cols, true));
    return [=](const Tile& strip) {
      return keep_ascending(own->compressed(strip), rows.as<double>(), cols.as<double>(), *borders);
    };
  };
  return beside_both(a, column, column, a.type, "join on both bands, keep the ascending entries", where, prepare);
}

Formula zip_scalar(const Formula& a, const Formula& scalar, const MatrixType& result, Where where, TransformWith zip,
                   MapKind kind) {
  Operation operation = {.streams = true};
  if (kind == MapKind::linear && result.kernels == a.type.kernels) {
    operation.kind = Operation::linear;
    operation.on_factor = [=](const Formula& factor, Axis) {
      return zip_scalar(factor, scalar, factor.type, where, zip, kind);
    };
  }
  const auto lower = [=, zip = std::move(zip)](Planner& planner, auto in) {
    const auto zip_strip = [=, value = value_of(planner, in[1])](const Tile& strip) {
      return result.kernels->without_zeros(zip(strip, value));
    };
    return in[0].map("zip with the scalar", zip_strip).as(result);
  };
  return make_formula({a, scalar}, result, where, lower, std::move(operation));
}

}  // namespace trivet::detail
