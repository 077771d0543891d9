#include "algebra/tile_pipe.hpp"

#include "algebra/cell_sum.hpp"
#include "trivet/kernels/bands.hpp"

namespace trivet::detail {
namespace {

constexpr const char* no_shuffle = "shuffle dropped: the tiles are in place";

void emit(Task& task, Cell cell, std::vector<Tile> strips) {
  task.emit(std::make_shared<Tiles>(cell, std::move(strips)));
}

/// Transforms each strip of input 0 by what `prepare` returns for the first.
void map_strips(Task& task, FunctionRef<Transform(const Tile&)> prepare) {
  Transform transform;
  task.read(0, [&](const BlockPtr& block) {
    const Tiles& in = Tiles::of(*block);
    if (!transform) transform = prepare(in.strips[0]);
    std::vector<Tile> out(in.strips.size());
    parallel_for(out.size(), [&](std::size_t i) { out[i] = transform(in.strips[i]); });
    emit(task, in.cell, std::move(out));
  });
}

template <class T>
std::array<T, 2> swapped_if(bool swap, std::array<T, 2> pair) {
  return swap ? std::array{pair[1], pair[0]} : pair;
}

StepPtr transposed_if(bool transposing, StepPtr step) {
  step->layout = {swapped_if(transposing, step->layout.bands), swapped_if(transposing, step->layout.strides)};
  return step;
}

}  // namespace

WholeCell read_cell(Task& task, std::size_t input, const Kernels& kernels) {
  WholeCell whole;
  CellSum sum(kernels, Repeats::plus, task.memory_share());
  task.read(input, [&](const BlockPtr& block) {
    whole.cell = Tiles::of(*block).cell;
    for (const Tile& strip : Tiles::of(*block).strips) sum.add(strip);
  });
  whole.tile = sum.take();
  if (sum.has_merged()) whole.tile = kernels.without_zeros(whole.tile);
  return whole;
}

void read_strips(Task& task, std::size_t input, FunctionRef<void(const Tile&)> use) {
  task.read(input, [&](const BlockPtr& block) {
    for (const Tile& strip : Tiles::of(*block).strips) use(strip);
  });
}

TilePipe TilePipe::yielding(Decode decode) const {
  step_->decode = decode;
  return *this;
}

TilePipe TilePipe::map(const char* name, Transform transform) const {
  return with(apply(step_, name, where_, step_->decode, [transform = std::move(transform)](Task& task) {
    map_strips(task, [&](const Tile&) -> Transform { return std::cref(transform); });
  }));
}

TilePipe TilePipe::map_prepared(const char* name, std::function<Transform(const Tile&)> prepare) const {
  return with(apply(step_, name, where_, step_->decode,
                    [prepare = std::move(prepare)](Task& task) { map_strips(task, prepare); }));
}

TilePipe TilePipe::map_runs(const char* name, std::function<Tile(std::span<const Tile>)> transform,
                            bool transposing) const {
  Operator run = [transposing, transform = std::move(transform)](Task& task) {
    task.read(0, [&](const BlockPtr& block) {
      emit(task, swapped_if(transposing, Tiles::of(*block).cell), {transform(Tiles::of(*block).strips)});
    });
  };
  return with(transposed_if(transposing, apply(step_, name, where_, step_->decode, std::move(run))));
}

TilePipe TilePipe::map_cells(const char* name, Transform transform, bool transposing) const {
  Operator run = [=, kernels = kernels_, transform = std::move(transform)](Task& task) {
    WholeCell whole = read_cell(task, 0, *kernels);
    whole.tile = transform(whole.tile);
    emit(task, swapped_if(transposing, whole.cell), {std::move(whole.tile)});
  };
  return with(transposed_if(transposing, apply(step_, name, where_, step_->decode, std::move(run))));
}

StepPtr TilePipe::placed(const Placement& placement, std::size_t tasks) const {
  const Layout& layout = step_->layout;
  const auto agrees = [&](Axis axis) {
    return layout.bands[axis] == 1 || layout.strides[axis] == placement.strides[axis];
  };
  if (step_->partitions == tasks && placement.copies == 1 && agrees(row_axis) && agrees(col_axis)) return step_;
  return shuffled(step_, placement.copies == 1 ? "shuffle tiles" : "shuffle and replicate tiles", tasks,
                  [placement](const BlockPtr& block, RoutedSink send) {
                    const Cell cell = Tiles::of(*block).cell;
                    const std::size_t first = cell[0] * placement.strides[0] + cell[1] * placement.strides[1];
                    for (std::size_t copy = 0; copy < placement.copies; ++copy)
                      send(first + copy * placement.copy_stride, block);
                  });
}

TilePipe TilePipe::group_by(const char* name, Grid target, Reduce reduce) const {
  StepPtr input = placed(by_cell(target), cells_of(target));
  const bool in_place = input == step_;
  StepPtr step = apply(std::move(input), name, where_, step_->decode, [target, reduce = std::move(reduce)](Task& task) {
    emit(task, cell_of_task(task.partition(), target), {reduce(task)});
  });
  step->layout = {target, by_cell(target).strides};
  step->remark = in_place ? no_shuffle : "";
  return with(std::move(step));
}

TilePipe TilePipe::shuffled_by_cell() const {
  StepPtr barrier = placed(by_cell(grid()), cells_of(grid()));
  barrier->layout = {grid(), by_cell(grid()).strides};
  return with(std::move(barrier));
}

TilePipe TilePipe::sum_by(const char* name, Grid target) const {
  if (target != grid() || step_->partitions != cells_of(target)) {
    return group_by(name, target, [kernels = kernels_](Task& task) { return read_cell(task, 0, *kernels).tile; });
  }
  StepPtr step = apply(step_, name, where_, step_->decode,
                       [](Task& task) { task.read(0, [&](const BlockPtr& block) { task.emit(block); }); });
  step->remark = "dropped: each group has one source, so its strips stream through";
  return with(std::move(step));
}

TilePipe TilePipe::in_whole(Axis axis) const {
  if (grid()[across(axis)] == 1) return *this;
  return sum_by(axis == row_axis ? "group by row band" : "group by column band", along(axis, grid()));
}

TilePipe TilePipe::joined(std::string name, std::span<const Side> sides, std::size_t tasks, Grid result, Operator run) {
  std::vector<StepPtr> inputs;
  for (const Side& side : sides) inputs.push_back(side.pipe.placed(side.placement, tasks));
  const auto stays = [&](std::size_t i) { return i >= sides.size() || inputs[i] == sides[i].pipe.step_; };
  const char* const remark = stays(0) && stays(1)           ? no_shuffle
                             : stays(0)                     ? "the left side stays in place"
                             : stays(1) && sides.size() > 1 ? "the right side stays in place"
                                                            : "";
  const TilePipe& first = sides[0].pipe;
  return first.with(std::make_shared<Step>(Step{.name = std::move(name),
                                                .remark = remark,
                                                .where = first.where_,
                                                .partitions = tasks,
                                                .inputs = std::move(inputs),
                                                .decode = first.step_->decode,
                                                .layout = {result, by_cell(result).strides},
                                                .run = std::move(run)}));
}

TilePipe TilePipe::join(std::string name, std::span<const Side> sides, std::size_t tasks, Grid result,
                        std::function<Cell(std::size_t)> cell_of, Join join) {
  std::vector<const Kernels*> kernels;
  for (const Side& side : sides) kernels.push_back(side.pipe.kernels_);
  return joined(std::move(name), sides, tasks, result,
                [kernels = std::move(kernels), cell_of = std::move(cell_of), join = std::move(join)](Task& task) {
                  std::vector<Tile> tiles(kernels.size());
                  for (std::size_t i = 0; i < tiles.size(); ++i) tiles[i] = read_cell(task, i, *kernels[i]).tile;
                  join(task, tiles,
                       [&](std::vector<Tile> strips) { emit(task, cell_of(task.partition()), std::move(strips)); });
                });
}

TilePipe TilePipe::join_cells(const char* name, const Side& right, Join join) const {
  const Grid own = grid();
  return TilePipe::join(
      name, std::array{Side{*this, by_cell(own)}, right}, cells_of(own), own,
      [own](std::size_t task) { return cell_of_task(task, own); }, std::move(join));
}

TilePipe TilePipe::join_strips(const char* name, std::vector<Side> others,
                               std::function<Transform(const Tile&, std::span<const Tile>)> prepare) const {
  const Grid own = grid();
  std::vector<const Kernels*> kernels;
  kernels.reserve(others.size());
  for (const Side& side : others) kernels.push_back(side.pipe.kernels_);
  others.insert(others.begin(), {*this, by_cell(own)});
  const TilePipe result = joined(name, others, cells_of(own), own,
                                 [kernels = std::move(kernels), prepare = std::move(prepare)](Task& task) {
                                   std::vector<Tile> tiles(kernels.size());
                                   for (std::size_t i = 0; i < tiles.size(); ++i)
                                     tiles[i] = read_cell(task, i + 1, *kernels[i]).tile;
                                   map_strips(task, [&](const Tile& first) { return prepare(first, tiles); });
                                 });
  result.step_->layout.may_outgrow = step_->layout.may_outgrow;
  return result;
}

TilePipe TilePipe::cut(Grid finer) const {
  if (finer == grid()) return *this;
  const Grid parts = {finer[0] / grid()[0], finer[1] / grid()[1]};
  StepPtr step = apply(step_, "cut into cells", where_, step_->decode, [kernels = kernels_, finer, parts](Task& task) {
    task.read(0, [&](const BlockPtr& block) {
      const Cell first = {Tiles::of(*block).cell[0] * parts[0], Tiles::of(*block).cell[1] * parts[1]};
      for (const Tile& tile : Tiles::of(*block).strips) {
        std::vector<Tile> pieces =
            cut_into_bands(kernels->compressed(tile), {first[0], parts[0], finer[0]}, {first[1], parts[1], finer[1]});
        for (std::size_t i = 0; i < pieces.size(); ++i) {
          const Cell offset = cell_of_task(i, parts);
          emit(task, {first[0] + offset[0], first[1] + offset[1]}, {std::move(pieces[i])});
        }
      }
    });
  });
  step->layout = {finer, {0, 0}};
  return with(std::move(step));
}

TilePipe TilePipe::refined(Grid finer) const {
  if (finer == grid()) return *this;
  return map_cells("join the strips", std::identity{}).cut(finer).sum_by("group by cell", finer);
}

std::pair<TilePipe, TilePipe::Side> beside_bands(const TilePipe& matrix, Axis axis, const TilePipe& column) {
  Grid grid = matrix.grid();
  grid[axis] = std::max(grid[axis], column.grid()[0]);
  const std::array<std::uint32_t, 2> strides = {grid[1], 1};
  return {matrix.refined(grid),
          {column.refined({grid[axis], 1}), {{strides[axis], 0}, grid[across(axis)], strides[across(axis)]}}};
}

TilePipe join_row_bands(const char* name, std::span<const TilePipe> matrices, TilePipe::Join join) {
  Grid grid = {1, 1};
  for (const TilePipe& matrix : matrices) grid[0] = std::max(grid[0], matrix.grid()[0]);
  std::vector<TilePipe::Side> sides;
  for (const TilePipe& matrix : matrices) sides.push_back({matrix.in_whole(row_axis).refined(grid), by_cell(grid)});
  return TilePipe::join(
      name, sides, grid[0], grid, [grid](std::size_t task) { return cell_of_task(task, grid); }, std::move(join));
}

}  // namespace trivet::detail
