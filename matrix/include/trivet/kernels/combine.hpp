#pragma once

#include <concepts>

#include "trivet/kernels/elementwise.hpp"
#include "trivet/kernels/kernels.hpp"
#include "trivet/kernels/matching.hpp"

// Kernels for cells that occur more than once: repeats within a sorted tile, and the union of two tiles.

namespace trivet::detail {

/// The offsets that are left when each run of equal ids in a row counts once.
[[nodiscard]] Array<std::uint64_t> distinct_offsets(const Tile& sorted);

/// The cells of two whole tiles with equal dictionaries, in strips, all with the one value of `a`.
[[nodiscard]] std::vector<Tile> unite_cells(const Tile& a, const Tile& b);

/// Two values of one cell as one. The cell's place is for the error.
template <Monoid S, class V = typename S::Value>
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

template <Monoid S>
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

/// The rows from `begin` to `end` of the union of two whole tiles with equal dictionaries and their own values, in one
/// pass. `write(out, row, col, x, y, order)` makes a cell from the next value of each tile; `order` compares their
/// columns, so it is negative where the cell is in `a` alone. It may use the place behind `out`. `alone(side, value)`
/// does so where the other tile's row has ended.
template <class A, class B, class U, class Write, class Alone>
Tile unite_rows(const Tile& a, const Tile& b, std::size_t begin, std::size_t end, const Write& write,
                const Alone& alone) {
  const std::size_t most = a.offsets[end] - a.offsets[begin] + b.offsets[end] - b.offsets[begin];
  Buffer<std::uint64_t> offsets(end - begin + 1);
  Buffer<std::uint32_t> ids(most);
  Buffer<U> values(most + 1);
  const EntryValues<A> x(a, 0);
  const EntryValues<B> y(b, 0);
  const std::uint32_t* const a_ids = a.ids.data();
  const std::uint32_t* const b_ids = b.ids.data();
  std::uint32_t* const out_ids = ids.data();
  U* const out = values.data();
  std::size_t count = 0;
  for (std::size_t row = begin, i = a.offsets[begin], j = b.offsets[begin]; row < end; ++row) {
    offsets[row - begin] = count;
    const std::size_t a_end = a.offsets[row + 1];
    const std::size_t b_end = b.offsets[row + 1];
    prefetch_stream(x.address(i));
    prefetch_stream(y.address(j));
    for (; i < a_end && j < b_end; ++count) {
      const std::uint32_t left = a_ids[i];
      const std::uint32_t right = b_ids[j];
      out_ids[count] = std::min(left, right);
      write(out + count, row, left, x[i], y[j], std::int64_t{left} - right);
      i += left <= right ? 1 : 0;
      j += right <= left ? 1 : 0;
    }
    for (; i < a_end; ++i, ++count) {
      out_ids[count] = a_ids[i];
      out[count] = alone(std::false_type{}, x[i]);
    }
    for (; j < b_end; ++j, ++count) {
      out_ids[count] = b_ids[j];
      out[count] = alone(std::true_type{}, y[j]);
    }
  }
  offsets[end - begin] = count;
  return {a.rows,
          a.cols,
          static_cast<std::uint32_t>(begin),
          std::move(offsets),
          std::move(ids).fitted(count),
          Spread::by_entry,
          erase(std::move(values).fitted(count))};
}

/// `f(x, y)` for each cell that either of two whole tiles has, with a side's zero where it has none. What is zero
/// in the arithmetic `result` is dropped.
template <class U, class A, class B, class F>
std::vector<Tile> zip_cells(const Tile& first, const A& a_zero, const Tile& second, const B& b_zero,
                            const Kernels& result, const F& f) {
  const DictionaryPtr rows = unite(first.rows, second.rows);
  const DictionaryPtr cols = unite(first.cols, second.cols);
  const Tile a = with_own_values(rekey(compressed(first, a_zero), rows, cols));
  const Tile b = with_own_values(rekey(compressed(second, b_zero), rows, cols));
  const auto write = [&](U* out, std::size_t, std::uint32_t, const A& x, const B& y, std::int64_t order) {
    *out = f(*std::array{&a_zero, &x}[order <= 0 ? 1 : 0], *std::array{&b_zero, &y}[order >= 0 ? 1 : 0]);  // no branch
  };
  const auto alone = [&](auto is_right, const auto& value) -> U {
    if constexpr (is_right) {
      return f(a_zero, value);
    } else {
      return f(value, b_zero);
    }
  };
  return strips_of_both(a, b, [&](std::size_t begin, std::size_t end) {
    return result.without_zeros(unite_rows<A, B, U>(a, b, begin, end, write, alone));
  });
}

/// Of two tiles whose values lie side by side.
template <Monoid S>
Tile add_values(const Tile& a, const Tile& b) {
  using V = typename S::Value;
  const auto sum = [x = a.values.as<V>(), y = b.values.as<V>()](std::size_t i) -> V { return S::plus(x[i], y[i]); };
  return with_new_values<V>(a, sum);
}

template <Monoid S>
Tile merge_dense(const Tile& a, const Tile& b, Repeats rule) {
  using V = typename S::Value;
  if (rule == Repeats::plus) return add_values<S>(a, b);
  const auto merged = [&, x = a.values.as<V>(), y = b.values.as<V>(), width = a.cols->size()](std::size_t i) {
    if (is_zero<S>(x[i]) || is_zero<S>(y[i])) return is_zero<S>(x[i]) ? y[i] : x[i];
    if (rule != Repeats::error) return combine<S>(rule, x[i], y[i], a, 0, 0);
    return combine<S>(rule, x[i], y[i], a, i / width, static_cast<std::uint32_t>(i % width));
  };
  return dense_tile(a.rows, a.cols, erase(tabulate<V>(a.values.count, merged)));
}

template <Monoid S>
std::vector<Tile> merge(const Tile& first, const Tile& second, Repeats rule, bool keep_zeros) {
  using V = typename S::Value;
  const DictionaryPtr rows = unite(first.rows, second.rows);
  const DictionaryPtr cols = unite(first.cols, second.cols);
  if ((first.is_dense() || second.is_dense()) && fills_enough(first, second, *rows, *cols))
    return {merge_dense<S>(dense<V>(first, rows, cols, S::zero()), dense<V>(second, rows, cols, S::zero()), rule)};

  const Tile a = with_own_values(rekey(compressed<V>(first, S::zero()), rows, cols));
  const Tile b = with_own_values(rekey(compressed<V>(second, S::zero()), rows, cols));
  const auto finish = [keep_zeros](const Tile& tile) { return keep_zeros ? tile : without_zeros<S>(tile); };
  if (rule == Repeats::plus && have_same_cells(a, b))
    return {
        finish(a.spread == b.spread ? add_values<S>(a, b) : add_values<S>(with_entry_values(a), with_entry_values(b)))};

  if (a.spread == Spread::one && b.spread == Spread::one && rule != Repeats::error) {
    const V& value = *a.values.as<V>();
    if (value == *b.values.as<V>() && !is_zero<S>(value) && (rule != Repeats::plus || is_selective<S>) &&
        rule != Repeats::sum && combine<S>(rule, value, value, a, 0, 0) == value)
      return unite_cells(a, b);
  }

  const auto alone = [](auto, const V& value) -> const V& { return value; };
  return strips_of_both(a, b, [&](std::size_t begin, std::size_t end) {
    if constexpr (std::floating_point<V>) {
      // No branch depends on the columns: where they differ, the sum goes to the next place, and is overwritten.
      const auto add = [](V* out, std::size_t, std::uint32_t, const V& x, const V& y, std::int64_t order) {
        out[0] = *(order <= 0 ? &x : &y);
        out[order == 0 ? 0 : 1] = S::plus(x, y);
      };
      if (rule == Repeats::plus) return finish(unite_rows<V, V, V>(a, b, begin, end, add, alone));
    }
    const auto write = [&](V* out, std::size_t row, std::uint32_t col, const V& x, const V& y, std::int64_t order) {
      *out = order == 0 ? combine<S>(rule, x, y, a, row, col) : *(order < 0 ? &x : &y);
    };
    return finish(unite_rows<V, V, V>(a, b, begin, end, write, alone));
  });
}

}  // namespace trivet::detail
