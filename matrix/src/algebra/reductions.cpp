// Operations that reduce rows, columns or a whole matrix: each cell reduces its part, and a group-by adds the parts.
// Some then join the result back.

#include <fmt/core.h>

#include "algebra/lowering.hpp"
#include "kernels/moments.hpp"
#include "kernels/norms.hpp"
#include "trivet/io/shown.hpp"
#include "trivet/kernels/selection.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

Tile scalar_tile(Values value) { return dense_tile(Dictionary::unit(), Dictionary::unit(), std::move(value)); }

/// Folds the tiles that a task reads.
template <class Add>
TilePipe::Reduce folding(Add add) {
  return [add](Task& task) {
    std::optional<Tile> sum;
    read_strips(task, 0, [&](const Tile& tile) { sum = sum ? add(*sum, tile) : tile; });
    return sum.value();
  };
}

TilePipe::Reduce adding_dense(const Kernels* kernels) {
  return folding([=](const Tile& a, const Tile& b) { return kernels->merge(a, b, Repeats::plus, true)[0]; });
}

TilePipe::Reduce adding_norms(Norm norm) {
  return folding([norm](const Tile& a, const Tile& b) { return add_partial_norms(a, b, norm); });
}

/// Columns of partial norms, one for each band on `axis`.
TilePipe lower_partial_norms(const TilePipe& matrix, Axis axis, Norm norm) {
  const auto partials = [=, kernels = &matrix.kernels()](std::span<const Tile> strips) {
    return partial_norms(kernels->compressed(concatenate(strips)), axis, norm);
  };
  return matrix.map_runs("partial norms", partials, axis == col_axis)
      .yielding(&Tiles::decode<Partial>)
      .group_by(group_by_band[axis], {matrix.grid()[axis], 1}, adding_norms(norm));
}

/// `of_rows`, for either axis.
template <class F>
Formula by_axis(const Formula& a, Axis axis, Where where, const F& of_rows) {
  return axis == row_axis ? of_rows(a) : transpose(of_rows(transpose(a, where)), where);
}

}  // namespace

TilePipe lower_sums(const TilePipe& matrix, Axis axis) {
  const Kernels* const kernels = &matrix.kernels();
  const auto of_rows = [=](const Tile& tile) {
    return kernels->without_zeros(column_beside(tile, kernels->row_sums(tile)));
  };
  const auto of_cols = [=](std::span<const Tile> strips) {
    return dense_tile(Dictionary::unit(), strips[0].cols, kernels->col_sums(strips));
  };
  const Grid grid = along(axis, matrix.grid());
  return axis == row_axis
             ? matrix.map("sum each row", of_rows).sum_by(group_by_band[axis], grid)
             : matrix.map_runs("sum each column", of_cols).group_by(group_by_band[axis], grid, adding_dense(kernels));
}

Formula sums(const Formula& a, Axis axis, Where where) {
  const auto lower = [axis](Planner&, auto in) { return lower_sums(in[0], axis); };
  const auto on_factor = [where](const Formula& factor, Axis summed) { return sums(factor, across(summed), where); };
  return make_formula({a}, a.type.along(axis), where, lower,
                      {.kind = Operation::on_axis, .streams = true, .axis = across(axis), .on_factor = on_factor});
}

Formula sizes(const Formula& a, Axis axis, Where where) { return sums(cells(a, where), axis, where); }

Formula norms(const Formula& a, Axis axis, Norm norm, Where where) {
  const MatrixType type = a.type.along(axis);
  return make_formula(
      {a}, type, where,
      [=](Planner&, auto in) {
        const auto finish = [=](const Tile& partials) { return finish_norms(partials, norm, type.values()); };
        const TilePipe column = lower_partial_norms(in[0], axis, norm).map("finish the norms", finish).as(type);
        return axis == row_axis ? column : lower_transpose(column);
      },
      {.streams = true});
}

Formula normalize(const Formula& a, Axis axis, Norm norm, Where where) {
  const auto divide = [=, type = a.type](Task&, std::span<const Tile> tiles, StripSink emit) {
    try {
      emit({type.kernels->without_zeros(divide_by_norms(type.kernels->compressed(tiles[0]), axis, tiles[1], norm))});
    } catch (const InfiniteNorm& bad) {
      throw Error(fmt::format(
          "{} {} has a value that is not finite, so it cannot be normalized\n  remove or replace that value",
          axis == row_axis ? "row" : "column", in_quotes(type.keys[axis]->spell(bad.key))));
    }
  };
  return make_formula({a}, a.type, where, [=](Planner&, auto in) {
    const TilePipe stored = in[0].stored();
    const auto [matrix, norms] = beside_bands(stored, axis, lower_partial_norms(stored, axis, norm));
    return matrix.join_cells("join on the band, divide", norms, divide);
  });
}

Formula reduce(const Formula& a, Axis axis, Where where, ValuesOf reduce) {
  return by_axis(a, axis, where, [&](const Formula& rows) {
    return map_whole_rows(rows, rows.type.along(row_axis), "reduce each row", where,
                          [reduce = std::move(reduce)](const Tile& tile) { return column_beside(tile, reduce(tile)); });
  });
}

Formula moments(const Formula& a, Axis axis, Moment moment, Where where) {
  if (axis == row_axis || moment != Moment::mean)
    return reduce(a, axis, where, moment == Moment::mean ? row_means : row_deviations);
  return make_formula({a}, a.type.along(col_axis), where, [kernels = a.type.kernels](Planner&, auto in) {
    return in[0].in_whole(col_axis).map_cells("average each column", [=](const Tile& tile) {
      return dense_tile(Dictionary::unit(), tile.cols, col_means(kernels->compressed(tile)));
    });
  });
}

Formula center(const Formula& a, Axis axis, Where where) {
  return by_axis(a, axis, where, [&](const Formula& rows) {
    return map_whole_rows(rows, rows.type, "center each row", where, center_rows);
  });
}

Formula main_diagonal(const Formula& a, Where where) {
  const auto pick = [kernels = a.type.kernels](const Tile& tile) {
    const Tile rows = kernels->compressed(tile);
    return kernels->without_zeros(column_beside(rows, diagonal_values(rows, kernels->zero())));
  };
  return make_formula({a}, a.type.along(row_axis), where,
                      [pick](Planner&, auto in) { return in[0].map("take the diagonal", pick).in_whole(row_axis); },
                      {.kind = Operation::main_diagonal, .streams = true});
}

TilePipe lower_total(const TilePipe& matrix, const MatrixType& result, ValuesOf of_strip) {
  return matrix
      .map("sum within the strip",
           [of_strip = std::move(of_strip)](const Tile& tile) { return scalar_tile(of_strip(tile)); })
      .as(result)
      .group_by("group all, sum", {1, 1}, adding_dense(result.kernels));
}

Formula total(const Formula& a, Where where) {
  const auto lower = [type = a.type](Planner&, auto in) {
    return lower_total(in[0], type, [type](const Tile& tile) { return type.kernels->total(tile); });
  };
  return make_formula({a}, a.type.scalar(), where, lower, {.kind = Operation::total, .streams = true});
}

TilePipe lower_norm(const TilePipe& partials, Norm norm, const MatrixType& type) {
  return partials.yielding(&Tiles::decode<Partial>)
      .group_by("group all, norm", {1, 1},
                [=](Task& task) { return finish_norms(adding_norms(norm)(task), norm, type.values()); })
      .as(type);
}

Formula norm(const Formula& a, Norm norm, Where where) {
  const auto lower = [norm, type = a.type](Planner&, auto in) {
    return lower_norm(in[0].map("partial norm", [=](const Tile& tile) { return partial_norm(tile, norm); }), norm,
                      type);
  };
  return make_formula({a}, a.type.scalar(), where, lower,
                      {.kind = Operation::norm, .streams = true, .which_norm = norm});
}

Formula compute_scalar(std::vector<Formula> scalars, const MatrixType& type, Where where,
                       std::function<Values(std::span<const Values>)> compute) {
  return make_formula(
      std::move(scalars), type.scalar(), where, [=, compute = std::move(compute)](Planner& planner, auto in) {
        std::vector<Values> values;
        for (const TilePipe& scalar : in) values.push_back(value_of(planner, scalar));
        const auto run = [=](Task& task) {
          task.emit(std::make_shared<Tiles>(Cell{0, 0}, std::vector{scalar_tile(compute(values))}));
        };
        return TilePipe(source_step("compute a scalar", where, 1, 0, type.decode, run), *type.kernels, where);
      });
}

}  // namespace trivet::detail
