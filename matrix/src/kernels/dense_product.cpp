// The method of a product follows from the densities of its factors, by estimated time. The output is cut into blocks
// whose size depends on the shapes alone, and each block is one call of Eigen on one thread.

#include "trivet/kernels/dense_product.hpp"

#include <cmath>
#include <numeric>

#include "kernels/eigen_routines.hpp"
#include "trivet/base/progress.hpp"
#include "trivet/kernels/elementwise.hpp"

namespace trivet::detail {
namespace {

// Times, in units of one multiplication in the sparse kernel.
constexpr double dense_multiplication = 1.0 / 32;
constexpr double mixed_multiplication = 1.0 / 8;
constexpr double cell_conversion = 1;
constexpr double set_up = 2000;

/// A factor with a smaller share of its cells filled is never expanded.
constexpr double least_density = 1.0 / 8;
constexpr std::size_t block_side = 512;
constexpr std::size_t least_tasks = 16;
constexpr std::size_t least_task_work = std::size_t{1} << 20;

template <class V>
const DenseRoutines<V>& routines() {
  if constexpr (std::same_as<V, float>) {
    return best_routines().floats;
  } else {
    return best_routines().doubles;
  }
}

struct Factor {
  double cells, entries;
  double to_dense, to_sparse;  ///< the time to bring it into each form

  explicit Factor(const Tile& tile)
      : cells(static_cast<double>(tile.rows->size() * tile.cols->size())),
        entries(static_cast<double>(tile.size())),
        to_dense(tile.is_dense() || tile.is_full()  ? 0
                 : entries >= least_density * cells ? cell_conversion * cells
                                                    : HUGE_VAL),
        to_sparse(tile.is_dense() ? cell_conversion * cells : 0) {}
};

enum Method : std::uint8_t { both_sparse, both_dense, sparse_left, sparse_right };

Method cheapest(const Tile& left, const Tile& right) {
  const Factor a(left);
  const Factor b(right);
  if (a.entries == 0 || b.entries == 0) return both_sparse;
  const auto height = static_cast<double>(left.rows->size());
  const auto width = static_cast<double>(right.cols->size());
  const auto inner = static_cast<double>(std::max(left.cols->size(), right.rows->size()));
  const double output = set_up + height * width * cell_conversion / 2;
  // A sparse tile times a vector has kernels of its own.
  const std::array<double, 4> times = {
      a.entries * b.entries / inner + a.to_sparse + b.to_sparse,
      height * inner * width * dense_multiplication + a.to_dense + b.to_dense + output,
      width == 1 ? HUGE_VAL : a.entries * (1 + width * mixed_multiplication) + a.to_sparse + b.to_dense + output,
      height == 1 ? HUGE_VAL
                  : b.entries * (4 + height * mixed_multiplication) + a.to_dense + a.cells + b.to_sparse + 2 * output};
  return static_cast<Method>(std::ranges::min_element(times) - times.begin());
}

template <class V>
bool is_finite(const Tile& tile) {
  return count_values<V>(tile.values, [](V value) { return std::abs(value) < greatest<V>; }) == tile.values.count;
}

template <class V>
Panel<const V> panel_of(const Tile& dense) {
  return {dense.values.as<V>(), dense.rows->size(), dense.cols->size(), dense.cols->size()};
}

template <class T>
Panel<T> part_of(Panel<T> whole, std::array<std::size_t, 2> rows, std::array<std::size_t, 2> cols) {
  return {whole.data + rows[0] * whole.stride + cols[0], rows[1] - rows[0], cols[1] - cols[0], whole.stride};
}

/// The `i`-th of `parts` ranges of about equal length, which start at multiples of a cache line's values.
std::array<std::size_t, 2> range_of(std::size_t size, std::size_t i, std::size_t parts) {
  const auto start = [&](std::size_t part) { return part == parts ? size : size * part / parts / 16 * 16; };
  return {start(i), start(i + 1)};
}

/// Blocks are as large as leaves enough tasks. A small output of a long inner key is cut along that key instead.
template <class V>
Buffer<V> multiply_blocks(Panel<const V> a, Panel<const V> b) {
  const std::size_t cells = a.rows * b.cols;
  const std::size_t wanted = std::clamp<std::size_t>(cells * a.cols / least_task_work, 1, least_tasks);
  std::array<std::size_t, 3> parts = {divide_up(a.rows, block_side), divide_up(b.cols, block_side), 1};
  const std::array<std::size_t, 3> sizes = {a.rows, b.cols, a.cols / 4};
  while (parts[0] * parts[1] * parts[2] < wanted) {
    const auto length = [&](std::size_t axis) { return sizes[axis] / parts[axis]; };
    parts[std::ranges::max(std::array<std::size_t, 3>{0, 1, 2}, {}, length)] *= 2;
  }
  Buffer<V> out(cells);
  Buffer<V> more(cells * (parts[2] - 1));
  parallel_for(parts[0] * parts[1] * parts[2], [&](std::size_t task) {
    const std::size_t layer = task / parts[1] / parts[0];
    const auto rows = range_of(a.rows, task / parts[1] % parts[0], parts[0]);
    const auto cols = range_of(b.cols, task % parts[1], parts[1]);
    const auto inner = range_of(a.cols, layer, parts[2]);
    const Panel<V> sums = {layer == 0 ? out.data() : more.data() + (layer - 1) * cells, a.rows, b.cols, b.cols};
    routines<V>().multiply(part_of(a, rows, inner), part_of(b, inner, cols), part_of(sums, rows, cols));
  });
  for (std::size_t first = 0; first < more.size(); first += cells) {
    for (std::size_t i = 0; i < cells; ++i) out[i] += more[first + i];
  }
  return out;
}

template <class V>
SparsePanel<V> rows_from(const Tile& tile, std::size_t row) {
  return {tile.offsets.data() + row, tile.ids.data(), tile.values.as<V>(), tile.spread == Spread::one ? 0U : 1U};
}

/// The rows from `begin` to `end` of `a * b`. `b` is dense, and has the columns of `a` as its rows.
template <class V>
Values multiply_rows(const Tile& a, const Tile& b, std::size_t begin, std::size_t end) {
  const std::size_t width = b.cols->size();
  if (a.is_dense())
    return erase(multiply_blocks(part_of(panel_of<V>(a), {begin, end}, {0, a.cols->size()}), panel_of<V>(b)));
  Buffer<V> out((end - begin) * width);
  const Array<std::uint64_t> work = tabulate<std::uint64_t>(
      end - begin + 1, [&](std::size_t row) { return a.offsets[begin + row] - a.offsets[begin]; });
  const auto multiply = [&](std::size_t first, std::size_t last) {
    routines<V>().multiply_sparse(rows_from<V>(a, begin + first), panel_of<V>(b),
                                  {out.data() + first * width, last - first, width, width});
  };
  parallel_rows(work, multiply, 1 + least_task_work / 2 / width);
  return erase(std::move(out));
}

/// An output that is much larger than its factors is made in runs of compressed strips, which need not all be held.
template <class V>
void emit_in_runs(const Kernels& kernels, const Tile& a, const Tile& b, const ProductOutput& output) {
  const std::size_t height = a.rows->size();
  const std::size_t width = b.cols->size();
  const std::size_t run = std::max<std::size_t>(1, output.run_bytes / 2 / sizeof(V) / width);
  const std::size_t strip = std::max<std::size_t>(1, 2 * light_grain / width);
  const auto work_before = [&](std::size_t row) {
    return (a.is_dense() ? row * a.cols->size() : a.offsets[row]) * width;
  };
  const Meter meter(Progress::multiplications, work_before(height));
  for (std::size_t begin = 0; begin < height; begin += run) {
    const std::size_t rows = std::min(run, height - begin);
    const Values values = multiply_rows<V>(a, b, begin, begin + rows);
    std::vector<Tile> strips(divide_up(rows, strip));
    parallel_ranges(
        rows,
        [&](std::size_t first, std::size_t last) {
          const std::size_t count = (last - first) * width;
          Buffer<std::uint32_t> ids(count);
          for (std::size_t at = 0; at < count; at += width) std::iota(&ids[at], &ids[at] + width, 0U);
          Buffer<V> own(count);  // so that what `finish` keeps does not hold the whole run
          std::copy_n(values.as<V>() + first * width, count, own.data());
          strips[first / strip] = output.finish(kernels.without_zeros(
              {a.rows, b.cols, static_cast<std::uint32_t>(begin + first), even_offsets(last - first, width),
               std::move(ids), Spread::by_entry, erase(std::move(own))}));
        },
        strip);
    meter.advance(work_before(begin + rows) - work_before(begin));
    output.emit(std::move(strips));
  }
}

const DictionaryPtr& fewer_inner_keys(const Tile& a, const Tile& b) {
  return a.cols->size() <= b.rows->size() ? a.cols : b.rows;
}

}  // namespace

const EigenRoutines& best_routines() {
#if defined(__x86_64__)
  if (use_avx2() && __builtin_cpu_supports("fma"))
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") ? eigen_avx512 : eigen_avx2;
#endif
  return eigen_portable;
}

template <class V>
bool multiply_dense(const Kernels& kernels, const Tile& a, const Tile& b, const ProductOutput& output) {
  const Method method = cheapest(a, b);
  if (method == both_sparse) return false;
  const auto are_finite = [&, skips_a = method == sparse_right, skips_b = method == sparse_left] {
    return (skips_a || is_finite<V>(a)) && (skips_b || is_finite<V>(b));
  };
  const std::size_t cells = a.rows->size() * b.cols->size();
  // What is not finite in a dense factor shows in the product, and that may be much less to read.
  const bool checks_product = method == both_dense && cells < a.size() + b.size();
  if (!checks_product && !are_finite()) return false;
  const bool whole = cells <= std::max(output.run_bytes / sizeof(V), 2 * (a.size() + b.size()));

  if (method == sparse_right) {
    if (!whole) return false;
    const Tile left = with_own_values(transpose(rekey(kernels.compressed(b), a.cols, b.cols)));
    const Values turned = multiply_rows<V>(left, transpose(kernels.dense(a)), 0, b.cols->size());
    output.emit({output.finish(transpose(dense_tile(b.cols, a.rows, turned)))});
    return true;
  }
  const DictionaryPtr& inner = method == both_dense ? fewer_inner_keys(a, b) : b.rows;
  const Tile left = method == both_dense ? kernels.dense(a, a.rows, inner)
                                         : with_own_values(rekey(kernels.compressed(a), a.rows, inner));
  const Tile right = kernels.dense(b, inner, b.cols);
  if (whole) {
    const Tile product = dense_tile(a.rows, b.cols, multiply_rows<V>(left, right, 0, a.rows->size()));
    if (checks_product && !is_finite<V>(product) && !are_finite()) return false;
    output.emit({output.finish(product)});
  } else {
    emit_in_runs<V>(kernels, left, right, output);
  }
  return true;
}

template <class V>
std::optional<Tile> sample_dense(const Kernels& kernels, const Tile& a, const Tile& b, const Tile& mask) {
  if (cheapest(a, b) != both_dense || !is_finite<V>(a) || !is_finite<V>(b)) return std::nullopt;
  const DictionaryPtr& inner = fewer_inner_keys(a, b);
  const Tile left = kernels.dense(a, a.rows, inner);
  const Tile right = transpose(kernels.dense(b, inner, b.cols));
  Buffer<V> sums(mask.entries());
  const auto sample = [&](std::size_t begin, std::size_t end) {
    routines<V>().sample({mask.offsets.data() + begin, mask.ids.data(), nullptr, 0},
                         part_of(panel_of<V>(left), {begin, end}, {0, inner->size()}), panel_of<V>(right), sums.data());
  };
  parallel_rows(mask.offsets, sample, 1 + least_task_work / 2 / inner->size());
  return kernels.without_zeros(mask.with_values(erase(std::move(sums)), Spread::by_entry));
}

template bool multiply_dense<float>(const Kernels&, const Tile&, const Tile&, const ProductOutput&);
template bool multiply_dense<double>(const Kernels&, const Tile&, const Tile&, const ProductOutput&);
template std::optional<Tile> sample_dense<float>(const Kernels&, const Tile&, const Tile&, const Tile&);
template std::optional<Tile> sample_dense<double>(const Kernels&, const Tile&, const Tile&, const Tile&);

}  // namespace trivet::detail
