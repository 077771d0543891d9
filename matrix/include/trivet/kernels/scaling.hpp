#pragma once

#include "trivet/kernels/elementwise.hpp"
#include "trivet/kernels/matching.hpp"

// Products in which each cell of the result is one multiplication: by a constant, by a diagonal, and cell by cell.

namespace trivet::detail {

template <Semiring S>
Tile scale(const Tile& tile, const typename S::Value& factor, bool from_left) {
  using V = typename S::Value;
  const Tile source = std::floating_point<V> || tile.is_dense() ? tile : with_own_values(tile);  // others may overflow
  const V* const from = source.values.as<V>();
  return without_zeros<S>(
      from_left ? with_new_values<V>(source, [=](std::size_t i) { return times_if_present<S>(factor, from[i]); })
                : with_new_values<V>(source, [=](std::size_t i) { return times_if_present<S>(from[i], factor); }));
}

/// `column` is dense.
template <Semiring S>
Tile scale_along(const Tile& given, Axis axis, const Tile& column) {
  using V = typename S::Value;
  const DictionaryPtr& rows = axis == row_axis ? column.rows : given.rows;
  const DictionaryPtr& cols = axis == row_axis ? given.cols : column.rows;
  const V* const factors = column.values.as<V>();
  const auto times = [axis](const V& value, const V& factor) {
    return axis == row_axis ? times_if_present<S>(factor, value) : times_if_present<S>(value, factor);
  };
  const std::size_t width = cols->size();
  if (given.is_dense() && rows->size() * width <= 2 * (given.size() + column.size())) {
    const Values values = dense<V>(given, rows, cols, S::zero()).values;
    const bool lies_along = values.count == column.size();
    return dense_tile(rows, cols, erase(tabulate<V>(values.count, [&, from = values.as<V>()](std::size_t i) {
                        return times(from[i], factors[lies_along ? i : axis == row_axis ? i / width : i % width]);
                      })));
  }
  const Tile tile = rekey(compressed<V>(given, S::zero()), rows, cols);
  const Spread by_key = axis == row_axis ? Spread::by_row : Spread::by_col;
  if (std::floating_point<V> && (tile.spread == Spread::one || tile.spread == by_key)) {
    const auto scaled = [&, from = tile.values.as<V>()](std::size_t key) {
      return times(from[tile.spread == by_key ? key : 0], factors[key]);
    };
    return without_zeros<S>(tile.with_values(erase(tabulate<V>(column.size(), scaled)), by_key));
  }
  if constexpr (std::floating_point<V>) {
    if (axis == row_axis && tile.spread == Spread::by_entry) {
      const auto from_left = [](V value, V factor) { return times_if_present<S>(factor, value); };
      return without_zeros<S>(tile.with_values(erase(zip_rows_wide(tile, factors, from_left)), Spread::by_entry));
    }
  }
  return without_zeros<S>(zip_along<V, V>(tile, axis, factors, times));
}

template <Semiring S>
std::vector<Tile> hadamard(const Tile& first, const Tile& second, const DictionaryPtr& rows,
                           const DictionaryPtr& cols) {
  using V = typename S::Value;
  const auto side_by_side = [](const Tile& shape, const Values& right) {
    const auto product = [x = shape.values.as<V>(), y = right.as<V>()](std::size_t i) {
      return times_if_present<S>(x[i], y[i]);
    };
    return without_zeros<S>(with_new_values<V>(shape, product));
  };
  if (first.is_dense() && second.is_dense() && fills_enough(first, second, *rows, *cols))
    return {side_by_side(dense<V>(first, rows, cols, S::zero()), dense<V>(second, rows, cols, S::zero()).values)};

  const Tile a = with_own_values(rekey(compressed<V>(first, S::zero()), rows, cols));
  const Tile b = with_own_values(rekey(compressed<V>(second, S::zero()), rows, cols));
  if (have_same_cells(a, b)) return {side_by_side(with_entry_values(a), with_entry_values(b).values)};
  return strips_of_both(a, b, [&](std::size_t begin, std::size_t end) {
    Matches matches = match_rows(a, b, begin, end);
    const std::size_t count = matches.left.size();
    const EntryValues<V> x(a, begin);
    const EntryValues<V> y(b, begin);
    const std::uint32_t* const cols_of_a = a.ids.data() + a.offsets[begin];
    Buffer<std::uint32_t> ids(count);
    Buffer<V> values(count);
    for (std::size_t i = 0; i < count; ++i) {
      ids[i] = cols_of_a[matches.left[i]];
      values[i] = S::times(x[matches.left[i]], y[matches.right[i]]);
    }
    return without_zeros<S>({rows, cols, static_cast<std::uint32_t>(begin), std::move(matches.offsets), std::move(ids),
                             Spread::by_entry, erase(std::move(values))});
  });
}

}  // namespace trivet::detail
