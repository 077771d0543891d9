#pragma once

#include <functional>

#include "trivet/algebra/formula.hpp"
#include "trivet/plan/planner.hpp"

namespace trivet::detail {

/// How many hash bands the rows and the columns are cut into; powers of two.
using Grid = std::array<std::uint32_t, 2>;

/// Where a join or a group-by wants the tiles of one input: cell (i, j) goes to task `i * strides[0] + j * strides[1]`,
/// and to further tasks at steps of `copy_stride`.
struct Placement {
  std::array<std::uint32_t, 2> strides;
  std::uint32_t copies = 1;
  std::uint32_t copy_stride = 0;
};

/// One task for each cell of `grid`, row by row. Along an axis with one band, all of a finer grid's cells come
/// together.
[[nodiscard]] inline Placement by_cell(Grid grid) { return {{grid[0] == 1 ? 0 : grid[1], grid[1] == 1 ? 0U : 1U}}; }

[[nodiscard]] inline std::size_t cells_of(Grid grid) { return std::size_t{grid[0]} * grid[1]; }
[[nodiscard]] inline Cell cell_of_task(std::size_t task, Grid grid) {
  return {static_cast<std::uint32_t>(task / grid[1]), static_cast<std::uint32_t>(task % grid[1])};
}

/// The grid of a vector that lies along `axis`.
[[nodiscard]] inline Grid along(Axis axis, Grid grid) { return axis == row_axis ? Grid{grid[0], 1} : Grid{1, grid[1]}; }

/// A matrix while it is being lowered: a step that yields `Tiles`. Each cell has at least one strip, and all of a
/// cell's strips come from one partition, in order.
///
/// The operations are those of any pipe: map, group-by and join. Their keys are band numbers, so the partition of each
/// is known, and a shuffle is dropped wherever the tiles already lie where it would send them.
class TilePipe {
 public:
  struct Side;
  /// Makes a cell from the tiles of input 0.
  using Reduce = std::function<Tile(Task&)>;

  TilePipe(StepPtr step, const Kernels& kernels, Where where)
      : step_(std::move(step)), kernels_(&kernels), where_(where) {}

  [[nodiscard]] const StepPtr& step() const { return step_; }
  [[nodiscard]] Grid grid() const { return step_->layout.bands; }
  [[nodiscard]] const Kernels& kernels() const { return *kernels_; }

  /// For a pipe that is read twice.
  [[nodiscard]] TilePipe stored() const { return with(detail::stored(step_)); }
  // These three declare that the tiles of the operator just made have other values: ones that are only passed on, those
  // of a type, or those of another pipe.
  [[nodiscard]] TilePipe yielding(Decode decode) const;
  [[nodiscard]] TilePipe as(const MatrixType& type) const {
    return {yielding(type.decode).step_, *type.kernels, where_};
  }
  [[nodiscard]] TilePipe like(const TilePipe& other) const {
    return {yielding(other.step_->decode).step_, *other.kernels_, where_};
  }

  /// Transforms each strip as it comes.
  [[nodiscard]] TilePipe map(const char* name, Transform transform) const;
  /// The same with what `prepare` returns for the first strip of the cell.
  [[nodiscard]] TilePipe map_prepared(const char* name, std::function<Transform(const Tile&)> prepare) const;
  /// Makes one tile of each run of strips. With `transposing`, it belongs to the cell across the diagonal.
  [[nodiscard]] TilePipe map_runs(const char* name, std::function<Tile(std::span<const Tile>)> transform,
                                  bool transposing = false) const;
  /// The same for each cell, as one whole tile.
  [[nodiscard]] TilePipe map_cells(const char* name, Transform transform, bool transposing = false) const;

  /// Brings together the tiles for each cell of `target`, whose axes have this grid's bands or just one.
  [[nodiscard]] TilePipe group_by(const char* name, Grid target, Reduce reduce) const;
  /// The barrier that such a group-by reads, if this grid's cells are not in place yet.
  [[nodiscard]] TilePipe shuffled_by_cell() const;
  /// A group-by that adds up the tiles. Where each cell has one source, its strips stream through.
  [[nodiscard]] TilePipe sum_by(const char* name, Grid target) const;
  /// The same matrix with whole rows, or whole columns, in each cell.
  [[nodiscard]] TilePipe in_whole(Axis axis) const;

  /// Gets a whole tile of each side, and emits strips.
  using Join = std::function<void(Task&, std::span<const Tile>, StripSink)>;
  /// `tasks` tasks, in which task t makes (a part of) cell `cell_of(t)` of `result`.
  [[nodiscard]] static TilePipe join(std::string name, std::span<const Side> sides, std::size_t tasks, Grid result,
                                     std::function<Cell(std::size_t)> cell_of, Join join);
  /// The same for an operator that reads its inputs itself.
  [[nodiscard]] static TilePipe joined(std::string name, std::span<const Side> sides, std::size_t tasks, Grid result,
                                       Operator run);
  /// A join that keeps this grid, and gives each cell the tile that `right` sends to it.
  [[nodiscard]] TilePipe join_cells(const char* name, const Side& right, Join join) const;
  /// The same with any number of other sides, where this one streams. `prepare` gets a cell's first strip and the other
  /// tiles, and returns what to do with each strip.
  [[nodiscard]] TilePipe join_strips(const char* name, std::vector<Side> others,
                                     std::function<Transform(const Tile&, std::span<const Tile>)> prepare) const;

  /// The same matrix on a grid with at least as many bands.
  [[nodiscard]] TilePipe refined(Grid finer) const;
  /// Cuts each tile, which must be whole, into the cells of a finer grid. They are yet to be grouped.
  [[nodiscard]] TilePipe cut(Grid finer) const;

 private:
  [[nodiscard]] TilePipe with(StepPtr step) const { return {std::move(step), *kernels_, where_}; }
  [[nodiscard]] StepPtr placed(const Placement& placement, std::size_t tasks) const;

  StepPtr step_;
  const Kernels* kernels_;
  Where where_;
};

/// An input of a join.
struct TilePipe::Side {
  TilePipe pipe;
  Placement placement;
};

/// `matrix`, and a column vector over its keys on `axis` that goes to all cells of each band, both with the same bands.
[[nodiscard]] std::pair<TilePipe, TilePipe::Side> beside_bands(const TilePipe& matrix, Axis axis,
                                                               const TilePipe& column);

/// A join of matrices that gives each task the whole rows of one band of each.
[[nodiscard]] TilePipe join_row_bands(const char* name, std::span<const TilePipe> matrices, TilePipe::Join join);

[[nodiscard]] inline TilePipe plan_tiles(Planner& planner, const Formula& a) {
  return {planner.plan(a.node), *a.type.kernels, a.where};
}

struct WholeCell {
  Cell cell = {};
  Tile tile = {};
};

/// All that an input has, as one tile.
[[nodiscard]] WholeCell read_cell(Task& task, std::size_t input, const Kernels& kernels);

/// Calls `use` with each strip of an input.
void read_strips(Task& task, std::size_t input, FunctionRef<void(const Tile&)> use);

}  // namespace trivet::detail
