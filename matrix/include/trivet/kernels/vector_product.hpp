#pragma once

// Products of a tile and a dense vector. A persisted tile uses its `VectorLayout`; any other takes a plain loop over
// its rows, since a layout costs more to build than one product saves. All add in the order of the inner key.

#include <array>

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
  Buffer<V> sums(a.cols->size(), S::zero());
  for (std::size_t row = 0; row < a.row_count(); ++row) {
    if (is_zero<S>(left[row])) continue;
    for (std::size_t at = a.offsets[row], end = a.offsets[row + 1]; at < end; ++at) {
      V& sum = sums[a.ids[at]];
      sum = S::plus(sum, S::times(left[row], a.values.as<V>()[a.value_index(row, at)]));
    }
  }
  return dense_tile(x.rows, a.cols, erase(std::move(sums)));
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
