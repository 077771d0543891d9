#include "kernels/moments.hpp"

#include <cmath>

#include "trivet/kernels/elementwise.hpp"

namespace trivet::detail {
namespace {

using Wide = long double;

template <class V>
Wide mean_of(std::span<const V> values) {
  if (std::ranges::adjacent_find(values, std::not_equal_to<>()) == values.end()) return values[0];
  Wide sum = 0;
  for (const V value : values) sum += value;
  return sum / static_cast<Wide>(values.size());
}

template <class V>
Wide deviation_of(std::span<const V> values) {
  const Wide mean = mean_of(values);
  Wide squares = 0;
  for (const V value : values) squares += (value - mean) * (value - mean);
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
  const auto of_row = [&](std::size_t row) {
    return [mean = means.as<V>()[row]](std::uint32_t, V value) { return value - mean; };
  };
  return tile.with_values(erase(tabulate_entries<V, V>(tile, of_row)), Spread::by_entry);
}

bool has_floats(const Tile& tile) { return tile.values.type->size == sizeof(float); }

}  // namespace

Values row_means(const Tile& tile) {
  return has_floats(tile) ? for_each_row<float>(tile, mean_of) : for_each_row<double>(tile, mean_of);
}

Values row_deviations(const Tile& tile) {
  return has_floats(tile) ? for_each_row<float>(tile, deviation_of) : for_each_row<double>(tile, deviation_of);
}

Tile center_rows(const Tile& tile) { return has_floats(tile) ? centered<float>(tile) : centered<double>(tile); }

}  // namespace trivet::detail
