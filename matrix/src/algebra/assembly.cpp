#include "algebra/assembly.hpp"

#include <fmt/core.h>

#include "algebra/cell_sum.hpp"
#include "algebra/lowering.hpp"
#include "trivet/io/shown.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t most_bands = 32;  // a product has the cube of this in tasks

/// One cell while the matrix leaves room for the few copies that operations make. Past that, a cell fits a task's share
/// of memory, and a row band, which sorted output brings together, a quarter of the budget.
Grid grid_for(const Resources& resources, std::uint64_t bytes, const MatrixType& type) {
  const auto fits = [&](std::uint32_t bands) {
    return bands == 1 ? bytes <= resources.budget / 8
                      : bytes / bands / bands <= resources.share() && bytes / bands <= resources.budget / 4;
  };
  std::uint32_t bands = least_bands(resources, bytes);
  while (bands < most_bands && !fits(bands)) bands *= 2;
  return {type.is_unit(row_axis) ? 1 : bands, type.is_unit(col_axis) ? 1 : bands};
}

}  // namespace

std::uint32_t least_bands(const Resources& resources, std::uint64_t bytes) {
  std::uint32_t bands = 1;
  while (bands < most_bands && std::size_t{bands} * bands < resources.least_tasks(bytes)) bands *= 2;
  return bands;
}

Tile Assembly::refusing_repeats(FunctionRef<Tile()> combine) const {
  try {
    return combine();
  } catch (const RepeatedCell& cell) {
    if (locate) locate(cell);
    throw Error(
        fmt::format("the cell {}, {} is listed a second time\n  combine repeats by sum, min, max, first or last",
                    in_quotes(type.keys[row_axis]->spell(cell.row)), in_quotes(type.keys[col_axis]->spell(cell.col))));
  }
}

void Assembly::emit(Task& task, Tile sorted) const {
  task.count("listed", sorted.entries());
  sorted = refusing_repeats([&] { return type.kernels->combine_repeats(sorted, repeats); });
  task.emit(std::make_shared<Tiles>(Cell{0, 0}, std::vector{std::move(sorted)}));
}

Tile Assembly::combine_cell(Task& task) const {
  Tile cell = refusing_repeats([&] {
    CellSum sum(*type.kernels, repeats, task.memory_share());
    read_strips(task, 0, [&](const Tile& tile) { sum.add(tile); });
    return sum.take();
  });
  task.count("cells", cell.entries());
  return cell;
}

Tile Assembly::finish_cell(Task& task, const Tile& cell) const {
  const Tile tile = type.kernels->without_zeros(cell);
  task.count("zeros", cell.entries() - tile.entries());
  task.count("entries", tile.entries());
  return type.has_unit() && 2 * tile.entries() >= tile.rows->size() * tile.cols->size() ? type.kernels->dense(tile)
                                                                                        : tile;
}

TilePipe Assembly::lower(Planner& planner, StepPtr source, Counters& counted) const {
  const Where where = source->where;
  source->layout = {};
  const TilePipe pieces(stored(std::move(source)), *type.kernels, where);
  Measures measures = planner.measure(pieces.step(), "the grid, shown here as for a small matrix");
  counted.merge(measures.counters);
  const Grid grid = grid_for(planner.resources(), measures.bytes, type);
  const Assembly self = *this;
  if (!undirected) {
    return pieces.cut(grid).group_by("group by cell, combine repeats", grid,
                                     [self](Task& task) { return self.finish_cell(task, self.combine_cell(task)); });
  }
  const TilePipe cells =
      pieces.cut(grid)
          .group_by("group by cell, combine repeats", grid, [self](Task& task) { return self.combine_cell(task); })
          .stored();
  counted.merge(planner.measure(cells.step()).counters);
  return cells.join_cells(
      "join with the transpose", {lower_transpose(cells), by_cell(grid)},
      [self](Task& task, std::span<const Tile> tiles, StripSink emit) {
        const Kernels& kernels = *self.type.kernels;
        emit({self.finish_cell(task, concatenate(kernels.merge(tiles[0], tiles[1], kernels.stronger(), true)))});
      });
}

}  // namespace trivet::detail
