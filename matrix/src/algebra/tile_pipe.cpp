#include "algebra/tile_pipe.hpp"

#include "algebra/cell_sum.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr const char* no_shuffle = "shuffle dropped: the tiles are in place";

void emit(Task& task, Cell cell, std::vector<Tile> strips) {
  task.emit(std::make_shared<Tiles>(cell, std::move(strips)));
}

Cell cell_of_task(std::size_t task, Grid grid) {
  return {static_cast<std::uint32_t>(task / grid[1]), static_cast<std::uint32_t>(task % grid[1])};
}

struct WholeCell {
  Cell cell = {};
  Tile tile = {};
};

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

}  // namespace

void read_strips(Task& task, std::size_t input, FunctionRef<void(const Tile&)> use) {
  task.read(input, [&](const BlockPtr& block) {
    for (const Tile& strip : Tiles::of(*block).strips) use(strip);
  });
}

TilePipe TilePipe::yielding(Decode decode) && {
  step_->decode = decode;
  return std::move(*this);
}

TilePipe TilePipe::map(const char* name, Transform transform) const {
  return with(apply(step_, name, where_, step_->decode, [transform = std::move(transform)](Task& task) {
    task.read(0, [&](const BlockPtr& block) {
      const Tiles& in = Tiles::of(*block);
      std::vector<Tile> out(in.strips.size());
      parallel_for(out.size(), [&](std::size_t i) { out[i] = transform(in.strips[i]); });
      emit(task, in.cell, std::move(out));
    });
  }));
}

TilePipe TilePipe::map_cells(const char* name, Transform transform) const {
  return with(
      apply(step_, name, where_, step_->decode, [kernels = kernels_, transform = std::move(transform)](Task& task) {
        WholeCell whole = read_cell(task, 0, *kernels);
        whole.tile = transform(whole.tile);
        emit(task, whole.cell, {std::move(whole.tile)});
      }));
}

TilePipe TilePipe::map_transposing(const char* name, Transform transform) const {
  StepPtr step =
      apply(step_, name, where_, step_->decode, [kernels = kernels_, transform = std::move(transform)](Task& task) {
        WholeCell whole = read_cell(task, 0, *kernels);
        whole.tile = transform(whole.tile);
        emit(task, {whole.cell[1], whole.cell[0]}, {std::move(whole.tile)});
      });
  std::ranges::reverse(step->layout.bands);
  std::ranges::reverse(step->layout.strides);
  return with(std::move(step));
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
  StepPtr input = placed(by_cell(target), std::size_t{target[0]} * target[1]);
  const bool in_place = input == step_;
  StepPtr step = apply(std::move(input), name, where_, step_->decode, [target, reduce = std::move(reduce)](Task& task) {
    emit(task, cell_of_task(task.partition(), target), {reduce(task)});
  });
  step->layout = {target, by_cell(target).strides};
  step->remark = in_place ? no_shuffle : "";
  return with(std::move(step));
}

TilePipe TilePipe::sum_by(const char* name, Grid target) const {
  if (target != grid() || step_->partitions != std::size_t{target[0]} * target[1]) {
    return group_by(name, target, [kernels = kernels_](Task& task) { return read_cell(task, 0, *kernels).tile; });
  }
  StepPtr step = apply(step_, name, where_, step_->decode,
                       [](Task& task) { task.read(0, [&](const BlockPtr& block) { task.emit(block); }); });
  step->remark = "dropped: each group has one source, so its strips stream through";
  return with(std::move(step));
}

TilePipe TilePipe::join(const char* name, const TilePipe& right, std::array<Placement, 2> placements, std::size_t tasks,
                        Grid result, std::function<Cell(std::size_t)> cell_of, Join join) const {
  std::vector<StepPtr> inputs = {placed(placements[0], tasks), right.placed(placements[1], tasks)};
  const bool left_stays = inputs[0] == step_;
  const bool right_stays = inputs[1] == right.step_;
  return with(std::make_shared<Step>(Step{
      .name = name,
      .remark = left_stays && right_stays ? no_shuffle
                : left_stays              ? "the left side stays in place"
                : right_stays             ? "the right side stays in place"
                                          : "",
      .where = where_,
      .partitions = tasks,
      .inputs = std::move(inputs),
      .decode = step_->decode,
      .layout = {result, by_cell(result).strides},
      .run = [kernels = kernels_, cell_of = std::move(cell_of), join = std::move(join)](Task& task) {
        const Tile a = read_cell(task, 0, *kernels).tile;
        const Tile b = read_cell(task, 1, *kernels).tile;
        join(task, a, b, [&](std::vector<Tile> strips) { emit(task, cell_of(task.partition()), std::move(strips)); });
      }}));
}

TilePipe TilePipe::join_cells(const char* name, const TilePipe& right, Placement right_placement, Join join) const {
  const Grid own = grid();
  return this->join(
      name, right, {by_cell(own), right_placement}, std::size_t{own[0]} * own[1], own,
      [own](std::size_t task) { return cell_of_task(task, own); }, std::move(join));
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

Formula make_formula(std::initializer_list<const Formula*> operands, const MatrixType& type, Where where,
                     TileLowering lower) {
  std::vector<NodePtr> nodes;
  std::array<const Kernels*, 2> kernels{};
  for (const Formula* operand : operands) {
    kernels.at(nodes.size()) = operand->type.kernels;
    nodes.push_back(operand->node);
  }
  auto lowering = [kernels, where, lower = std::move(lower)](Planner& planner, std::vector<StepPtr> inputs) {
    std::vector<TilePipe> pipes;
    pipes.reserve(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) pipes.emplace_back(std::move(inputs[i]), *kernels[i], where);
    return lower(planner, pipes).step();
  };
  return {make_node(std::move(nodes), where, std::move(lowering)), type, where};
}

}  // namespace trivet::detail
