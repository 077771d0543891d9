#pragma once

#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "trivet/algebra/formula.hpp"
#include "trivet/kernels/semiring_kernels.hpp"
#include "trivet/pipe/emit.hpp"

// The typed loops that carry a user's function into the untyped algebra, and a matrix's entries out of it.

namespace trivet::detail {

template <class Row, class Col, Monoid S>
MatrixType matrix_type() {
  return {{{&key_type<Row>, &key_type<Col>}, &kernels_of<S>()}, &Tiles::decode<typename S::Value>};
}

/// The arithmetic of the values that `F` returns: `To` if it is given, `S` if they are of its type, or else the
/// ordinary one.
template <class To, class S, class F, class... Arguments>
struct ArithmeticOf {
  using Returned = std::decay_t<std::invoke_result_t<const F&, const Arguments&...>>;
  using type =
      std::conditional_t<!std::is_void_v<To>, To,
                         std::conditional_t<std::same_as<Returned, typename S::Value>, S, PlusTimes<Returned>>>;
};

template <class K>
K key_from(std::string_view bytes) {
  return K(decode_key<K>(bytes));
}

/// `f(key)`, for a function that takes the key in any way. What it returns may point into the key, so `use` gets it.
template <class K, class F, class Use>
auto with_key(std::string_view bytes, const F& f, const Use& use) {
  const K key = key_from<K>(bytes);
  return use(std::invoke(f, key));
}

/// The keys of a dictionary by id. Integers are made from the tails of a compact one, which are quicker to fetch.
template <class K>
class KeysById {
 public:
  explicit KeysById(const Dictionary& keys) {
    if constexpr (IntegerKey<K> || std::same_as<K, Key>) {
      if (has_integers_as_tails(key_type<K>, keys)) tails_ = keys.tails().data();
    }
    if (tails_ == nullptr) texts_ = &keys.keys();
  }

  K operator[](std::size_t id) const {
    if constexpr (IntegerKey<K> || std::same_as<K, Key>) {
      if (tails_ != nullptr) return K(std::int64_t{tails_[id]});
    }
    return key_from<K>((*texts_)[id]);
  }

 private:
  const std::uint32_t* tails_ = nullptr;
  const Texts* texts_ = nullptr;
};

template <class K>
std::string bytes_of(const K& key) {
  Texts keys;
  encode_key<K>(key, keys);
  return std::string(keys[0]);
}

template <class From, class To, class F>
Formula values_mapped(const Formula& a, F f, Where where) {
  const auto map = [f = std::move(f)](const Tile& tile) {
    return map_values<typename From::Value, typename To::Value>(tile, From::zero(), To::zero(), f);
  };
  return map_strips(a, a.type.with_values_of(matrix_type<Unit, Unit, To>()), "map values", where, map);
}

template <class From, class To, class W, class F>
Formula zipped_with_scalar(const Formula& a, const Formula& scalar, F f, Where where) {
  using V = typename From::Value;
  const auto zip = [f = std::move(f)](const Tile& tile, const Values& value) {
    return map_values<V, typename To::Value>(tile, From::zero(), To::zero(),
                                             [&](const V& own) { return f(own, *value.as<W>()); });
  };
  return zip_scalar(a, scalar, a.type.with_values_of(matrix_type<Unit, Unit, To>()), where, zip);
}

template <class V, class U, class X, class Y, class F>
auto zipping_both(F f) {
  return [f = std::move(f)](const Tile& tile, const Values& of_rows, const Values& of_cols) {
    const auto of_row = [&](std::size_t row) {
      return [&f, x = of_rows.as<X>()[tile.first_row + row], y = of_cols.as<Y>()](std::uint32_t col, const V& value) {
        return checked_cast<U>(f(value, x, y[col]));
      };
    };
    return tile.with_values(erase(tabulate_entries<V, U>(tile, of_row)), Spread::by_entry);
  };
}

template <class K>
Execution<std::vector<K>> unknown_keys(const Formula& a, Axis axis, std::vector<K> keys) {
  return Execution<std::vector<K>>([=, keys = std::move(keys)](Planner& planner) {
    std::vector<std::string> encoded(keys.size());
    std::ranges::transform(keys, encoded.begin(), &bytes_of<K>);
    std::vector<K> unknown;
    for (std::size_t i = 0; const bool has : has_keys(planner, a, axis, encoded)) {
      if (!has) unknown.push_back(keys[i]);
      ++i;
    }
    return unknown;
  });
}

/// For each entry of a tile that is not dense, the number of entries of its row that it comes `before`, or ties with
/// and has the smaller column.
template <class V, class Before>
Values places_in_rows(const Tile& tile, const Before& before) {
  Buffer<std::int64_t> places(tile.entries());
  parallel_rows(tile.offsets, [&, from = tile.values.as<V>()](std::size_t begin, std::size_t end) {
    std::vector<std::size_t> order;
    for (std::size_t row = begin; row < end; ++row) {
      order.resize(tile.offsets[row + 1] - tile.offsets[row]);
      std::ranges::iota(order, tile.offsets[row]);
      std::ranges::stable_sort(order, before,
                               [&](std::size_t at) -> const V& { return from[tile.value_index(row, at)]; });
      for (std::int64_t behind = std::ssize(order); const std::size_t at : order) places[at] = --behind;
    }
  });
  return erase(std::move(places));
}

/// `f(row, col, value)` for each entry of a tile that is not dense.
template <class Row, class Col, class V, class U, class F>
Inspected<U> tabulate_keyed(const Tile& tile, const F& f) {
  if (tile.entries() == 0) return Inspected<U>(0);
  const KeysById<Row> rows(*tile.rows);
  const KeysById<Col> cols(*tile.cols);
  return tabulate_entries<V, U>(tile, [&](std::size_t row) {
    return [&f, cols, key = rows[tile.first_row + row]](std::uint32_t col, const V& value) -> U {
      const Col other = cols[col];
      return checked_cast<U>(f(key, other, value));
    };
  });
}

/// For each row of a tile that is not dense, its entries folded from the left; `zero` for an empty one.
template <class V, class F>
Values fold_rows(const Tile& tile, const V& zero, const F& f) {
  Buffer<V> results(tile.row_count());
  parallel_rows(tile.offsets, [&, from = tile.values.as<V>()](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t first = tile.offsets[row];
      const std::size_t last = tile.offsets[row + 1];
      V state = first == last ? zero : from[tile.value_index(row, first)];
      for (std::size_t at = first + 1; at < last; ++at) {
        if constexpr (std::invocable<const F&, V, const V&>) {
          state = f(std::move(state), from[tile.value_index(row, at)]);
        } else {
          state = f(state, from[tile.value_index(row, at)]);
        }
      }
      results[row] = std::move(state);
    }
  });
  return erase(std::move(results));
}

/// A node of the records that `visit(row key, entries, emit)` makes for each row with entries. `entries(use)` calls
/// `use(col key, value)` for each, in order.
template <class Record, class Row, class Col, class V, class Visit>
NodePtr records_by_row(const Formula& formula, const char* name, Where where, Visit visit) {
  const auto loop = [visit, kernels = formula.type.kernels](const BlockPtr& block, BlockSink out) {
    Emit<Record> emit(out);
    for (const Tile& strip : Tiles::of(*block).strips) {
      const Tile tile = kernels->compressed(strip);
      if (tile.entries() == 0) continue;
      const KeysById<Row> rows(*tile.rows);
      const KeysById<Col> cols(*tile.cols);
      for (std::size_t row = 0; row < tile.row_count(); ++row) {
        const auto entries = [&](const auto& use) {
          for (std::size_t at = tile.offsets[row]; at < tile.offsets[row + 1]; ++at)
            use(cols[tile.ids[at]], tile.values.as<V>()[tile.value_index(row, at)]);
        };
        if (tile.offsets[row] < tile.offsets[row + 1]) visit(rows[tile.first_row + row], entries, emit);
      }
    }
    emit.flush();
  };
  return map_node(formula.node, name, where, &Batch<Record>::decode, loop);
}

template <std::size_t I, class T>
using Member = std::remove_cvref_t<std::tuple_element_t<I, decltype(members(std::declval<T&>()))>>;

template <class T>
inline constexpr std::size_t member_count = std::tuple_size_v<decltype(members(std::declval<T&>()))>;

/// The formula of a node of records whose members are the row key, the column key and the value. A vector's have no
/// row.
template <class Row, class Col, Monoid S, class T>
Formula formula_of_records(NodePtr records, Repeats repeats, Where where) {
  using V = typename S::Value;
  constexpr std::size_t last = member_count<T> - 1;
  const auto read = [](const Block& block, Texts& rows, Texts& cols) {
    const Column<T>& column = Batch<T>::of(block);
    const auto add_keys = [&column]<class K, std::size_t I>(Texts& keys) {
      if constexpr (Number<K>) {
        encode_keys<K>(
            column.size(),
            [&](std::size_t i) {
              const auto& record = column[i];
              return static_cast<K>(std::get<I>(members(record)));
            },
            keys);
      } else {
        for (std::size_t i = 0; i < column.size(); ++i) {
          const auto& record = column[i];
          encode_key<K>(std::get<I>(members(record)), keys);
        }
      }
    };
    if constexpr (last == 2) {
      add_keys.template operator()<Row, 0>(rows);
    } else {
      rows.extend_evenly(column.size(), 0);
    }
    add_keys.template operator()<Col, last - 1>(cols);
    Buffer<V> values;
    values.reserve(column.size());
    for (std::size_t i = 0; i < column.size(); ++i) {
      const auto& record = column[i];
      values.push_back(checked_cast<V>(std::get<last>(members(record))));
    }
    return erase(std::move(values));
  };
  return from_triples(std::move(records), matrix_type<Row, Col, S>(), repeats, read, where);
}

}  // namespace trivet::detail
