#pragma once

#include <concepts>

#include "trivet/kernels/elementwise.hpp"

// Kernels for cells that occur more than once: repeats within a sorted tile, and the union of two tiles.

namespace trivet::detail {

/// The offsets that are left when each run of equal ids in a row counts once.
[[nodiscard]] Array<std::uint64_t> distinct_offsets(const Tile& sorted);
/// The offsets of the union of two whole tiles with equal dictionaries.
[[nodiscard]] Array<std::uint64_t> union_offsets(const Tile& a, const Tile& b);

/// Two values of one cell as one. The cell's place is for the error.
template <Semiring S, class V = typename S::Value>
V combine(Repeats rule, const V& earlier, const V& later, const Tile& tile, std::size_t row, std::uint32_t col) {
  if (rule == Repeats::plus) return S::plus(earlier, later);
  if (rule == Repeats::first) return earlier;
  if (rule == Repeats::last) return later;
  if (rule == Repeats::error)
    throw RepeatedCell{std::string(tile.rows->keys()[row]), std::string(tile.cols->keys()[col])};
  if constexpr (std::is_arithmetic_v<V> && !std::same_as<V, bool>) {
    if (rule == Repeats::sum) return checked_plus(earlier, later);
  }
  if constexpr (std::is_arithmetic_v<V>) {
    return (later < earlier) == (rule == Repeats::min) ? later : earlier;
  } else {
    throw UsageError("only numbers can be combined by sum, min or max\n  use Repeats::plus, first, last or error");
  }
}

template <Semiring S>
Tile combine_repeats(const Tile& sorted, Repeats rule) {
  using V = typename S::Value;
  const Array<std::uint64_t> offsets = distinct_offsets(sorted);
  const std::size_t cells = offsets[sorted.row_count()];
  if (cells == sorted.entries()) return sorted;

  const V* const from = sorted.values.as<V>();
  const std::size_t step = sorted.spread == Spread::one ? 0 : 1;
  const bool stays_one = step == 0 && rule != Repeats::error && combine<S>(rule, *from, *from, sorted, 0, 0) == *from;
  Buffer<std::uint32_t> ids(cells);
  Buffer<V> values(stays_one ? 0 : cells);
  parallel_rows(sorted.offsets, [&, in = sorted.ids.data(), out_ids = ids.data(), out = values.data()](
                                    std::size_t begin, std::size_t end) {
    for (std::size_t row = begin, next = offsets[begin]; row < end; ++row) {
      std::uint32_t previous = no_id;
      for (std::size_t at = sorted.offsets[row], last = sorted.offsets[row + 1]; at < last; previous = in[at++]) {
        if (in[at] != previous) [[likely]] {
          if (!stays_one) out[next] = from[at * step];
          out_ids[next++] = in[at];
        } else if (!stays_one) {
          out[next - 1] = combine<S>(rule, out[next - 1], from[at * step], sorted, row, previous);
        }
      }
    }
  });
  return {sorted.rows,
          sorted.cols,
          0,
          offsets,
          std::move(ids),
          stays_one ? Spread::one : Spread::by_entry,
          stays_one ? sorted.values : erase(std::move(values))};
}

template <Semiring S>
Tile merge_dense(const Tile& a, const Tile& b, const DictionaryPtr& rows, const DictionaryPtr& cols, Repeats rule) {
  using V = typename S::Value;
  const Axis along = rows->size() == 1 ? col_axis : row_axis;
  const Tile result = dense_tile(rows, cols, {});
  const auto aligned = [&](const Tile& tile) {
    if (!tile.is_dense()) return dense<S>(rekey(tile, rows, cols)).values;
    return values_for<V>(tile.values, *tile.keys(along), *result.keys(along), S::zero());
  };
  const Values left = aligned(a);
  const Values right = aligned(b);
  const V* const x = left.as<V>();
  const V* const y = right.as<V>();
  if (rule == Repeats::plus) {
    return dense_tile(rows, cols,
                      erase(tabulate_wide<V>(left.count, [x, y](std::size_t i) { return S::plus(x[i], y[i]); })));
  }
  return dense_tile(rows, cols, erase(tabulate<V>(left.count, [&](std::size_t i) {
                      if (is_zero<S>(x[i]) || is_zero<S>(y[i])) return is_zero<S>(x[i]) ? y[i] : x[i];
                      return combine<S>(rule, x[i], y[i], result, along == row_axis ? i : 0,
                                        static_cast<std::uint32_t>(along == row_axis ? 0 : i));
                    })));
}

template <Semiring S>
Tile merge(const Tile& first, const Tile& second, Repeats rule) {
  using V = typename S::Value;
  const DictionaryPtr rows = unite(first.rows, second.rows);
  const DictionaryPtr cols = unite(first.cols, second.cols);
  // A dense tile lies along the union only if it has the same single key across.
  const auto lies_along = [&](const Tile& tile) {
    return !tile.is_dense() ||
           (rows->size() == 1 ? tile.rows->size() == 1 : cols->size() == 1 && tile.cols->size() == 1);
  };
  if ((first.is_dense() || second.is_dense()) && lies_along(first) && lies_along(second)) {
    return merge_dense<S>(first, second, rows, cols, rule);
  }

  const Tile a = rekey(compressed<S>(first), rows, cols);
  const Tile b = rekey(compressed<S>(second), rows, cols);
  const Array<std::uint64_t> offsets = union_offsets(a, b);
  Buffer<std::uint32_t> ids(offsets[rows->size()]);
  Buffer<V> values(ids.size());
  parallel_rows(offsets, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      std::size_t i = a.offsets[row];
      std::size_t j = b.offsets[row];
      for (std::size_t next = offsets[row]; next < offsets[row + 1]; ++next) {
        const std::uint32_t left = i < a.offsets[row + 1] ? a.ids[i] : no_id;
        const std::uint32_t right = j < b.offsets[row + 1] ? b.ids[j] : no_id;
        const auto take = [row](const Tile& tile, std::size_t& at) -> const V& {
          return tile.values.as<V>()[tile.value_index(row, at++)];
        };
        ids[next] = std::min(left, right);
        values[next] = left == right  ? combine<S>(rule, take(a, i), take(b, j), a, row, left)
                       : left < right ? take(a, i)
                                      : take(b, j);
      }
    }
  });
  return {rows, cols, 0, offsets, std::move(ids), Spread::by_entry, erase(std::move(values))};
}

}  // namespace trivet::detail
