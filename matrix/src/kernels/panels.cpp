// A few rows of each tile are multiplied in turn, while those of the others are in the cache. So each tile is read from
// memory once, and none is copied or transposed.

#include "kernels/panels.hpp"

#include "kernels/eigen_routines.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t panel_rows = 64;
constexpr std::size_t most_tasks = 256;  // each has a partial result

std::size_t task_rows(std::span<const Tile> tiles) {
  return std::max(32 * panel_rows, divide_up(tiles[0].rows->size(), most_tasks));
}

Panel<const double> rows_of(const Tile& tile, std::size_t first, std::size_t rows) {
  const std::size_t width = tile.cols->size();
  return {tile.values.as<double>() + first * width, rows, width, width};
}

/// Calls `use(task, first row, first column, panel)` on all threads, and for one task in the order of the rows.
void for_each_panel(std::span<const Tile> tiles,
                    FunctionRef<void(std::size_t, std::size_t, std::size_t, Panel<const double>)> use) {
  const std::size_t grain = task_rows(tiles);
  const auto run = [&](std::size_t begin, std::size_t end) {
    for (std::size_t first = begin; first < end; first += panel_rows) {
      std::size_t left = 0;
      for (const Tile& tile : tiles) {
        const Panel<const double> panel = rows_of(tile, first, std::min(panel_rows, end - first));
        const std::size_t cells = panel.rows * panel.cols;
        for (std::size_t i = 0; first + 2 * panel_rows <= end && i < cells; i += 8)
          __builtin_prefetch(panel.data + cells + i, 0, 2);
        use(begin / grain, first, left, panel);
        left += panel.cols;
      }
    }
  };
  parallel_ranges(tiles[0].rows->size(), run, grain);
}

}  // namespace

Buffer<double> cross_panels(std::span<const Tile> tiles) {
  std::size_t width = 0;
  for (const Tile& tile : tiles) width += tile.cols->size();
  const std::size_t last = tiles.back().cols->size();
  std::vector<Buffer<double>> parts(divide_up(tiles[0].rows->size(), task_rows(tiles)));
  for_each_panel(tiles, [&](std::size_t task, std::size_t first, std::size_t left, Panel<const double> panel) {
    if (parts[task].empty()) parts[task] = Buffer<double>(last * width, 0);
    best_routines().doubles.add_small_product({rows_of(tiles.back(), first, panel.rows).data, 1, last}, panel,
                                              {parts[task].data() + left, last, panel.cols, width});
  });
  Buffer<double> sums(last * width, 0);
  for (const Buffer<double>& part : parts) std::ranges::transform(sums, part, sums.begin(), std::plus<>());
  return sums;
}

Buffer<double> combine_panels(std::span<const Tile> tiles, std::span<const double> factor, std::size_t width) {
  Buffer<double> out(tiles[0].rows->size() * width);
  if (out.empty()) return out;
  for_each_panel(tiles, [&](std::size_t, std::size_t first, std::size_t left, Panel<const double> panel) {
    if (left == 0) std::fill_n(out.data() + first * width, panel.rows * width, 0);
    best_routines().doubles.add_small_product({panel.data, panel.stride, 1},
                                              {factor.data() + left * width, panel.cols, width, width},
                                              {out.data() + first * width, panel.rows, width, width});
  });
  return out;
}

}  // namespace trivet::detail
