// A few rows of all tiles are copied side by side, and multiplied while they are in the cache. So each tile is read
// from memory once, and none is transposed.

#include "kernels/panels.hpp"

#include "kernels/eigen_routines.hpp"
#include "trivet/base/cpu.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t panel_rows = 128;
constexpr std::size_t most_tasks = 256;  // each has a partial result

std::size_t width_of(std::span<const Tile> tiles) {
  std::size_t width = 0;
  for (const Tile& tile : tiles) width += tile.cols->size();
  return width;
}

std::size_t task_rows(std::span<const Tile> tiles) {
  return std::max(16 * panel_rows, divide_up(tiles[0].rows->size(), most_tasks));
}

/// Calls `use(task, first row, panel)` on all threads, and for one task in the order of the rows.
void for_each_panel(std::span<const Tile> tiles, FunctionRef<void(std::size_t, std::size_t, Panel<const double>)> use) {
  const std::size_t width = width_of(tiles);
  const std::size_t grain = task_rows(tiles);
  const auto run = [&](std::size_t begin, std::size_t end) {
    Buffer<double> panel(panel_rows * width);
    for (std::size_t first = begin; first < end; first += panel_rows) {
      const std::size_t rows = std::min(panel_rows, end - first);
      vectorized([&] {
        double* left = panel.data();
        for (const Tile& tile : tiles) {
          const std::size_t own = tile.cols->size();
          const double* const from = tile.values.as<double>() + first * own;
          for (std::size_t row = 0; row < rows; ++row) {
            for (std::size_t col = 0; col < own; ++col) left[row * width + col] = from[row * own + col];
          }
          left += own;
        }
      });
      use(begin / grain, first, {panel.data(), rows, width, width});
    }
  };
  parallel_ranges(tiles[0].rows->size(), run, grain);
}

}  // namespace

Buffer<double> cross_panels(std::span<const Tile> tiles) {
  const std::size_t width = width_of(tiles);
  const std::size_t last = tiles.back().cols->size();
  const std::size_t cells = last * width;
  std::vector<Buffer<double>> parts(divide_up(tiles[0].rows->size(), task_rows(tiles)));
  for_each_panel(tiles, [&](std::size_t task, std::size_t, Panel<const double> panel) {
    Buffer<double> turned(last * panel.rows);
    for (std::size_t col = 0; col < last; ++col) {
      for (std::size_t row = 0; row < panel.rows; ++row)
        turned[col * panel.rows + row] = panel.data[row * width + width - last + col];
    }
    Buffer<double> product(cells);
    best_routines().doubles.multiply({turned.data(), last, panel.rows, panel.rows}, panel,
                                     {product.data(), last, width, width});
    for (std::size_t i = 0; i < parts[task].size(); ++i) product[i] += parts[task][i];
    parts[task] = std::move(product);
  });
  Buffer<double> sums(cells, 0);
  for (const Buffer<double>& part : parts) std::ranges::transform(sums, part, sums.begin(), std::plus<>());
  return sums;
}

Buffer<double> combine_panels(std::span<const Tile> tiles, std::span<const double> factor, std::size_t width) {
  Buffer<double> out(tiles[0].rows->size() * width);
  if (out.empty()) return out;
  for_each_panel(tiles, [&](std::size_t, std::size_t first, Panel<const double> panel) {
    best_routines().doubles.multiply(panel, {factor.data(), panel.cols, width, width},
                                     {out.data() + first * width, panel.rows, width, width});
  });
  return out;
}

}  // namespace trivet::detail
