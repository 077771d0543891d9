#pragma once

#include <atomic>

#include "trivet/base/cpu.hpp"
#include "trivet/kernels/forms.hpp"
#include "trivet/kernels/selection.hpp"
#include "trivet/kernels/semiring.hpp"

// Kernels that look at one value at a time: maps and filters.

namespace trivet::detail {

template <class V, class Test>
std::size_t count_values(const Values& values, const Test& test) {
  std::atomic<std::size_t> total = 0;
  parallel_ranges(values.count, [&](std::size_t begin, std::size_t end) {
    total += vectorized<V>([=, &test, from = values.as<V>()] {
      std::size_t count = 0;
      for (std::size_t i = begin; i < end; ++i) count += test(from[i]) ? 1 : 0;
      return count;
    });
  });
  return total;
}

/// The entries of a tile that is not dense whose value passes `test`. The test sees no value that belongs to no entry.
template <class V, class Test>
Tile filter_values(const Tile& given, const Test& test) {
  const Tile tile = with_own_values(given);
  const V* const from = tile.values.as<V>();
  if (tile.spread == Spread::one) return test(*from) ? tile : without_entries(tile);
  const std::size_t passing = count_values<V>(tile.values, test);
  if (passing == 0 || passing == tile.entries()) return passing == 0 ? without_entries(tile) : given;
  return keep_entries(
      tile, tabulate_wide<bool>(tile.entries(), [from, &test](std::size_t at) -> bool { return test(from[at]); }));
}

template <Monoid S>
Tile without_zeros(const Tile& tile) {
  using V = typename S::Value;
  const auto present = [](const V& value) { return !is_zero<S>(value); };
  if (tile.is_dense()) return tile;
  if constexpr (std::same_as<V, double>) {
    if (tile.values.lack_nought && S::zero() == 0) return tile;
  }
  const bool has_own = tile.spread == Spread::by_entry && tile.entries() > 0;  // which the filter counts first, too
  if (!has_own && count_values<V>(tile.values, present) == tile.values.count) return tile;
  return filter_values<V>(tile, present);
}

/// The entries of `shape`, with `make(i)` in place of each of its values. `Wide` is for the library's own arithmetic,
/// which is worth compiling for each vector width.
template <class V, bool Wide = true, class F>
Tile with_new_values(const Tile& shape, const F& make) {
  Inspected<V> values(shape.values.count);
  values.lack_nought &= !shape.is_dense();
  parallel_ranges(values.size(), [&](std::size_t begin, std::size_t end) {
    const auto write = [=, out = values.data()] {
      for (std::size_t i = begin; i < end; ++i) out[i] = make(i);
    };
    if constexpr (Wide) {
      vectorized<V>(write);
    } else {
      write();
    }
    if (!shape.is_dense()) values.inspect(begin, end);
  });
  return shape.with_values(erase(std::move(values)), shape.spread);
}

/// `f` of each entry. Zeros among the results are still there. `f` sees no value that belongs to no entry.
template <class V, class U, class F>
Tile map_values(const Tile& tile, const V& zero, const U& new_zero, const F& f) {
  const Tile source = tile.is_dense() ? tile : with_own_values(tile);
  const auto make = [&, from = source.values.as<V>()](std::size_t i) -> U {
    return from[i] == zero ? new_zero : checked_cast<U>(f(from[i]));
  };
  return with_new_values<U, false>(source, make);
}

/// Each floating-point entry divided by `divisor`, which is neither 0 nor NaN. Zeros may result.
template <std::floating_point V>
Tile divide_values(const Tile& tile, V divisor) {
  return with_new_values<V>(tile, [divisor, from = tile.values.as<V>()](std::size_t i) { return from[i] / divisor; });
}

/// For each entry of a tile that is not dense, `of_row(row)(col, value)`, where `row` counts from the tile's first.
template <class V, class U, class OfRow>
Inspected<U> tabulate_entries(const Tile& tile, const OfRow& of_row) {
  Inspected<U> results(tile.entries());
  parallel_rows(tile.offsets, [&, out = results.data(), ids = tile.ids.data()](std::size_t begin, std::size_t end) {
    const V* const from = tile.values.as<V>();
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t last = tile.offsets[row + 1];
      std::size_t at = tile.offsets[row];
      if (at == last) continue;
      const auto f = of_row(row);
      if (tile.spread == Spread::by_entry) {
        for (; at < last; ++at) out[at] = f(ids[at], from[at]);
      }
      for (; at < last; ++at) out[at] = f(ids[at], from[tile.value_index(row, at)]);
    }
    results.inspect(tile.offsets[begin], tile.offsets[end]);
  });
  return results;
}

/// `f(value, of_row[row])` for each entry of a tile that has a number for each. The rows' numbers are spread over
/// their entries first, so that short rows vectorize too.
template <class V, class F>
Inspected<V> zip_rows_wide(const Tile& tile, const V* of_row, const F& f) {
  Inspected<V> results(tile.entries());
  const auto zip = [&](std::size_t begin, std::size_t end) {
    vectorized([=, offsets = tile.offsets.data(), in = tile.values.as<V>(), out = results.data()] {
      fill_rows(offsets, begin, end, out + offsets[begin], [=](std::size_t row) { return of_row[row]; });
      for (std::size_t at = offsets[begin], last = offsets[end]; at < last; ++at) out[at] = f(in[at], out[at]);
    });
    results.inspect(tile.offsets[begin], tile.offsets[end]);
  };
  parallel_rows(tile.offsets, zip, light_grain / 2);
  return results;
}

/// `f(value, keyed[key])` for each entry of a tile that is not dense; `keyed` has a value for each key on `axis`.
template <class V, class U, class W, class F>
Tile zip_along(const Tile& tile, Axis axis, const W* keyed, const F& f) {
  const auto by_row = [&](std::size_t row) {
    return [&f, own = keyed[tile.first_row + row]](std::uint32_t, const V& value) -> U { return f(value, own); };
  };
  const auto by_col = [&](std::size_t) {
    return [&f, keyed](std::uint32_t col, const V& value) -> U { return f(value, keyed[col]); };
  };
  return tile.with_values(
      erase(axis == row_axis ? tabulate_entries<V, U>(tile, by_row) : tabulate_entries<V, U>(tile, by_col)),
      Spread::by_entry);
}

}  // namespace trivet::detail
