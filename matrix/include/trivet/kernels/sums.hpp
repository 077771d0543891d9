#pragma once

#include <array>
#include <span>

#include "trivet/kernels/elementwise.hpp"
#include "trivet/kernels/matching.hpp"

// Sums of rows, of columns and of whole tiles. The order of the additions depends on the data alone.

namespace trivet::detail {

/// Folds `term(value)` for a range of values. Floating-point values go in eight interleaved lanes, and the last step
/// reads into the slack, so that the loop vectorizes and a short range takes no branch.
template <class T, class V, class Term, class Fold>
[[gnu::always_inline]] inline T fold_in_lanes(const V* values, std::size_t count, const T& identity, const Term& term,
                                              const Fold& fold) {
  if constexpr (std::floating_point<V> && sizeof(T) <= 8) {
    constexpr std::size_t lanes = 8;
    std::array<T, lanes> sums;
    sums.fill(identity);
    constexpr std::size_t ahead = 128;
    prefetch_stream(values + ahead);
    for (; count > lanes; count -= lanes, values += lanes) {
      prefetch_stream(values + ahead + lanes);
      for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] = fold(sums[lane], term(values[lane]));
    }
    using Four [[gnu::vector_size(4 * sizeof(T))]] = T;  // a choice between scalars would become a branch
    const auto rest = static_cast<T>(static_cast<int>(count));
    for (int first = 0; first < static_cast<int>(lanes); first += 4) {
      Four before = {};
      Four after = {};
      for (int lane = 0; lane < 4; ++lane) {
        before[lane] = sums[first + lane];
        after[lane] = fold(sums[first + lane], term(values[first + lane]));
      }
      after = Four{0, 1, 2, 3} + static_cast<T>(first) < rest ? after : before;
      for (int lane = 0; lane < 4; ++lane) sums[first + lane] = after[lane];
    }
    return fold(fold(fold(sums[0], sums[4]), fold(sums[2], sums[6])),
                fold(fold(sums[1], sums[5]), fold(sums[3], sums[7])));
  } else {
    T result = identity;
    for (const V& value : std::span(values, count)) result = fold(std::move(result), term(value));
    return result;
  }
}

/// Folds `of_range(begin, end)` over fixed runs of `count` elements, which the threads share.
template <class T, class OfRange, class Fold>
T fold_ranges(std::size_t count, T result, const OfRange& of_range, const Fold& fold) {
  if (count == 0) return result;
  if (count <= light_grain) return of_range(0, count);
  Buffer<T> parts(divide_up(count, light_grain));
  parallel_ranges(count,
                  [&](std::size_t begin, std::size_t end) { parts[begin / light_grain] = of_range(begin, end); });
  for (const T& part : parts) result = fold(std::move(result), part);
  return result;
}

template <Monoid S, class V = typename S::Value>
inline constexpr auto adding = [](V a, const V& b) -> V { return S::plus(std::move(a), b); };

template <Monoid S, class V = typename S::Value>
[[gnu::always_inline]] inline V sum_of(const V* values, std::size_t count) {
  return fold_in_lanes<V>(values, count, S::zero(), std::identity{}, adding<S>);
}

/// The sum of `count` equal values.
template <Monoid S, class V = typename S::Value>
V repeated(const V& value, std::size_t count) {
  if constexpr (std::same_as<S, PlusTimes<V>> && (std::floating_point<V> || std::same_as<V, std::int64_t>)) {
    return count == 0 ? S::zero() : S::times(value, static_cast<V>(count));
  } else {
    V sum = S::zero();
    while (count-- > 0) sum = S::plus(std::move(sum), value);
    return sum;
  }
}

template <Monoid S>
typename S::Value total(const Tile& tile) {
  using V = typename S::Value;
  const Tile source = tile.is_dense() ? tile : with_own_values(tile);
  const V* const from = source.values.as<V>();
  const auto of_range = [&](std::size_t begin, std::size_t end) {
    if (source.spread == Spread::one) return repeated<S>(*from, end - begin);
    return vectorized<V>([&] { return sum_of<S>(from + begin, end - begin); });
  };
  return fold_ranges<V>(source.size(), S::zero(), of_range, adding<S>);
}

/// Of a tile that is not dense.
template <Monoid S>
Values row_sums(const Tile& given) {
  using V = typename S::Value;
  const Tile tile = with_row_values(given);
  Buffer<V> sums(tile.row_count());
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    const V* const from = tile.values.as<V>();
    const std::uint64_t* const offsets = tile.offsets.data();
    V* const out = sums.data();
    if (tile.spread != Spread::by_entry) {
      for (std::size_t row = begin; row < end; ++row)
        out[row] = repeated<S>(from[tile.value_index(row, 0)], offsets[row + 1] - offsets[row]);
    } else if (offsets[begin] == offsets[end]) {
      std::fill(out + begin, out + end, S::zero());
    } else {
      vectorized<V>([=] {
        for (std::size_t row = begin; row < end; ++row)
          out[row] = sum_of<S>(from + offsets[row], offsets[row + 1] - offsets[row]);
      });
    }
  });
  return erase(std::move(sums));
}

/// Some rows of one strip.
struct RowRun {
  const Tile* tile;
  std::size_t begin, end;
};

using Shares = std::vector<std::vector<RowRun>>;

/// The rows of `strips`, which are not dense, in a few shares of equal size. Each share is worth an array of its own
/// that is as wide as the strips.
[[nodiscard]] Shares share_rows(std::span<const Tile> strips);

/// Each share's rows go into its array by `add(run, array)`, and then the arrays are folded.
template <class T, class Add, class Fold>
Buffer<T> fold_shares(const Shares& shares, std::size_t width, const T& zero, const Add& add, const Fold& fold) {
  std::vector<Buffer<T>> parts(shares.size());
  parallel_for(shares.size(), [&](std::size_t share) {
    parts[share] = Buffer<T>(width, zero);
    for (const RowRun& run : shares[share]) add(run, parts[share].data());
  });
  parallel_ranges(parts.size() > 1 ? width : 0, [&](std::size_t begin, std::size_t end) {
    for (const Buffer<T>& part : std::span(parts).subspan(1)) {
      for (std::size_t col = begin; col < end; ++col) parts[0][col] = fold(std::move(parts[0][col]), part[col]);
    }
  });
  return std::move(parts[0]);
}

/// For each column, `term(value)` folded over its entries. The strips have one value for all, or one for each entry.
template <class V, class T, class Term, class Fold>
Buffer<T> fold_cols(std::span<const Tile> strips, const T& zero, const Term& term, const Fold& fold) {
  const auto add = [&](const RowRun& run, T* sums) {
    const EntryValues<V> values(*run.tile, 0);
    const std::uint32_t* const ids = run.tile->ids.data();
    for (std::size_t at = run.tile->offsets[run.begin], last = run.tile->offsets[run.end]; at < last;) {
      prefetch_stream(ids + at);
      prefetch_stream(values.address(at));
      for (const std::size_t stop = std::min(last, at + 8); at < stop; ++at)
        sums[ids[at]] = fold(std::move(sums[ids[at]]), term(values[at]));
    }
  };
  return fold_shares<T>(share_rows(strips), strips[0].cols->size(), zero, add, fold);
}

template <Monoid S>
Values col_sums(std::span<const Tile> given) {
  using V = typename S::Value;
  std::vector<Tile> strips;
  for (const Tile& strip : given) strips.push_back(with_own_values(compressed<V>(strip, S::zero())));
  return erase(fold_cols<V, V>(strips, S::zero(), std::identity{}, adding<S>));
}

}  // namespace trivet::detail
