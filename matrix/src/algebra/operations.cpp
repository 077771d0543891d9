// Products, sums and maps, each lowered in one way for every grid.

#include "algebra/cell_sum.hpp"
#include "algebra/tile_pipe.hpp"
#include "trivet/kernels/structure.hpp"
#include "trivet/kernels/vector_layout.hpp"

namespace trivet::detail {
namespace {

/// What a product may make before it passes its strips on.
constexpr std::size_t largest_run_bytes = std::size_t{48} << 20;

/// Task (i, k, j) multiplies cell (i, k) by cell (k, j). So a left tile goes to every j, and a right tile to every i.
/// With one band on an outer axis, as for a vector, the other factor stays where it is; with one inner band, nothing is
/// left to add up.
TilePipe lower_product(const TilePipe& left, const TilePipe& right) {
  const std::uint32_t rows = left.grid()[0];
  const std::uint32_t inner = std::max(left.grid()[1], right.grid()[0]);
  const std::uint32_t cols = right.grid()[1];
  const std::array<Placement, 2> placements = {Placement{{inner * cols, cols}, cols, 1},
                                               Placement{{cols, 1}, rows, inner * cols}};
  const auto cell_of = [=](std::size_t task) {
    return Cell{static_cast<std::uint32_t>(task / cols / inner), static_cast<std::uint32_t>(task % cols)};
  };
  const auto multiply = [kernels = &left.kernels()](Task& task, const Tile& a, const Tile& b, StripSink emit) {
    kernels->multiply(a, b, std::min(task.memory_share(), largest_run_bytes), emit);
  };
  return left.refined({rows, inner})
      .join("join on the inner band, multiply", right.refined({inner, cols}), placements,
            std::size_t{rows} * inner * cols, {rows, cols}, cell_of, multiply)
      .sum_by("group by output cell, sum", {rows, cols});
}

}  // namespace

Formula multiply(const Formula& a, const Formula& b) {
  const MatrixType type = {{a.type.keys[row_axis], b.type.keys[col_axis]}, a.type.kernels, a.type.decode};
  return make_formula({&a, &b}, type, a.where, [](Planner&, auto in) { return lower_product(in[0], in[1]); });
}

Formula add(const Formula& a, const Formula& b, Repeats rule) {
  return make_formula({&a, &b}, a.type, a.where, [rule, kernels = a.type.kernels](Planner&, auto in) {
    const Grid grid = {std::max(in[0].grid()[0], in[1].grid()[0]), std::max(in[0].grid()[1], in[1].grid()[1])};
    return in[0].refined(grid).join_cells("join on the cell, add", in[1].refined(grid), by_cell(grid),
                                          [=](Task&, const Tile& x, const Tile& y, StripSink emit) {
                                            emit({kernels->without_zeros(kernels->merge(x, y, rule))});
                                          });
  });
}

Formula transpose(const Formula& a, Where where) {
  const MatrixType type = {{a.type.keys[col_axis], a.type.keys[row_axis]}, a.type.kernels, a.type.decode};
  return make_formula({&a}, type, where, [](Planner&, auto in) {
    return in[0].map_transposing("transpose", [](const Tile& tile) { return transpose(tile); });
  });
}

Formula scale(const Formula& a, Values factor, bool from_left) {
  return make_formula(
      {&a}, a.type, a.where, [kernels = a.type.kernels, factor = std::move(factor), from_left](Planner&, auto in) {
        return in[0].map("scale", [=](const Tile& tile) { return kernels->scale(tile, factor, from_left); });
      });
}

Formula map_strips(const Formula& a, const MatrixType& result, const char* name, Where where,
                   std::function<Tile(const Tile&)> transform) {
  return make_formula({&a}, result, where, [=, transform = std::move(transform)](Planner&, auto in) {
    return in[0]
        .map(name, [=](const Tile& tile) { return result.kernels->without_zeros(transform(tile)); })
        .yielding(result.decode);
  });
}

Formula without_diagonal(const Formula& a, Where where) {
  return make_formula({&a}, a.type, where, [kernels = a.type.kernels](Planner&, auto in) {
    return in[0].map("drop the diagonal",
                     [=](const Tile& tile) { return without_diagonal(kernels->compressed(tile)); });
  });
}

Formula top_per_row(const Formula& a, std::size_t count, bool largest, Where where) {
  return make_formula({&a}, a.type, where, [kernels = a.type.kernels, count, largest](Planner&, auto in) {
    const auto select = [=](const Tile& tile) { return top_per_row(kernels->compressed(tile), count, largest); };
    TilePipe partial = in[0].map("keep the top of each row", select);
    if (partial.grid()[1] == 1) return partial;
    return partial.sum_by("group by row band", {partial.grid()[0], 1}).map("keep the top of each row", select);
  });
}

Formula persist(const Formula& a, Where where) {
  Formula kept = make_formula({&a}, a.type, where, [](Planner&, auto in) {
    return in[0].map_cells("prepare for reuse", [](Tile tile) {
      if (!tile.cache) tile.cache = std::make_shared<TileCache>();
      return tile;
    });
  });
  kept.node = persisted_node(kept.node, where);
  return kept;
}

Formula in_one_cell(const Formula& a) {
  return make_formula({&a}, a.type, a.where,
                      [](Planner&, auto in) { return in[0].sum_by("group into one cell", {1, 1}); });
}

}  // namespace trivet::detail
