#include "algebra/assembly.hpp"

#include <fmt/core.h>

#include "algebra/banding.hpp"

#include "algebra/lowering.hpp"
#include "trivet/io/shown.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {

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

TilePipe Assembly::into_cells(Planner& planner, const TilePipe& pieces, std::uint64_t bytes,
                              std::function<Tile(Task&, const Tile&)> finish) const {
  const auto combined = [self = *this, finish = std::move(finish)](Task& task, FunctionRef<Tile()> combine) {
    const Tile cell = self.refusing_repeats(combine);
    task.count("cells", cell.entries());
    return finish(task, cell);
  };
  return gathered(planner, pieces, bytes, {{type.is_unit(row_axis), type.is_unit(col_axis)}, repeats, combined});
}

Tile Assembly::finish_cell(Task& task, const Tile& cell) const {
  const Tile tile = type.kernels->without_zeros(cell);
  task.count("zeros", cell.entries() - tile.entries());
  task.count("entries", tile.entries());
  return type.has_unit() && 2 * tile.entries() >= tile.rows->size() * tile.cols->size() ? type.kernels->dense(tile)
                                                                                        : tile;
}

TilePipe Assembly::lower(Planner& planner, StepPtr source, Counters* counted) const {
  const Where where = source->where;
  source->layout = {};
  const TilePipe pieces(stored(std::move(source)), *type.kernels, where);
  Measures measures = planner.measure(pieces.step(), "the grid, shown here as for a small matrix");
  if (counted != nullptr) counted->merge(measures.counters);
  const Assembly self = *this;
  if (!undirected)
    return into_cells(planner, pieces, measures.bytes,
                      [self](Task& task, const Tile& cell) { return self.finish_cell(task, cell); });
  const TilePipe cells =
      into_cells(planner, pieces, measures.bytes, [](Task&, const Tile& cell) { return cell; }).stored();
  if (counted != nullptr) counted->merge(planner.measure(cells.step()).counters);
  return cells.join_cells(
      "join with the transpose", {lower_transpose(cells), by_cell(cells.grid())},
      [self](Task& task, std::span<const Tile> tiles, StripSink emit) {
        const Kernels& kernels = *self.type.kernels;
        emit({self.finish_cell(task, concatenate(kernels.merge(tiles[0], tiles[1], kernels.stronger(), true)))});
      });
}

}  // namespace trivet::detail
