#include "kernels/norms.hpp"

#include <cmath>

#include "trivet/kernels/sums.hpp"

namespace trivet::detail {
namespace {

static_assert(std::numeric_limits<Partial>::max_exponent >= 4 * std::numeric_limits<double>::max_exponent);

/// Within this range, a double has lost nothing to overflow or underflow.
template <class T>
bool is_safe(T value) {
  return value > 1e-280 && value < 1e280;
}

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
[[gnu::noinline]] Partial careful_partial(const V* values, std::size_t count, Norm norm) {
  return fold<Partial>(values, count, norm);
}

template <class V>
[[gnu::always_inline]] inline Partial partial_of(const V* values, std::size_t count, Norm norm) {
  const auto quick = fold<double>(values, count, norm);
  return is_safe(quick) || (quick == 0 && norm != Norm::l2) ? quick : careful_partial(values, count, norm);
}

Partial finish(Partial partial, Norm norm) {
  if (norm != Norm::l2) return partial;
  const auto narrow = static_cast<double>(partial);
  return is_safe(narrow) ? std::sqrt(narrow) : std::sqrt(partial);
}

template <class V>
Buffer<Partial> row_partials(const Tile& given, Norm norm) {
  const Tile tile = with_row_values(given);
  Buffer<Partial> partials(tile.row_count());
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    vectorized([&, norm, values = tile.values.as<V>(), offsets = tile.offsets.data(), out = partials.data()] {
      for (std::size_t row = begin; row < end; ++row) {
        const std::size_t count = offsets[row + 1] - offsets[row];
        const bool is_each = tile.spread == Spread::by_entry;
        const Partial own =
            count == 0 ? 0 : partial_of(values + tile.value_index(row, offsets[row]), is_each ? count : 1, norm);
        out[row] = is_each || norm == Norm::max ? own : own * static_cast<double>(count);
      }
    });
  });
  return partials;
}

/// In doubles, and without a transpose, unless they lose something there.
template <class V>
Buffer<Partial> col_partials(const Tile& given, Norm norm) {
  const Tile tile = with_own_values(given);
  const auto folded = [&](const auto& term, const auto& plus) {
    return fold_cols<V, double>({&tile, 1}, 0.0, term, plus);
  };
  static constexpr double tiny = 1e-305;  // so that a square that underflows shows
  const Buffer<double> quick = norm == Norm::l0 ? folded([](V value) { return value != 0 ? 1.0 : 0.0; }, std::plus<>())
                               : norm == Norm::l1 ? folded([](double value) { return std::abs(value); }, std::plus<>())
                               : norm == Norm::l2
                                   ? folded([](double value) { return value * value + tiny; }, std::plus<>())
                                   : folded([](double value) { return std::abs(value); },
                                            [](double a, double b) { return add(Norm::max, a, b); });
  if (!std::ranges::all_of(quick, [](double sum) { return sum == 0 || is_safe(sum); }))
    return row_partials<V>(transpose(tile), norm);
  return tabulate<Partial>(quick.size(), [&](std::size_t col) { return quick[col]; });
}

template <class V>
V divide(V value, Partial norm) {
  return static_cast<V>(is_safe(norm) ? value / static_cast<double>(norm) : static_cast<double>(value / norm));
}

/// `norm_of(key)` is 0 for a key with no entry.
template <class V, class NormOf>
Tile divide_tile(const Tile& given, Axis axis, const NormOf& norm_of) {
  const std::size_t keys = given.keys(axis)->size();
  const Spread by_key = axis == row_axis ? Spread::by_row : Spread::by_col;
  if (given.spread == Spread::one || given.spread == by_key) {
    const auto quotient = [&, values = given.values.as<V>()](std::size_t key) {
      const Partial norm = norm_of(key);
      return norm == 0 ? V{1} : divide(values[given.spread == by_key ? key : 0], norm);
    };
    return given.with_values(erase(tabulate<V>(keys, quotient)), by_key);
  }
  const Tile tile = with_entry_values(given);
  std::atomic<bool> are_safe = true;
  const Buffer<double> quick = tabulate<double>(keys, [&](std::size_t key) {
    const Partial norm = norm_of(key);
    if (!is_safe(static_cast<double>(norm)) && norm != 0) are_safe = false;
    return static_cast<double>(norm);
  });
  if constexpr (std::same_as<V, double>) {
    if (are_safe && axis == row_axis)
      return tile.with_values(erase(zip_rows_wide(tile, quick.data(), std::divides<>())), Spread::by_entry);
  }
  if (are_safe && axis == col_axis) {
    return with_new_values<V>(tile, [in = tile.values.as<V>(), ids = tile.ids.data(), norms = quick.data()](
                                        std::size_t at) { return static_cast<V>(in[at] / norms[ids[at]]); });
  }
  const Buffer<Partial> norms = tabulate<Partial>(keys, norm_of);
  return zip_along<V, V>(tile, axis, norms.data(), divide<V>);
}

bool is_float(const ValueType& type) { return type.number->is_narrow; }

Tile column_of(DictionaryPtr keys, Buffer<Partial> partials) {
  return dense_tile(std::move(keys), Dictionary::unit(), erase(std::move(partials)));
}

Tile folded(std::size_t count, FunctionRef<Partial(std::size_t, std::size_t)> of_range, Norm norm) {
  const auto partial =
      fold_ranges<Partial>(count, 0, of_range, [norm](Partial a, Partial b) { return add(norm, a, b); });
  return column_of(Dictionary::unit(), {1, partial});
}

}  // namespace

Tile partial_norms(const Tile& tile, Axis axis, Norm norm) {
  const auto partials = [&]<class V>(V) { return (axis == row_axis ? row_partials<V> : col_partials<V>)(tile, norm); };
  return column_of(tile.keys(axis), is_float(*tile.values.type) ? partials(float{}) : partials(double{}));
}

Tile partial_norm(const Tile& tile, Norm norm) {
  const bool is_shared = tile.spread == Spread::one && tile.entries() > 0;
  const Values values = tile.is_dense() || is_shared ? tile.values : with_entry_values(tile).values;
  const auto of_range = [&](std::size_t begin, std::size_t end) {
    return vectorized([&] {
      return is_float(*values.type) ? partial_of(values.as<float>() + begin, end - begin, norm)
                                    : partial_of(values.as<double>() + begin, end - begin, norm);
    });
  };
  if (!is_shared) return folded(values.count, of_range, norm);
  return column_of(Dictionary::unit(),
                   {1, of_range(0, 1) * (norm == Norm::max ? 1 : static_cast<Partial>(tile.entries()))});
}

Tile partial_norm(std::size_t count, FunctionRef<void(std::size_t, std::size_t, double*)> write, Norm norm) {
  const auto of_range = [&](std::size_t begin, std::size_t end) {
    constexpr std::size_t step = 1024;
    std::array<double, step + slack_bytes / sizeof(double)> some{};
    Partial partial = 0;
    for (std::size_t first = begin; first < end; first += step) {
      const std::size_t size = std::min(step, end - first);
      write(first, first + size, some.data());
      partial = add(norm, partial, vectorized([&] { return partial_of(some.data(), size, norm); }));
    }
    return partial;
  };
  return folded(count, of_range, norm);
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
  const auto norms = [&](std::size_t key) {
    const Partial partial = aligned.as<Partial>()[key];
    if (!std::isfinite(partial)) throw InfiniteNorm{std::string(keys.keys()[key])};
    return finish(partial, norm);
  };
  return is_float(*tile.values.type) ? divide_tile<float>(tile, axis, norms) : divide_tile<double>(tile, axis, norms);
}

}  // namespace trivet::detail
