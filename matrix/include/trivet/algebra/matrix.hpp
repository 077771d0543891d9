#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <vector>

#include "trivet/algebra/formula.hpp"
#include "trivet/kernels/semiring_kernels.hpp"
#include "trivet/pipe/pipe.hpp"

namespace trivet {

template <class Row, class Col, class Value = double>
struct Entry {
  Row row;
  Col col;
  Value value;

  friend bool operator==(const Entry&, const Entry&) = default;
};

template <class Row, class Col, class Value, Semiring S>
class Matrix;

template <class K, class Value = double, Semiring S = PlusTimes<Value>>
using RowVector = Matrix<Unit, K, Value, S>;
template <class K, class Value = double, Semiring S = PlusTimes<Value>>
using ColVector = Matrix<K, Unit, Value, S>;
/// A value that has not been computed yet. `Engine::run` returns it.
template <class Value = double, Semiring S = PlusTimes<Value>>
using Scalar = Matrix<Unit, Unit, Value, S>;

/// A sparse matrix with the user's own keys: a cheap, immutable handle on a formula. Nothing is computed until an
/// engine runs an `Execution` or a `Scalar` made from it, and each run computes it anew unless it is persisted.
///
/// An absent cell is the semiring's zero, and that zero is never stored. A matrix also knows the keys that have no
/// entry. Results have the same bits for any thread count.
template <class Row, class Col, class Value = double, Semiring S = PlusTimes<Value>>
class Matrix {
  static_assert(std::same_as<Value, typename S::Value>, "The semiring is for another value type");
  using Where = detail::Where;
  static constexpr bool is_vector = std::same_as<Row, Unit> != std::same_as<Col, Unit>;
  static constexpr bool is_ordinary = std::same_as<S, PlusTimes<Value>>;
  static constexpr bool has_norms = is_ordinary && (std::same_as<Value, double> || std::same_as<Value, float>);

 public:
  using value_type = Value;
  using semiring = S;

  explicit Matrix(detail::Formula formula) : formula_(std::move(formula)) {}

  [[nodiscard]] Matrix<Col, Row, Value, S> transpose(Where where = Where::current()) const {
    return Matrix<Col, Row, Value, S>(detail::transpose(formula_, where));
  }

  /// Each row divided by its norm. An empty row stays empty, and no finite row overflows.
  [[nodiscard]] Matrix normalize_rows(Norm norm, Where where = Where::current()) const
    requires has_norms
  {
    return Matrix(detail::normalize(formula_, detail::row_axis, norm, where));
  }
  [[nodiscard]] Matrix normalize_cols(Norm norm, Where where = Where::current()) const
    requires has_norms
  {
    return Matrix(detail::normalize(formula_, detail::col_axis, norm, where));
  }

  /// The sum of each row, of each column, and of all entries, by the semiring's plus. An empty sum is zero.
  [[nodiscard]] ColVector<Row, Value, S> row_sums(Where where = Where::current()) const {
    return ColVector<Row, Value, S>(detail::sums(formula_, detail::row_axis, where));
  }
  [[nodiscard]] RowVector<Col, Value, S> col_sums(Where where = Where::current()) const {
    return RowVector<Col, Value, S>(detail::sums(formula_, detail::col_axis, where));
  }
  [[nodiscard]] Scalar<Value, S> sum(Where where = Where::current()) const {
    return Scalar<Value, S>(detail::total(formula_, where));
  }

  /// The norm of all entries taken as one vector.
  [[nodiscard]] Scalar<Value, S> norm(Norm norm, Where where = Where::current()) const
    requires has_norms
  {
    return Scalar<Value, S>(detail::norm(formula_, norm, where));
  }

  /// `f(value)` for each entry; the keys stay. The result has the semiring `To` if one is given, this semiring if `f`
  /// returns the same type, and otherwise `PlusTimes`.
  template <class To = void, class F>
  [[nodiscard]] auto map_values(F f, Where where = Where::current()) const {
    using U = std::decay_t<std::invoke_result_t<const F&, const Value&>>;
    using T = std::conditional_t<std::is_void_v<To>, std::conditional_t<std::same_as<U, Value>, S, PlusTimes<U>>, To>;
    using Result = Matrix<Row, Col, typename T::Value, T>;
    return Result(detail::map_strips(formula_, Result::type(), "map values", where,
                                     [f](const detail::Tile& tile) { return detail::map_entries<S, T>(tile, f); }));
  }

  /// The entries whose value passes `keep`; the keys stay.
  template <class F>
  [[nodiscard]] Matrix filter_values(F keep, Where where = Where::current()) const {
    return Matrix(detail::map_strips(formula_, type(), "filter values", where, [keep](const detail::Tile& tile) {
      return detail::filter_values<S>(tile, keep);
    }));
  }

  [[nodiscard]] Matrix without_diagonal(Where where = Where::current()) const
    requires std::same_as<Row, Col>
  {
    return Matrix(detail::without_diagonal(formula_, where));
  }

  /// The `k` largest entries of each row; ties go to the smaller column key.
  /// On one cell, it selects from each strip of a product as that is made, so the product is never stored.
  [[nodiscard]] Matrix top_per_row(std::size_t k, Where where = Where::current()) const
    requires detail::Number<Value>
  {
    return Matrix(detail::top_per_row(formula_, k, true, where));
  }
  /// The same for the `k` smallest.
  [[nodiscard]] Matrix bottom_per_row(std::size_t k, Where where = Where::current()) const
    requires detail::Number<Value>
  {
    return Matrix(detail::top_per_row(formula_, k, false, where));
  }

  /// The semiring's one for each key, with or without entries.
  [[nodiscard]] ColVector<Row, Value, S> row_keys(Where where = Where::current()) const {
    return ColVector<Row, Value, S>(detail::keys(formula_, detail::row_axis, where));
  }
  [[nodiscard]] RowVector<Col, Value, S> col_keys(Where where = Where::current()) const {
    return RowVector<Col, Value, S>(detail::keys(formula_, detail::col_axis, where));
  }
  /// The same for the nodes of a graph: all its row and column keys.
  [[nodiscard]] RowVector<Col, Value, S> nodes(Where where = Where::current()) const
    requires std::same_as<Row, Col>
  {
    return RowVector<Col, Value, S>(
        detail::add(row_keys(where).transpose(where).formula(), col_keys(where).formula(), Repeats::first));
  }
  /// The same entries, with the keys of `nodes` added to both the rows and the columns.
  [[nodiscard]] Matrix with_nodes(const RowVector<Col, Value, S>& nodes, Where where = Where::current()) const
    requires std::same_as<Row, Col>
  {
    const detail::Formula column = detail::transpose(nodes.formula(), where);
    return Matrix(detail::with_keys(detail::with_keys(formula_, detail::row_axis, column, where), detail::col_axis,
                                    column, where));
  }

  /// The same matrix, computed when a run first needs it and then kept, in memory or on disk, while a handle lives.
  /// It also keeps a layout that makes repeated products with a vector several times faster.
  [[nodiscard]] Matrix persist(Where where = Where::current()) const {
    return Matrix(detail::persist(formula_, where));
  }

  /// Computes the matrix now, and gives one on the stored result. This is what ends a step of a loop.
  Execution<Matrix> materialize(Where where = Where::current()) const {
    return Execution<Matrix>([node = formula_.node, where](detail::Planner& planner) {
      return Matrix({detail::materialize_node(planner, node), type(), where});
    });
  }

  /// The entries as a pipe of records, in no promised order.
  [[nodiscard]] Pipe<Entry<Row, Col, Value>> entries(Where where = Where::current()) const {
    using Record = Entry<Row, Col, Value>;
    const auto loop = [](const detail::BlockPtr& block, detail::BlockSink out) {
      Emit<Record> emit(out);
      for (const detail::Tile& strip : detail::Tiles::of(*block).strips) {
        const detail::Tile tile = type().kernels->compressed(strip);
        for (std::size_t row = 0; row < tile.row_count(); ++row) {
          for (std::size_t at = tile.offsets[row]; at < tile.offsets[row + 1]; ++at) {
            emit(Record{Row(detail::decode_key<Row>(tile.rows->keys()[tile.first_row + row])),
                        Col(detail::decode_key<Col>(tile.cols->keys()[tile.ids[at]])),
                        tile.values.as<Value>()[tile.value_index(row, at)]});
          }
        }
      }
      emit.flush();
    };
    return Pipe<Record>(detail::map_node(formula_.node, "list entries", where, &detail::Batch<Record>::decode, loop));
  }

  /// Brings the entries to the caller, by row and then by column.
  Execution<std::vector<Entry<Row, Col, Value>>> collect(Where where = Where::current()) const {
    return Matrix(detail::in_one_cell(formula_)).entries(where).collect();
  }

  /// Writes the matrix, whole or not at all. A name that ends in `.h5ad` or `.h5` gives the native file. Any other, or
  /// `-` for standard output, gives a tab-separated line for each entry, by row and then by column; `.gz` compresses
  /// it.
  Execution<void> write(std::string path, WriteOptions options = {}) const {
    return detail::write(formula_, std::move(path), std::move(options));
  }

  /// Writes a vector's keys with their values, the largest first and ties by key. Keys without an entry are there too,
  /// with the semiring's zero. `top` keeps only the first so many. A native file has no order, and gets all keys
  /// and the `top` largest entries.
  Execution<void> write_ranking(std::string path, std::optional<std::size_t> top = {}, WriteOptions options = {}) const
    requires(is_vector && detail::Number<Value>)
  {
    const detail::Formula column = std::same_as<Col, Unit> ? formula_ : detail::transpose(formula_, formula_.where);
    return detail::write_ranking(column, std::move(path), top, std::move(options));
  }

  /// Each entry times a constant, on that side. A number that the value type cannot hold throws `Error`.
  template <std::convertible_to<Value> Factor>
  [[nodiscard]] friend Matrix operator*(const Factor& factor, const Matrix& a) {
    return Matrix(detail::scale(a.formula_, detail::single(detail::checked_cast<Value>(factor)), true));
  }
  template <std::convertible_to<Value> Factor>
  [[nodiscard]] friend Matrix operator*(const Matrix& a, const Factor& factor) {
    return Matrix(detail::scale(a.formula_, detail::single(detail::checked_cast<Value>(factor)), false));
  }

  /// Cell by cell; the result has the keys of both.
  [[nodiscard]] friend Matrix operator+(const Matrix& a, const Matrix& b) {
    return Matrix(detail::add(a.formula_, b.formula_, Repeats::plus));
  }
  [[nodiscard]] Matrix operator-() const
    requires(is_ordinary && !std::is_unsigned_v<Value>)
  {
    return Value(-1) * *this;
  }
  [[nodiscard]] Matrix operator-(const Matrix& other) const
    requires(is_ordinary && !std::is_unsigned_v<Value>)
  {
    return *this + -other;
  }

  // For Trivet's own use.

  Value run_on(detail::Planner& planner) const
    requires(std::same_as<Row, Unit> && std::same_as<Col, Unit>)
  {
    return *detail::evaluate_scalar(planner, formula_).template as<Value>();
  }
  [[nodiscard]] const detail::Formula& formula() const { return formula_; }
  [[nodiscard]] static detail::MatrixType type() {
    return {{&detail::key_type<Row>, &detail::key_type<Col>}, &detail::kernels_of<S>(), &detail::Tiles::decode<Value>};
  }

 private:
  detail::Formula formula_;
};

/// The product over the semiring, with the left rows and the right columns. Inner keys that only one side has add
/// nothing. It costs about as much as its multiplications.
template <class Row, class Inner, class V, class S, class OtherInner, class Col, class W, class T>
[[nodiscard]] Matrix<Row, Col, V, S> operator*(const Matrix<Row, Inner, V, S>& a,
                                               const Matrix<OtherInner, Col, W, T>& b) {
  static_assert(std::same_as<Inner, OtherInner>,
                "The inner keys differ: the left factor's columns and the right factor's rows must have one key type. "
                "Is a transpose() missing?");
  static_assert(std::same_as<S, T>, "The factors have different semirings or value types: convert one with map_values");
  return Matrix<Row, Col, V, S>(detail::multiply(a.formula(), b.formula()));
}

}  // namespace trivet
