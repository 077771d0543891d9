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

/// A row of one entry becomes empty, so most tiles lose some entries. Those are counted with the means.
template <class V>
Tile centered(const Tile& given) {
  const Tile tile = with_entry_values(given);
  const V* const from = tile.values.as<V>();
  Buffer<V> means(tile.row_count());
  const Array<std::uint64_t> offsets = offsets_from(tile.offsets, [&](std::size_t row) {
    const std::span values(from + tile.offsets[row], from + tile.offsets[row + 1]);
    const V mean = means[row] = values.empty() ? 0 : static_cast<V>(mean_of(values));
    return static_cast<std::uint64_t>(std::ranges::count_if(values, [mean](V value) { return value - mean != 0; }));
  });
  const std::size_t kept = offsets[tile.row_count()];
  if (kept == tile.entries())
    return tile.with_values(erase(zip_rows_wide(tile, means.data(), std::minus<>())), Spread::by_entry);
  Buffer<std::uint32_t> ids(kept);
  Inspected<V> values(kept);
  parallel_rows(tile.offsets, [&, cols = tile.ids.data(), out_ids = ids.data(), out = values.data()](std::size_t begin,
                                                                                                     std::size_t end) {
    for (std::size_t row = begin, next = offsets[begin]; row < end; ++row) {
      const V mean = means[row];
      for (std::size_t at = tile.offsets[row], last = offsets[row + 1]; next < last; ++at) {
        out_ids[next] = cols[at];
        const V rest = out[next] = from[at] - mean;
        next += rest != 0 ? 1 : 0;
      }
    }
    values.inspect(offsets[begin], offsets[end]);
  });
  return {tile.rows, tile.cols, tile.first_row, offsets, std::move(ids), Spread::by_entry, erase(std::move(values))};
}

template <class V>
Values means_of_cols(const Tile& given) {
  const Tile tile = with_own_values(given);
  const Tile cells = tile.with_values(single(V{1}), Spread::one);
  const Buffer<double> sums = fold_cols<V, double>({&tile, 1}, 0.0, std::identity{}, std::plus<>());
  const auto counts = fold_cols<V, std::uint32_t>({&cells, 1}, 0U, [](V) { return 1U; }, std::plus<>());
  const Values means = erase(
      tabulate<V>(sums.size(), [&](std::size_t col) { return static_cast<V>(sums[col] / std::max(counts[col], 1U)); }));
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
