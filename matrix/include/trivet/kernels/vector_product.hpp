#pragma once

// Products of a tile and a dense vector.
//
// A persisted tile uses its `VectorLayout`, or else a loop over its rows or those of its transpose. Which one it has
// may depend on timing, and the bits of a result must not, so all of these add in the order of the inner key. For any
// other tile a layout costs more than it saves: its sums are split, by the data alone, among lanes or threads.

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "trivet/kernels/sums.hpp"
#include "trivet/kernels/vector_layout.hpp"

namespace trivet::detail {

template <Semiring S, bool Carried, class V = typename S::Value>
void add_block(const VectorLayout::Block& block, const V* terms, V* sums) {
  constexpr std::size_t lanes = VectorLayout::lanes;
  static_assert(lanes == 4 && std::endian::native == std::endian::little);
  const std::uint16_t* next = block.terms.data();
  const std::uint16_t* cols = block.cols.data();
  [[maybe_unused]] const V* values = block.values.as<V>();
  for (const std::uint16_t length : block.lengths) {
    V sum0 = sums[cols[0]];
    V sum1 = sums[cols[1]];
    V sum2 = sums[cols[2]];
    V sum3 = sums[cols[3]];
    for (const std::uint16_t* const end = next + length * lanes; next != end; next += lanes) {
      std::uint64_t places = 0;  // of all lanes at once, since the number of loads bounds this loop
      std::memcpy(&places, next, sizeof places);
      const auto add = [&](V& sum, std::size_t lane) {
        const V& term = terms[places >> 16 * lane & 0xffff];
        if constexpr (Carried) {
          sum = S::plus(sum, times_if_present<S>(term, values[lane]));
        } else {
          sum = S::plus(sum, term);
        }
      };
      prefetch_stream(next);
      add(sum0, 0);
      add(sum1, 1);
      add(sum2, 2);
      add(sum3, 3);
      if constexpr (Carried) values += lanes;
    }
    prefetch_stream(cols);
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
    const Values& values = layout.bands[band].values;
    V* const out = &terms[band * VectorLayout::band_stride];
    vectorized<V>([=, factors = values.as<V>(), count = values.count] {
      if (count == 0) {
        for (std::size_t i = 0; i < rows.size(); ++i) out[i] = x[rows[i]];
      } else {
        for (std::size_t i = 0; i < rows.size(); ++i) out[i] = times_if_present<S>(x[rows[i]], factors[i]);
      }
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

/// In four sums, and with no test for an absent factor, which matters only where the result is NaN.
template <bool PerEntry, std::floating_point V>
[[gnu::always_inline]] inline V quick_dot(const V* values, const std::uint32_t* ids, std::size_t count, const V* x) {
  std::array<V, 4> sums = {};
  const auto term = [&](std::size_t i) { return values[PerEntry ? i : 0] * x[ids[i]]; };
  std::size_t i = 0;
  for (; i + sums.size() <= count; i += sums.size()) {
    prefetch_stream(ids + i);
    if constexpr (PerEntry) prefetch_stream(values + i);
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += term(i + lane);
  }
  for (; i < count; ++i) sums[0] += term(i);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// For each row, the sum of its entries times the values of `x`, which stand on the left or the right.
template <Semiring S, class V = typename S::Value>
Buffer<V> dot_rows(const Tile& a, const V* x, bool from_left, bool in_order) {
  Buffer<V> sums(a.row_count());
  const V* const values = a.values.as<V>();
  const std::uint32_t* const ids = a.ids.data();
  const std::uint64_t* const offsets = a.offsets.data();
  const auto careful = [&](std::size_t row) {
    V sum = S::zero();
    for (std::size_t at = offsets[row]; at < offsets[row + 1]; ++at) {
      const V& value = values[a.value_index(row, at)];
      sum = S::plus(sum, !is_commutative<S> && from_left ? times_if_present<S>(x[ids[at]], value)
                                                         : times_if_present<S>(value, x[ids[at]]));
    }
    return sum;
  };
  const auto some_rows = [&, out = sums.data()](std::size_t begin, std::size_t end) {
    if constexpr (std::floating_point<V> && std::same_as<S, PlusTimes<V>>) {
      const auto quickly = [=, &a, &careful](auto per_entry) {
        for (std::size_t row = begin; row < end; ++row) {
          const std::size_t at = offsets[row];
          const V sum = quick_dot<per_entry>(values + (per_entry ? at : a.value_index(row, 0)), ids + at,
                                             offsets[row + 1] - at, x);
          out[row] = std::isnan(sum) ? careful(row) : sum;
        }
      };
      if (!in_order && a.spread == Spread::by_entry) return quickly(std::true_type{});
      if (!in_order && a.spread != Spread::by_col) return quickly(std::false_type{});
    }
    for (std::size_t row = begin; row < end; ++row) out[row] = careful(row);
  };
  parallel_rows(a.offsets, some_rows, light_grain / 2);
  return sums;
}

/// Adds some rows, each times its value in `x`, to `sums`.
template <Semiring S, class V = typename S::Value>
void add_rows(const RowRun& run, const V* x, V* sums) {
  const Tile& a = *run.tile;
  const V* const values = a.values.as<V>();
  const std::uint32_t* const ids = a.ids.data();
  const std::uint64_t* const offsets = a.offsets.data();
  const Spread spread = a.spread;
  for (std::size_t row = run.begin, end = run.end; row < end; ++row) {
    const std::size_t first = offsets[row];
    const std::size_t last = offsets[row + 1];
    if (first == last || is_zero<S>(x[row])) continue;
    const V factor = x[row];
    const auto add = [&](const auto& term) {
      const auto one = [&](std::size_t at) { sums[ids[at]] = S::plus(std::move(sums[ids[at]]), term(at)); };
      std::size_t at = first;
      for (; at + 4 <= last; at += 4) {
        prefetch_stream(ids + at);
        if (spread == Spread::by_entry) prefetch_stream(values + at);
        for (std::size_t i = 0; i < 4; ++i) one(at + i);
      }
      for (; at < last; ++at) one(at);
    };
    if (spread == Spread::by_entry) {
      add([&](std::size_t at) { return S::times(factor, values[at]); });
    } else if (spread == Spread::by_col) {
      add([&](std::size_t at) { return S::times(factor, values[ids[at]]); });
    } else {
      add([term = V(S::times(factor, values[a.value_index(row, 0)]))](std::size_t) -> const V& { return term; });
    }
  }
}

/// `x * a`, for a dense `x` of one row.
template <Semiring S>
Tile row_times_tile(const Tile& x, const Tile& a) {
  using V = typename S::Value;
  const Values aligned = values_for<V>(x.values, *x.cols, *a.rows, S::zero());
  const V* const left = aligned.as<V>();
  const auto as_row = [&](Buffer<V> sums) { return dense_tile(x.rows, a.cols, erase(std::move(sums))); };
  if (a.cache) {
    if (const VectorLayout* layout = a.cache->layout(a, row_axis))
      return as_row(multiply_by_layout<S>(left, *layout, a.cols->size()));
    if (const Tile* turned = a.cache->transposed(a)) return as_row(dot_rows<S>(*turned, left, true, true));
  }
  return as_row(fold_shares<V>(
      a.cache ? Shares{{{&a, 0, a.row_count()}}} : share_rows({&a, 1}), a.cols->size(), S::zero(),
      [left](const RowRun& run, V* sums) { add_rows<S>(run, left, sums); }, adding<S>));
}

/// `a * x`, for a dense `x` of one column.
template <Semiring S>
Tile tile_times_column(const Tile& a, const Tile& x) {
  using V = typename S::Value;
  const Values aligned = values_for<V>(x.values, *x.rows, *a.cols, S::zero());
  const V* const right = aligned.as<V>();
  const VectorLayout* const layout = is_commutative<S> && a.cache ? a.cache->layout(a, col_axis) : nullptr;
  return dense_tile(a.rows, x.cols,
                    erase(layout != nullptr ? multiply_by_layout<S>(right, *layout, a.rows->size())
                                            : dot_rows<S>(a, right, false, a.cache != nullptr)));
}

}  // namespace trivet::detail
