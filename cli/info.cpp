#include <fmt/format.h>

#include <bit>

#include "summaries.hpp"
#include "trivet/matrix.hpp"

namespace trivet::cli {
namespace {

constexpr std::size_t usual_heaviest = 5;
constexpr double longest_bar = 40;

template <class S>
Matrix<Key, Key, double, S> under(const Formula& matrix) {
  using Result = Matrix<Key, Key, double, S>;
  return Result(cli::under(matrix, Result::type()));
}

std::string repeat(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

/// `degrees` has an entry for each of the `keys` that has any.
std::string describe_degrees(Engine& engine, const ColVector<Key>& degrees, std::uint64_t keys, std::string_view what) {
  if (keys == 0) return {};
  const auto degree_of = [](const auto& pair) { return static_cast<std::uint64_t>(pair.second); };
  std::map<std::uint64_t, std::uint64_t> counts;
  std::uint64_t empty = keys;
  for (const auto& [degree, count] : engine.run(degrees.pairs().group_by(degree_of).size().collect()))
    empty -= counts[degree] = static_cast<std::uint64_t>(count);
  if (empty > 0) counts[0] = empty;

  std::map<std::uint64_t, std::uint64_t> bins;  // by their least degree, a power of two
  std::uint64_t seen = 0;
  double median = 0;
  double entries = 0;
  for (const auto& [degree, count] : counts) {
    for (const std::uint64_t middle : {(keys - 1) / 2, keys / 2})
      median += seen <= middle && middle < seen + count ? static_cast<double>(degree) / 2 : 0;
    seen += count;
    entries += static_cast<double>(degree * count);
    bins[std::bit_floor(degree)] += count;
  }
  std::string text =
      fmt::format("\nentries per {}: least {}, median {}, mean {:.4g}, most {}\n", what, counts.begin()->first, median,
                  entries / static_cast<double>(keys), counts.rbegin()->first);
  const auto fullest = static_cast<double>(std::ranges::max(bins | std::views::values));
  for (const auto& [least, count] : bins) {
    text += fmt::format(
        "  {:>15} {:>10}  {}\n", least < 2 ? std::to_string(least) : fmt::format("{}-{}", least, 2 * least - 1), count,
        repeat("█", static_cast<std::size_t>(std::ceil(longest_bar * static_cast<double>(count) / fullest))));
  }
  return text;
}

std::string describe_heaviest(Engine& engine, const ColVector<Key>& weights, const ColVector<Key>& degrees,
                              std::size_t count, std::string_view what) {
  const ColVector<Key> top = engine.run(weights.top(count).materialize());
  const auto sizes = engine.run(degrees.keep_cells(top).collect());
  auto heaviest = engine.run(top.collect());
  if (heaviest.empty()) return {};
  std::ranges::stable_sort(heaviest, std::greater<>(), &Entry<Key, Unit>::value);
  std::string text =
      fmt::format("\nheaviest {}s, by the sum of magnitudes:\n  {:>15} {:>10}  key\n", what, "weight", "entries");
  for (const auto& entry : heaviest) {
    const double size = std::ranges::lower_bound(sizes, entry.row, {}, &Entry<Key, Unit>::row)->value;
    text += fmt::format("  {:>15.10g} {:>10}  {}\n", entry.value, shown(size),
                        entry.row.is_number() ? entry.row.text() : shown(entry.row));
  }
  return text;
}

}  // namespace

void print_info(const Workspace& workspace, const Formula& matrix, const std::string& path) {
  Engine& engine = workspace.job().engine();
  require_text_name(path, "name it .txt");
  const bool has_rows = !matrix.type.is_unit(detail::row_axis);
  const bool has_cols = !matrix.type.is_unit(detail::col_axis);
  const Formula stored = stored_with_keys(workspace, matrix);
  const Matrix<Key, Key> cells = cells_of(stored);
  const auto count = [&](const auto& some) { return static_cast<std::uint64_t>(engine.run(some.sum())); };
  const std::uint64_t rows = count(cells.row_keys());
  const std::uint64_t cols = count(cells.col_keys());
  const std::uint64_t entries = count(cells);
  const std::uint64_t nodes = count(cells.nodes());
  std::string text =
      fmt::format("rows      {}\ncolumns   {}\nkeys      {} in all, {} of them both a row and a column\n", rows, cols,
                  nodes, rows + cols - nodes);
  text += fmt::format("entries   {}, {} of them on the diagonal\n", entries, count(cells.diagonal().to_col()));
  if (!has_rows || !has_cols) text = fmt::format("keys      {}\nentries   {}\n", rows * cols, entries);
  if (!workspace.is_ordinary()) text += fmt::format("semiring  {}\n", workspace.type().kernels->semiring());

  const Matrix<Key, Key> values = under<PlusTimes<double>>(stored);
  if (entries > 0) {
    const double sum = engine.run(values.sum());
    text += fmt::format("density   {:.4g}\n",
                        static_cast<double>(entries) / static_cast<double>(rows) / static_cast<double>(cols));
    text += fmt::format(
        "values    from {} to {}, mean {:.6g}, sum {}\n", shown(engine.run(under<MinPlus<double>>(stored).sum())),
        shown(engine.run(under<MaxPlus<double>>(stored).sum())), sum / static_cast<double>(entries), shown(sum));
  }
  const auto row_degrees = engine.run(cells.row_sums().materialize());
  const auto col_degrees = engine.run(cells.col_sums().transpose().materialize());
  if (has_rows && has_cols)
    text += describe_degrees(engine, row_degrees, rows, "row") + describe_degrees(engine, col_degrees, cols, "column");
  const auto magnitudes = values.map_values([](double value) { return std::abs(value); });
  const std::size_t heaviest = workspace.request().top.value_or(usual_heaviest);
  if (has_rows) text += describe_heaviest(engine, magnitudes.row_sums(), row_degrees, heaviest, "row");
  if (has_cols) text += describe_heaviest(engine, magnitudes.col_sums().transpose(), col_degrees, heaviest, "column");
  workspace.print(text, path);
}

}  // namespace trivet::cli
