#include "algebra/sorted_lines.hpp"

#include "base/hash.hpp"
#include "io/text_output.hpp"
#include "pipe/sort.hpp"
#include "pipe/steps.hpp"

namespace trivet::detail {
namespace {

StepPtr format_rows(const TilePipe& tiles, const Formula& a, StyleOf style_of, const WriteOptions& options) {
  return apply(tiles.step(), "format rows", a.where, decode_lines,
               [type = a.type, style_of = std::move(style_of), options](Task& task) {
                 std::optional<RowFormatter> formatter;
                 task.read(0, [&](const BlockPtr& block) {
                   if (!formatter) formatter.emplace(type, style_of(Tiles::of(*block).strips[0]), options);
                   formatter->format(Tiles::of(*block).strips, [&](const BlockPtr& out) { task.emit(out); });
                 });
               });
}

/// Emits the key of a line for about every `gap` bytes of lines and their keys, and counts the cells with integer rows.
void sample_lines(Task& task, const MatrixType& type, std::size_t gap) {
  constexpr std::size_t other_bytes = 24;
  Column<std::string> keys;
  std::optional<std::size_t> next;
  read_strips(task, 0, [&](const Tile& strip) {
    const Tile tile = type.kernels->compressed(strip);
    const auto usual = [](const DictionaryPtr& all) { return all->memory() / (all->size() + 1); };
    const std::size_t step = 1 + gap / (2 * usual(tile.rows) + 2 * usual(tile.cols) + other_bytes);
    if (!next) task.count("integers", has_integer(*type.keys[row_axis], *tile.rows) ? 1 : 0);
    std::size_t at = next.value_or(hash_bytes({}, task.partition()) % step);
    for (; at < tile.entries(); at += step) {
      const auto row = static_cast<std::size_t>(std::ranges::upper_bound(tile.offsets, at) - tile.offsets.begin() - 1);
      push_line_key(keys.texts, tile.rows->keys()[tile.first_row + row], {}, tile.cols->keys()[tile.ids[at]]);
    }
    next = at - tile.entries();
  });
  task.emit(Batch<std::string>::with(std::move(keys)));
}

/// No task holds more than a cell or a range, so even one row may be larger than memory.
StepPtr lines_by_range(Planner& planner, const TilePipe& cells, const Formula& a, const std::string& path,
                       const WriteOptions& options) {
  constexpr std::size_t samples_per_range = 24;
  constexpr std::size_t least_range = std::size_t{1} << 16;
  constexpr std::size_t usual_range = std::size_t{64} << 20;
  const std::size_t gap = std::clamp(planner.resources().share() * 3 / 4, least_range, usual_range) / samples_per_range;
  const StepPtr sampled = stored(apply(cells.step(), "sample the lines", a.where, &Batch<std::string>::decode,
                                       [gap, type = a.type](Task& task) { sample_lines(task, type, gap); }));
  const TextStyle style = {separator_for(path),
                           planner.measure(sampled, "into how many ranges the lines are cut").counters["integers"] > 0,
                           true, true};
  const std::vector<std::string> sample = sorted_texts(planner, sampled);
  std::vector<std::string> starts;
  for (std::size_t i = samples_per_range; i < sample.size(); i += samples_per_range) starts.push_back(sample[i]);
  return sort_from(format_rows(
                       cells, a, [style](const Tile&) { return style; }, options),
                   std::move(starts), &Batch<std::string>::decode);
}

}  // namespace

std::pair<TilePipe, StyleOf> row_bands(Planner& planner, const TilePipe& tiles, const Formula& a,
                                       const std::string& path) {
  const auto style_of = [separator = separator_for(path), keys = a.type.keys[row_axis]](const Tile& strip) {
    return TextStyle{separator, has_integer(*keys, *strip.rows)};
  };
  const Grid grid = {tiles.grid()[0], 1};
  if (grid[0] == 1) return {tiles.sum_by("group by row band", grid), style_of};
  const Operator look = [style_of](Task& task) {
    task.read(0, [&](const BlockPtr& block) {
      task.count("integers", style_of(Tiles::of(*block).strips[0]).quotes_marks ? 1 : 0);
      task.emit(block);
    });
  };
  TilePipe bands =
      TilePipe(apply(tiles.step(), "look for integer keys", a.where, a.type.decode, look), *a.type.kernels, a.where)
          .sum_by("group by row band", grid);
  const StepPtr barrier =
      bands.step()->inputs[0]->is_barrier() ? bands.step()->inputs[0] : (bands = bands.stored()).step();
  return {bands, [style = TextStyle{separator_for(path), planner.measure(barrier).counters["integers"] > 0, true}](
                     const Tile&) { return style; }};
}

StepPtr merge_lines(StepPtr keyed) { return merge_sorted(std::move(keyed), &Batch<std::string>::decode); }

StepPtr sorted_lines(Planner& planner, const Formula& a, const std::string& path, const WriteOptions& options) {
  const TilePipe tiles = plan_tiles(planner, a);
  if (tiles.grid()[col_axis] > 1) return lines_by_range(planner, tiles.stored(), a, path, options);
  const auto [bands, style_of] = row_bands(planner, tiles, a, path);
  return merge_lines(format_rows(bands, a, style_of, options));
}

}  // namespace trivet::detail
