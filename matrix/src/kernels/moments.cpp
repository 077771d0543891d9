#include "kernels/moments.hpp"

#include <cmath>

#include "trivet/kernels/sums.hpp"

namespace trivet::detail {
namespace {

using Wide = long double;

/// Four sums side by side hide the latency of an addition.
template <class V, class Term>
Wide sum_in_lanes(std::span<const V> values, const Term& term) {
  Wide a = 0;
  Wide b = 0;
  Wide c = 0;
  Wide d = 0;
  for (; values.size() >= 4; values = values.subspan(4)) {
    a += term(values[0]);
    b += term(values[1]);
    c += term(values[2]);
    d += term(values[3]);
  }
  for (const V value : values) a += term(value);
  return (a + b) + (c + d);
}

template <class V>
Wide mean_of(std::span<const V> values) {
  if (std::ranges::adjacent_find(values, std::not_equal_to<>()) == values.end()) return values[0];
  return sum_in_lanes(values, [](Wide value) { return value; }) / static_cast<Wide>(values.size());
}

template <class V>
Wide deviation_of(std::span<const V> values) {
  const Wide mean = mean_of(values);
  const Wide squares = sum_in_lanes(values, [mean](Wide value) { return (value - mean) * (value - mean); });
  return std::sqrt(squares / static_cast<Wide>(values.size()));
}

template <class V>
Values for_each_row(const Tile& given, Wide (*statistic)(std::span<const V>)) {
  const Tile tile = with_entry_values(given);
  Buffer<V> results(tile.row_count());
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::span values(tile.values.as<V>() + tile.offsets[row], tile.offsets[row + 1] - tile.offsets[row]);
      results[row] = values.empty() ? 0 : static_cast<V>(statistic(values));
    }
  });
  return erase(std::move(results));
}

template <class V>
Tile centered(const Tile& tile) {
  const Values means = row_means(tile);
  return tile.with_values(erase(zip_rows_wide(with_entry_values(tile), means.as<V>(), std::minus<>())),
                          Spread::by_entry);
}

template <class V>
Values means_of_cols(const Tile& given) {
  using SumAndCount = std::complex<double>;  // which adds both in one instruction
  const Tile tile = with_own_values(given);
  const Buffer<SumAndCount> all =
      fold_cols<V, SumAndCount>({&tile, 1}, {}, [](V value) { return SumAndCount(value, 1); }, std::plus<>());
  const Values means = erase(tabulate<V>(
      all.size(), [&](std::size_t col) { return static_cast<V>(all[col].real() / std::max(all[col].imag(), 1.0)); }));
  const bool are_finite = count_values<V>(means, [](V mean) { return std::isfinite(mean); }) == means.count;
  return are_finite ? means : row_means(transpose(tile));
}

bool has_floats(const Tile& tile) { return tile.values.type->number->is_narrow; }

}  // namespace

Values row_means(const Tile& tile) {
  return has_floats(tile) ? for_each_row<float>(tile, mean_of) : for_each_row<double>(tile, mean_of);
}

Values col_means(const Tile& tile) {
  return has_floats(tile) ? means_of_cols<float>(tile) : means_of_cols<double>(tile);
}

Values row_deviations(const Tile& tile) {
  return has_floats(tile) ? for_each_row<float>(tile, deviation_of) : for_each_row<double>(tile, deviation_of);
}

Tile center_rows(const Tile& tile) { return has_floats(tile) ? centered<float>(tile) : centered<double>(tile); }

}  // namespace trivet::detail
