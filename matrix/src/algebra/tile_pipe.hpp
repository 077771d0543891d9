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

/// A matrix while it is being lowered: a step that yields `Tiles`. Each cell has at least one strip, and all of a
/// cell's strips come from one partition, in order.
///
/// The operations are those of any pipe: map, group-by and join. Their keys are band numbers, so the partition of each
/// is known, and a shuffle is dropped wherever the tiles already lie where it would send them.
class TilePipe {
 public:
  using Transform = std::function<Tile(const Tile&)>;
  /// Makes a cell from the tiles of input 0.
  using Reduce = std::function<Tile(Task&)>;

  TilePipe(StepPtr step, const Kernels& kernels, Where where)
      : step_(std::move(step)), kernels_(&kernels), where_(where) {}

  [[nodiscard]] const StepPtr& step() const { return step_; }
  [[nodiscard]] Grid grid() const { return step_->layout.bands; }
  [[nodiscard]] const Kernels& kernels() const { return *kernels_; }

  /// For a pipe that is read twice.
  [[nodiscard]] TilePipe stored() const { return with(detail::stored(step_)); }
  /// Declares that the tiles now have other values.
  [[nodiscard]] TilePipe yielding(Decode decode) &&;

  /// Transforms each strip as it comes.
  [[nodiscard]] TilePipe map(const char* name, Transform transform) const;
  /// Transforms each cell as one whole tile.
  [[nodiscard]] TilePipe map_cells(const char* name, Transform transform) const;
  /// The same, for a transform that swaps rows and columns.
  [[nodiscard]] TilePipe map_transposing(const char* name, Transform transform) const;

  /// Brings together the tiles for each cell of `target`, whose axes have this grid's bands or just one.
  [[nodiscard]] TilePipe group_by(const char* name, Grid target, Reduce reduce) const;
  /// A group-by that adds up the tiles. Where each cell has one source, its strips stream through.
  [[nodiscard]] TilePipe sum_by(const char* name, Grid target) const;

  /// Gets a tile of each side, and emits strips.
  using Join = std::function<void(Task&, const Tile& left, const Tile& right, StripSink)>;
  /// `tasks` tasks, in which task t makes (a part of) cell `cell_of(t)` of `result`.
  [[nodiscard]] TilePipe join(const char* name, const TilePipe& right, std::array<Placement, 2> placements,
                              std::size_t tasks, Grid result, std::function<Cell(std::size_t)> cell_of,
                              Join join) const;
  /// A join that keeps this grid, and gives each cell the tile that `right_placement` sends to it.
  [[nodiscard]] TilePipe join_cells(const char* name, const TilePipe& right, Placement right_placement,
                                    Join join) const;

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

/// Calls `use` with each strip of an input.
void read_strips(Task& task, std::size_t input, FunctionRef<void(const Tile&)> use);

/// Makes the formula that `lower` describes, from the pipes of its operands.
using TileLowering = std::function<TilePipe(Planner&, std::span<const TilePipe>)>;
[[nodiscard]] Formula make_formula(std::initializer_list<const Formula*> operands, const MatrixType& type, Where where,
                                   TileLowering lower);

}  // namespace trivet::detail
