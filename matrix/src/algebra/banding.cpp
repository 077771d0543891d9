#include "algebra/banding.hpp"

#include "algebra/cell_sum.hpp"
#include "algebra/shared_bands.hpp"
#include "pipe/steps.hpp"
#include "trivet/pipe/sketches.hpp"

namespace trivet::detail {
namespace {

constexpr std::uint32_t most_bands = 32;  // a product has the cube of this in tasks

/// One cell while the matrix leaves room for the few copies that operations make.
bool fits_one_cell(const Resources& resources, std::uint64_t bytes) { return bytes <= resources.budget / 8; }

/// Then a cell is no larger than that, and whatever grows with a whole band fits a task's share of memory.
std::uint32_t bands_for(const Resources& resources, std::uint64_t in_cells, std::uint64_t in_bands) {
  std::uint32_t bands = std::max(2U, least_bands(resources, in_cells));
  while (bands < most_bands &&
         (!fits_one_cell(resources, in_cells / bands / bands) || in_bands / bands > resources.share()))
    bands *= 2;
  return bands;
}

struct Census {
  std::array<HyperLogLog, 2> distinct = {HyperLogLog{10}, HyperLogLog{10}};
  std::array<std::int64_t, 2> keys = {};
  std::array<std::int64_t, 2> key_bytes = {};
  std::int64_t entries = 0;
};

Census take_census(Planner& planner, const TilePipe& pieces) {
  const Operator count = [](Task& task) {
    Census census;
    read_strips(task, 0, [&](const Tile& tile) {
      census.entries += static_cast<std::int64_t>(tile.size());
      for (const Axis axis : {row_axis, col_axis}) {
        const Texts& keys = tile.keys(axis)->keys();
        for (std::size_t id = 0; id < keys.size(); ++id) census.distinct[axis].add_bytes(keys[id]);
        census.keys[axis] += static_cast<std::int64_t>(keys.size());
        census.key_bytes[axis] += static_cast<std::int64_t>(keys.memory());
      }
    });
    task.emit(Batch<Census>::with({{1, census}}));
  };
  Census total;
  for (const BlockPtr& block :
       planner.collect(apply(pieces.step(), "count the keys", pieces.step()->where, &Batch<Census>::decode, count)))
    add_to(total, Batch<Census>::of(*block)[0]);
  return total;
}

struct GridChoice {
  Grid grid;
  bool shares_keys;
};

GridChoice choose_grid(Planner& planner, const TilePipe& pieces, std::array<bool, 2> is_unit, std::uint64_t bytes) {
  const Resources& resources = planner.resources();
  if (least_bands(resources, bytes) == 1 && fits_one_cell(resources, bytes)) return {{1, 1}, false};
  if (is_unit[row_axis] || is_unit[col_axis]) {
    const std::uint32_t bands = bands_for(resources, 0, bytes);
    return {{is_unit[row_axis] ? 1 : bands, is_unit[col_axis] ? 1 : bands}, false};
  }
  const Census census = take_census(planner, pieces);
  const auto entries = static_cast<std::uint64_t>(census.entries);
  std::uint64_t keys = 0;
  std::uint64_t key_bytes = 0;  // of the larger axis
  for (const Axis axis : {row_axis, col_axis}) {
    const std::int64_t distinct = census.distinct[axis].estimate();
    keys += distinct;
    key_bytes = std::max<std::uint64_t>(
        key_bytes, distinct * census.key_bytes[axis] / std::max<std::int64_t>(census.keys[axis], 1));
  }
  constexpr std::uint64_t most_keys_per_entry = 16;  // counted once for each cell that has them
  const std::uint32_t shared =
      bands_for(resources, entries * (sizeof(std::uint32_t) + pieces.kernels().zero().type->size), 2 * key_bytes);
  if (keys * shared <= most_keys_per_entry * entries) return {{shared, shared}, true};
  const std::uint32_t bands = bands_for(resources, 2 * bytes, bytes / 4);
  return {{bands, bands}, false};
}

}  // namespace

std::uint32_t least_bands(const Resources& resources, std::uint64_t bytes) {
  std::uint32_t bands = 1;
  while (bands < most_bands && std::size_t{bands} * bands < resources.least_tasks(bytes)) bands *= 2;
  return bands;
}

TilePipe gathered(Planner& planner, const TilePipe& pieces, std::uint64_t bytes, const Gathering& how) {
  const auto [grid, shares_keys] = choose_grid(planner, pieces, how.is_unit, bytes);
  const Kernels* const kernels = &pieces.kernels();
  if (shares_keys) {
    return into_shared_bands(pieces, grid, [how, kernels](Task& task, const Tile& sorted) {
      return how.finish(task, [&] { return kernels->combine_repeats(sorted, how.repeats); });
    });
  }
  return pieces.cut(grid).group_by("group by cell, combine repeats", grid, [how, kernels](Task& task) {
    return how.finish(task, [&] {
      CellSum sum(*kernels, how.repeats, task.memory_share());
      read_strips(task, 0, [&](const Tile& tile) { sum.add(tile); });
      return sum.take();
    });
  });
}

std::optional<TilePipe> on_finer_grid(Planner& planner, const TilePipe& parts) {
  const std::uint64_t bytes = planner.measure(parts.step(), "whether the product needs a finer grid").bytes;
  if (fits_one_cell(planner.resources(), bytes / cells_of(parts.grid())) ||
      parts.grid() == Grid{most_bands, most_bands})
    return std::nullopt;
  const Kernels* const kernels = &parts.kernels();
  const auto whole = [kernels](const BlockPtr& run, BlockSink out) {
    out(std::make_shared<Tiles>(Cell{0, 0}, std::vector{kernels->compressed(concatenate(Tiles::of(*run).strips))}));
  };
  const Where where = parts.step()->where;
  const TilePipe pieces(map_blocks(parts.step(), "join the strips", where, parts.step()->decode, whole), *kernels,
                        where);
  pieces.step()->layout = {};
  return gathered(planner, pieces, bytes, {{false, false}, Repeats::plus, [kernels](Task&, FunctionRef<Tile()> sum) {
                                             return kernels->without_zeros(sum());
                                           }});
}

TilePipe fitted(Planner& planner, const TilePipe& matrix) {
  if (!matrix.step()->layout.may_outgrow) return matrix;
  const TilePipe kept = matrix.stored();
  return on_finer_grid(planner, kept).value_or(kept);
}

}  // namespace trivet::detail
