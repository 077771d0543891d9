// Operations that reduce rows, columns or a whole matrix: each cell reduces its part, and a group-by adds the parts.
// Some then join the result back.

#include <fmt/core.h>

#include "algebra/reductions.hpp"
#include "io/split_line.hpp"
#include "kernels/norms.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr std::array<const char*, 2> group_by_band = {"group by row band", "group by column band"};

/// The grid of a vector that lies along `axis`.
Grid along(Axis axis, Grid grid) { return axis == row_axis ? Grid{grid[0], 1} : Grid{1, grid[1]}; }

MatrixType along(Axis axis, MatrixType type) {
  type.keys[1 - axis] = &key_type<Unit>;
  return type;
}

Tile ones_along(Axis axis, const DictionaryPtr& keys, const Kernels& kernels) {
  const Tile column = dense_tile(keys, Dictionary::unit(), kernels.ones(keys->size()));
  return axis == row_axis ? column : transpose(column);
}

/// Folds the tiles that a task reads.
template <class Add>
TilePipe::Reduce folding(Add add) {
  return [add](Task& task) {
    std::optional<Tile> sum;
    read_strips(task, 0, [&](const Tile& tile) { sum = sum ? add(*sum, tile) : tile; });
    return sum.value();
  };
}

TilePipe::Reduce adding_norms(Norm norm) {
  return folding([norm](const Tile& a, const Tile& b) { return add_partial_norms(a, b, norm); });
}

/// Sends the piece of a vector for each band on `axis` to all cells of that band. The vector lies along `lies`.
Placement to_each_cell_of_band(Grid grid, Axis axis, Axis lies) {
  const std::array<std::uint32_t, 2> strides = {grid[1], 1};
  Placement placement{{0, 0}, grid[1 - axis], strides[1 - axis]};
  placement.strides[lies] = strides[axis];
  return placement;
}

}  // namespace

TilePipe lower_keys(const TilePipe& matrix, Axis axis) {
  const Kernels* kernels = &matrix.kernels();
  return matrix
      .map_cells("take the keys", [=](const Tile& tile) { return ones_along(axis, tile.keys(axis), *kernels); })
      .group_by(group_by_band[axis], along(axis, matrix.grid()), [=](Task& task) {
        Tile all = folding([=](const Tile& a, const Tile& b) { return kernels->merge(a, b, Repeats::first); })(task);
        task.count(key_counter, all.values.count);
        return all;
      });
}

Formula keys(const Formula& a, Axis axis, Where where) {
  return make_formula({&a}, along(axis, a.type), where, [axis](Planner&, auto in) { return lower_keys(in[0], axis); });
}

Formula with_keys(const Formula& a, Axis axis, const Formula& column, Where where) {
  return make_formula({&a, &column}, a.type, where, [axis, kernels = a.type.kernels](Planner&, auto in) {
    Grid grid = in[0].grid();
    grid[axis] = std::max(grid[axis], in[1].grid()[0]);
    return in[0].refined(grid).join_cells("join on the band, add the keys", in[1].refined({grid[axis], 1}),
                                          to_each_cell_of_band(grid, axis, row_axis),
                                          [=](Task&, const Tile& tile, const Tile& more, StripSink emit) {
                                            std::array<DictionaryPtr, 2> keys = {tile.rows, tile.cols};
                                            keys[axis] = unite(more.rows, keys[axis]);
                                            emit({rekey(kernels->compressed(tile), keys[row_axis], keys[col_axis])});
                                          });
  });
}

Formula sums(const Formula& a, Axis axis, Where where) {
  return make_formula({&a}, along(axis, a.type), where, [axis, kernels = a.type.kernels](Planner&, auto in) {
    const auto sum_cell = [=](Tile tile) {
      tile.cache = nullptr;  // one product does not pay for a layout
      const Tile ones =
          axis == row_axis ? ones_along(row_axis, tile.cols, *kernels) : ones_along(col_axis, tile.rows, *kernels);
      Tile sum;
      kernels->multiply(axis == row_axis ? tile : ones, axis == row_axis ? ones : tile, 0,
                        [&](std::vector<Tile> only) { sum = only[0]; });
      return sum;
    };
    return in[0].map_cells("sum within the cell", sum_cell).sum_by(group_by_band[axis], along(axis, in[0].grid()));
  });
}

Formula normalize(const Formula& a, Axis axis, Norm norm, Where where) {
  return make_formula({&a}, a.type, where, [=, type = a.type](Planner&, auto in) {
    const TilePipe matrix = in[0].stored();
    const TilePipe norms =
        matrix
            .map_cells("partial norms",
                       [=](const Tile& tile) { return partial_norms(type.kernels->compressed(tile), axis, norm); })
            .yielding(&Tiles::decode<Partial>)
            .group_by(group_by_band[axis], along(axis, matrix.grid()), adding_norms(norm));
    const auto divide = [=](Task&, const Tile& tile, const Tile& partials, StripSink emit) {
      try {
        emit({type.kernels->without_zeros(divide_by_norms(type.kernels->compressed(tile), axis, partials, norm))});
      } catch (const InfiniteNorm& bad) {
        throw Error(fmt::format(
            "{} {} has a value that is not finite, so it cannot be normalized\n  remove or replace that value",
            axis == row_axis ? "row" : "column", quoted(type.keys[axis]->spell(bad.key))));
      }
    };
    return matrix.join_cells("join on the band, divide", norms, to_each_cell_of_band(matrix.grid(), axis, axis),
                             divide);
  });
}

Formula total(const Formula& a, Where where) {
  return make_formula(
      {&a}, along(row_axis, along(col_axis, a.type)), where, [kernels = a.type.kernels](Planner&, auto in) {
        return in[0]
            .map("sum within the strip",
                 [=](const Tile& tile) {
                   return dense_tile(Dictionary::unit(), Dictionary::unit(), kernels->total(tile));
                 })
            .group_by("group all, sum", {1, 1},
                      folding([=](const Tile& x, const Tile& y) { return kernels->merge(x, y, Repeats::plus); }));
      });
}

Formula norm(const Formula& a, Norm norm, Where where) {
  return make_formula({&a}, along(row_axis, along(col_axis, a.type)), where, [norm, type = a.type](Planner&, auto in) {
    return in[0]
        .map("partial norm", [=](const Tile& tile) { return partial_norm(tile, norm); })
        .yielding(&Tiles::decode<Partial>)
        .group_by("group all, norm", {1, 1},
                  [=](Task& task) {
                    const Values value = finish_norm(adding_norms(norm)(task), norm, *type.kernels->zero().type);
                    return dense_tile(Dictionary::unit(), Dictionary::unit(), value);
                  })
        .yielding(type.decode);
  });
}

Values evaluate_scalar(Planner& planner, const Formula& a) {
  const std::vector<BlockPtr> blocks = planner.collect(planner.plan(a.node));
  return blocks.empty() ? a.type.kernels->zero() : a.type.kernels->dense(Tiles::of(*blocks[0]).strips[0]).values;
}

}  // namespace trivet::detail
