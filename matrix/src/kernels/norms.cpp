#include "kernels/norms.hpp"

#include <cmath>

#include "trivet/kernels/sums.hpp"

namespace trivet::detail {
namespace {

static_assert(std::numeric_limits<Partial>::max_exponent >= 4 * std::numeric_limits<double>::max_exponent);

/// Within this range, a double has lost nothing to overflow or underflow.
bool is_safe(Partial value) { return value > 1e-280 && value < 1e280; }

template <class T>
T add(Norm norm, T a, T b) {
  return norm == Norm::max && !std::isnan(a + b) ? std::max(a, b) : a + b;
}

template <class T, class V>
[[gnu::always_inline]] inline T fold(const V* values, std::size_t count, Norm norm) {
  const auto sum = [&](const auto& term) { return fold_in_lanes<T>(values, count, 0, term, std::plus<>()); };
  const auto magnitude = [](V value) { return std::abs(T{value}); };
  if (norm == Norm::l0) return sum([](V value) { return value != 0 ? T{1} : T{0}; });
  if (norm == Norm::l1) return sum(magnitude);
  if (norm == Norm::l2) return sum([](V value) { return T{value} * T{value}; });
  return fold_in_lanes<T>(values, count, 0, magnitude, [](T a, T b) { return add(Norm::max, a, b); });
}

template <class V>
Partial partial_of(const V* values, std::size_t count, Norm norm) {
  const auto quick = fold<double>(values, count, norm);
  return is_safe(quick) || (quick == 0 && norm != Norm::l2) ? quick : fold<Partial>(values, count, norm);
}

Partial finish(Partial partial, Norm norm) { return norm == Norm::l2 ? std::sqrt(partial) : partial; }

template <class V>
Buffer<Partial> row_partials(const Tile& given, Norm norm) {
  const Tile tile = given.spread == Spread::by_col ? with_entry_values(given) : given;
  Buffer<Partial> partials(tile.row_count());
  parallel_rows(tile.offsets, [&, values = tile.values.as<V>()](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t count = tile.offsets[row + 1] - tile.offsets[row];
      if (count == 0) {
        partials[row] = 0;
      } else if (tile.spread == Spread::by_entry) {
        partials[row] = partial_of(values + tile.offsets[row], count, norm);
      } else {
        partials[row] = partial_of(values + tile.value_index(row, 0), 1, norm) * (norm == Norm::max ? 1 : count);
      }
    }
  });
  return partials;
}

template <class V>
V divide(V value, Partial norm) {
  return static_cast<V>(is_safe(norm) ? value / static_cast<double>(norm) : static_cast<double>(value / norm));
}

template <class V>
Tile divide_tile(const Tile& given, Axis axis, const Buffer<Partial>& norms) {
  const Spread by_key = axis == row_axis ? Spread::by_row : Spread::by_col;
  if (given.spread == Spread::one || given.spread == by_key) {
    const auto quotient = [&, values = given.values.as<V>()](std::size_t key) {
      return norms[key] == 0 ? V{1}
                             : divide(values[given.spread == by_key ? key : 0], norms[key]);  // 1: it has no entry
    };
    return given.with_values(erase(tabulate<V>(norms.size(), quotient)), by_key);
  }
  const Tile tile = with_entry_values(given);
  Buffer<V> quotients(tile.entries());
  parallel_rows(tile.offsets,
                [&, in = tile.values.as<V>(), out = quotients.data()](std::size_t begin, std::size_t end) {
                  for (std::size_t row = begin; row < end; ++row) {
                    const std::size_t first = tile.offsets[row];
                    const std::size_t last = tile.offsets[row + 1];
                    if (axis == row_axis && is_safe(norms[row])) {
                      const auto norm = static_cast<double>(norms[row]);
                      for (std::size_t at = first; at < last; ++at) out[at] = static_cast<V>(in[at] / norm);
                    } else {
                      for (std::size_t at = first; at < last; ++at)
                        out[at] = divide(in[at], norms[axis == row_axis ? row : tile.ids[at]]);
                    }
                  }
                });
  return tile.with_values(erase(std::move(quotients)), Spread::by_entry);
}

bool is_float(const ValueType& type) { return type.size == sizeof(float); }

Tile column_of(DictionaryPtr keys, Buffer<Partial> partials) {
  return dense_tile(std::move(keys), Dictionary::unit(), erase(std::move(partials)));
}

}  // namespace

Tile partial_norms(const Tile& tile, Axis axis, Norm norm) {
  const Tile rows = axis == row_axis ? tile : transpose(tile);
  return column_of(rows.rows,
                   is_float(*tile.values.type) ? row_partials<float>(rows, norm) : row_partials<double>(rows, norm));
}

Tile partial_norm(const Tile& tile, Norm norm) {
  const Values values = tile.is_dense() ? tile.values : with_entry_values(tile).values;
  const auto of_range = [&](std::size_t begin, std::size_t end) {
    return is_float(*values.type) ? partial_of(values.as<float>() + begin, end - begin, norm)
                                  : partial_of(values.as<double>() + begin, end - begin, norm);
  };
  const auto partial =
      fold_ranges<Partial>(values.count, 0, of_range, [norm](Partial a, Partial b) { return add(norm, a, b); });
  return column_of(Dictionary::unit(), {1, partial});
}

Tile add_partial_norms(const Tile& a, const Tile& b, Norm norm) {
  const DictionaryPtr keys = unite(a.rows, b.rows);
  const Values x = values_for<Partial>(a.values, *a.rows, *keys, 0);
  const Values y = values_for<Partial>(b.values, *b.rows, *keys, 0);
  return column_of(keys, tabulate<Partial>(keys->size(), [&](std::size_t i) {
                     return add(norm, x.as<Partial>()[i], y.as<Partial>()[i]);
                   }));
}

Tile finish_norms(const Tile& partials, Norm norm, const ValueType& type) {
  const auto finished = [&]<class V>(V) {
    return erase(tabulate<V>(partials.size(), [&](std::size_t i) {
      return static_cast<V>(finish(partials.values.as<Partial>()[i], norm));
    }));
  };
  return partials.with_values(is_float(type) ? finished(float{}) : finished(double{}), Spread::dense);
}

Tile divide_by_norms(const Tile& tile, Axis axis, const Tile& partials, Norm norm) {
  const Dictionary& keys = *tile.keys(axis);
  const Values aligned = values_for<Partial>(partials.values, *partials.rows, keys, 0);
  const Buffer<Partial> norms = tabulate<Partial>(keys.size(), [&](std::size_t key) {
    const Partial partial = aligned.as<Partial>()[key];
    if (!std::isfinite(partial)) throw InfiniteNorm{std::string(keys.keys()[key])};
    return finish(partial, norm);
  });
  return is_float(*tile.values.type) ? divide_tile<float>(tile, axis, norms) : divide_tile<double>(tile, axis, norms);
}

}  // namespace trivet::detail
