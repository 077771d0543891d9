#pragma once

// Products of a tile and a dense vector. A persisted tile uses its `VectorLayout`; any other takes a plain loop over
// its rows, since a layout costs more to build than one product saves. All add in the order of the inner key, since
// whether a tile still has its layout may depend on timing, and the bits of a result must not.

#include <array>
#include <cmath>

#include "trivet/kernels/elementwise.hpp"
#include "trivet/kernels/vector_layout.hpp"

namespace trivet::detail {

template <Semiring S, bool Carried, class V = typename S::Value>
void add_block(const VectorLayout::Block& block, const V* terms, V* sums) {
  constexpr std::size_t lanes = VectorLayout::lanes;
  const std::uint16_t* next = block.terms.data();
  const std::uint16_t* cols = block.cols.data();
  [[maybe_unused]] const V* values = block.values.as<V>();
  for (const std::uint16_t length : block.lengths) {
    V sum0 = sums[cols[0]];
    V sum1 = sums[cols[1]];
    V sum2 = sums[cols[2]];
    V sum3 = sums[cols[3]];
    for (const std::uint16_t* const end = next + length * lanes; next != end; next += lanes) {
      const auto add = [&](V& sum, std::size_t lane) {
        if constexpr (Carried) {
          const V& term = terms[next[lane]];
          sum = S::plus(sum, times_if_present<S>(term, values[lane]));
        } else {
          sum = S::plus(sum, terms[next[lane]]);
        }
      };
      add(sum0, 0);
      add(sum1, 1);
      add(sum2, 2);
      add(sum3, 3);
      if constexpr (Carried) values += lanes;
    }
    sums[cols[3]] = std::move(sum3);  // the first lane goes last, since spare lanes repeat its column
    sums[cols[2]] = std::move(sum2);
    sums[cols[1]] = std::move(sum1);
    sums[cols[0]] = std::move(sum0);
    cols += lanes;
  }
}

template <Semiring S, class V = typename S::Value>
Buffer<V> multiply_by_layout(const V* x, const VectorLayout& layout, std::size_t width) {
  const std::size_t bands = layout.bands.size();
  Buffer<V> terms(bands * VectorLayout::band_stride);
  parallel_for(bands, [&](std::size_t band) {
    const std::span<const std::uint32_t> rows = layout.bands[band].rows;
    const V* const values = layout.bands[band].values.template as<V>();
    V* const out = &terms[band * VectorLayout::band_stride];
    vectorized<V>([=, carried = layout.entries_carry_values] {
      for (std::size_t i = 0; i < rows.size(); ++i)
        out[i] = carried ? x[rows[i]] : times_if_present<S>(x[rows[i]], values[i]);
    });
    out[VectorLayout::padding] = S::zero();
  });
  Buffer<V> sums(width);
  parallel_for(layout.windows, [&](std::size_t window) {
    V* const out = &sums[window * layout.window];
    std::fill_n(out, std::min(layout.window, width - window * layout.window), S::zero());
    for (std::size_t band = 0; band < bands; ++band) {
      const VectorLayout::Block& block = layout.blocks[window * bands + band];
      const V* const some = &terms[band * VectorLayout::band_stride];
      layout.entries_carry_values ? vectorized<V>([&] { add_block<S, true>(block, some, out); })
                                  : add_block<S, false>(block, some, out);
    }
  });
  return sums;
}

/// `x * a`, for a dense `x` of one row.
template <Semiring S>
Tile row_times_tile(const Tile& x, const Tile& a) {
  using V = typename S::Value;
  const Values aligned = values_for<V>(x.values, *x.cols, *a.rows, S::zero());
  const V* const left = aligned.as<V>();
  if (const VectorLayout* layout = a.cache ? a.cache->layout(a, row_axis) : nullptr) {
    return dense_tile(x.rows, a.cols, erase(multiply_by_layout<S>(left, *layout, a.cols->size())));
  }
  // Each thread has some of the columns, and must find them in every row.
  constexpr std::size_t entries_per_search = 64;
  const std::size_t worthwhile = a.entries() / std::max(entries_per_search * a.row_count(), light_grain);
  Buffer<V> sums(a.cols->size(), S::zero());
  const auto add_cols = [&, ids = a.ids.data(), values = a.values.as<V>(), out = sums.data()](std::size_t low,
                                                                                              std::size_t high) {
    for (std::size_t row = 0; row < a.row_count(); ++row) {
      if (is_zero<S>(left[row])) continue;
      const V factor = left[row];
      const auto add = [&](std::size_t at) {
        const V& value = values[a.spread == Spread::by_entry ? at : a.value_index(row, at)];
        out[ids[at]] = S::plus(std::move(out[ids[at]]), S::times(factor, value));
      };
      const std::size_t first = a.offsets[row];
      std::size_t last = a.offsets[row + 1];
      if (low == 0) {
        for (std::size_t at = first; at < last && ids[at] < high; ++at) add(at);
        continue;
      }
      if (high < sums.size()) last = static_cast<std::size_t>(std::lower_bound(ids + first, ids + last, high) - ids);
      for (; last > first && ids[last - 1] >= low; --last) add(last - 1);
    }
  };
  parallel_ranges(sums.size(), add_cols, sums.size() / std::clamp<std::size_t>(worthwhile, 1, worker_count()) + 1);
  return dense_tile(x.rows, a.cols, erase(std::move(sums)));
}

/// With no test for an absent factor, which matters only where the result is NaN.
template <std::floating_point V>
V quick_dot(const V* values, const std::uint32_t* ids, std::size_t count, const V* x) {
  V sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += values[i] * x[ids[i]];
  return sum;
}

/// `a * x`, for a dense `x` of one column.
template <Semiring S>
Tile tile_times_column(const Tile& a, const Tile& x) {
  using V = typename S::Value;
  const Values aligned = values_for<V>(x.values, *x.rows, *a.cols, S::zero());
  const V* const right = aligned.as<V>();
  if constexpr (is_commutative<S>) {
    if (const VectorLayout* layout = a.cache ? a.cache->layout(a, col_axis) : nullptr) {
      return dense_tile(a.rows, x.cols, erase(multiply_by_layout<S>(right, *layout, a.rows->size())));
    }
  }
  Buffer<V> sums(a.row_count());
  parallel_rows(a.offsets, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      if constexpr (std::floating_point<V> && std::same_as<S, PlusTimes<V>>) {
        if (const std::size_t at = a.offsets[row]; a.spread == Spread::by_entry) {
          sums[row] = quick_dot(a.values.as<V>() + at, a.ids.data() + at, a.offsets[row + 1] - at, right);
          if (!std::isnan(sums[row])) continue;
        }
      }
      V sum = S::zero();
      for (std::size_t at = a.offsets[row], last = a.offsets[row + 1]; at < last; ++at) {
        sum = S::plus(sum, times_if_present<S>(a.values.as<V>()[a.value_index(row, at)], right[a.ids[at]]));
      }
      sums[row] = std::move(sum);
    }
  });
  return dense_tile(a.rows, x.cols, erase(std::move(sums)));
}

}  // namespace trivet::detail
