#pragma once

#include <array>
#include <atomic>

#include "trivet/base/cpu.hpp"
#include "trivet/kernels/semiring.hpp"
#include "trivet/kernels/structure.hpp"

// Kernels that look at one value at a time: changes of form, maps, filters and totals.

namespace trivet::detail {

template <Semiring S>
bool is_zero(const typename S::Value& value) {
  return value == S::zero();
}

/// `times`, for values from a dense vector. An absent entry stays absent even beside an infinite one.
template <Semiring S>
typename S::Value times_if_present(const typename S::Value& a, const typename S::Value& b) {
  if constexpr (std::floating_point<typename S::Value>) {
    const auto product = S::times(a, b);  // harmless on any input, and so the loop has no branch
    return is_zero<S>(a) || is_zero<S>(b) ? S::zero() : product;
  } else {
    return is_zero<S>(a) || is_zero<S>(b) ? S::zero() : S::times(a, b);
  }
}

/// As `tabulate`, at the processor's vector width.
template <class V, class F>
Buffer<V> tabulate_wide(std::size_t count, const F& make) {
  Buffer<V> out(count);
  parallel_ranges(count, [&](std::size_t begin, std::size_t end) {
    vectorized<V>([=, values = out.data()] {
      for (std::size_t i = begin; i < end; ++i) values[i] = make(i);
    });
  });
  return out;
}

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

template <Semiring S>
Tile compressed(const Tile& tile) {
  using V = typename S::Value;
  if (!tile.is_dense()) return tile;
  const V* const values = tile.values.as<V>();
  const bool is_row = tile.rows->size() == 1;
  Buffer<std::uint64_t> offsets(1, 0);
  Buffer<std::uint32_t> ids;
  Buffer<V> kept;
  for (std::uint32_t i = 0; i < tile.values.count; ++i) {
    if (!is_zero<S>(values[i])) {
      ids.push_back(is_row ? i : 0);
      kept.push_back(values[i]);
    }
    if (!is_row) offsets.push_back(ids.size());
  }
  if (is_row) offsets.push_back(ids.size());
  return {tile.rows, tile.cols, 0, std::move(offsets), std::move(ids), Spread::by_entry, erase(std::move(kept))};
}

template <Semiring S>
Tile dense(const Tile& tile) {
  using V = typename S::Value;
  if (tile.is_dense()) return tile;
  const std::size_t width = tile.cols->size();
  Buffer<V> values(tile.rows->size() * width, S::zero());
  for (std::size_t row = 0; row < tile.row_count(); ++row) {
    for (std::size_t at = tile.offsets[row]; at < tile.offsets[row + 1]; ++at) {
      values[row * width + tile.ids[at]] = tile.values.as<V>()[tile.value_index(row, at)];
    }
  }
  return dense_tile(tile.rows, tile.cols, erase(std::move(values)));
}

/// The values of a dense vector over `own` keys, for `wanted` keys instead; `absent` where it has none.
template <class V>
Values values_for(const Values& values, const Dictionary& own, const Dictionary& wanted, const V& absent) {
  if (own.equals(wanted)) return values;
  const Array<std::uint32_t> ids = wanted.ids_in(own);
  return erase(tabulate<V>(ids.size(), [absent, from = values.as<V>(), id = ids.data()](std::size_t i) -> V {
    const V* const choice = id[i] == no_id ? &absent : from + id[i];
    return *choice;
  }));
}

/// The entries of a tile that is not dense whose value passes `test`.
template <class V, class Test>
Tile filter_entries(const Tile& tile, const Test& test) {
  const std::size_t passing = count_values<V>(tile.values, test);
  if (passing == tile.values.count) return tile;
  if (passing == 0)
    return {tile.rows, tile.cols,        tile.first_row,    Buffer<std::uint64_t>(tile.offsets.size(), 0),
            {},        Spread::by_entry, erase(Buffer<V>())};
  const Values values = with_entry_values(tile).values;
  return keep_entries(tile, tabulate<bool>(values.count, [&, from = values.as<V>()](std::size_t at) -> bool {
                        return test(from[at]);
                      }));
}

/// The same for a user's test, which sees no value that belongs to no entry. The tile may be dense.
template <Semiring S, class Test>
Tile filter_values(const Tile& tile, const Test& test) {
  const bool shared = tile.spread == Spread::one && tile.entries() > 0;
  return filter_entries<typename S::Value>(shared ? tile : with_entry_values(compressed<S>(tile)), test);
}

template <Semiring S>
Tile without_zeros(const Tile& tile) {
  using V = typename S::Value;
  return tile.is_dense() ? tile : filter_entries<V>(tile, [](const V& value) { return !is_zero<S>(value); });
}

/// `f` of each entry. Zeros among the results are still there. `f` sees no value that belongs to no entry.
template <Semiring From, Semiring To, class F>
Tile map_entries(const Tile& tile, const F& f) {
  using U = typename To::Value;
  const bool shared = tile.is_dense() || (tile.spread == Spread::one && tile.entries() > 0);
  const Tile source = shared ? tile : with_entry_values(tile);
  const auto make = [&f, from = source.values.as<typename From::Value>()](std::size_t i) -> U {
    return is_zero<From>(from[i]) ? To::zero() : checked_cast<U>(f(from[i]));
  };
  return source.with_values(erase(tabulate<U>(source.values.count, make)), source.spread);
}

template <Semiring S>
Tile scale(const Tile& tile, const typename S::Value& factor, bool from_left) {
  using V = typename S::Value;
  const V* const from = tile.values.as<V>();
  Buffer<V> scaled =
      from_left
          ? tabulate_wide<V>(tile.values.count, [=](std::size_t i) { return times_if_present<S>(factor, from[i]); })
          : tabulate_wide<V>(tile.values.count, [=](std::size_t i) { return times_if_present<S>(from[i], factor); });
  return without_zeros<S>(tile.with_values(erase(std::move(scaled)), tile.spread));
}

/// Folds `term(i)` for a range in eight interleaved lanes, so that the loop vectorizes, with the same bits everywhere.
template <class T, class Term, class Fold>
T fold_in_lanes(std::size_t begin, std::size_t end, const T& identity, const Term& term, const Fold& fold) {
  constexpr std::size_t lanes = 8;
  T result = identity;
  if (end - begin >= lanes) {
    std::array<T, lanes> sums;
    sums.fill(identity);
    for (; begin + lanes <= end; begin += lanes) {
      for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] = fold(sums[lane], term(begin + lane));
    }
    for (const T& sum : sums) result = fold(result, sum);
  }
  for (; begin < end; ++begin) result = fold(result, term(begin));
  return result;
}

/// Folds `of_range(begin, end)` over fixed runs of `count` elements, which the threads share.
template <class T, class OfRange, class Fold>
T fold_ranges(std::size_t count, T result, const OfRange& of_range, const Fold& fold) {
  if (count <= light_grain) return of_range(0, count);
  Buffer<T> parts(divide_up(count, light_grain));
  parallel_ranges(count,
                  [&](std::size_t begin, std::size_t end) { parts[begin / light_grain] = of_range(begin, end); });
  for (const T& part : parts) result = fold(result, part);
  return result;
}

template <Semiring S>
typename S::Value total(const Tile& tile) {
  using V = typename S::Value;
  const Values values = tile.is_dense() ? tile.values : with_entry_values(tile).values;
  const auto plus = [](const V& a, const V& b) -> V { return S::plus(a, b); };
  const auto of_range = [&, from = values.as<V>()](std::size_t begin, std::size_t end) {
    return vectorized<V>(
        [&] { return fold_in_lanes<V>(begin, end, S::zero(), [from](std::size_t i) { return from[i]; }, plus); });
  };
  return fold_ranges<V>(values.count, S::zero(), of_range, plus);
}

}  // namespace trivet::detail
