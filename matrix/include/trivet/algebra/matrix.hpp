#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <vector>

#include "trivet/algebra/entry_loops.hpp"
#include "trivet/algebra/types.hpp"
#include "trivet/pipe/sources.hpp"

namespace trivet {

/// A sparse matrix with the user's own keys: a cheap, immutable handle on a formula. Nothing is computed until an
/// engine runs an `Execution` or a `Scalar` made from it, and each run computes it anew unless it is persisted.
///
/// An absent cell is the semiring's zero, and that zero is never stored. A matrix also knows the keys that have no
/// entry, and an operation keeps them unless it says otherwise. Results have the same bits for any thread count.
///
/// Functions given to a matrix run late, concurrently and as const, so they capture by value. They see stored entries
/// only. Where one returns values, the result has the arithmetic `To` if that is given, this one if the type is the
/// same, and otherwise `PlusTimes`. The operators are in operators.hpp.
///
/// What is said here of a product holds where the formula reads it once. One that it reads twice is computed whole.
template <class Row, class Col, class Value, Monoid S>
class Matrix {
  static_assert(std::same_as<Value, typename S::Value>, "The semiring is for another value type");
  using Where = detail::Where;
  using Formula = detail::Formula;
  static constexpr auto rows_ = detail::row_axis;
  static constexpr auto cols_ = detail::col_axis;
  static constexpr bool has_rows = !std::same_as<Row, Unit>;
  static constexpr bool has_cols = !std::same_as<Col, Unit>;
  static constexpr bool is_vector = has_rows != has_cols;
  static constexpr bool is_square = std::same_as<Row, Col>;
  /// What divides, such as a mean, turns integers into `double`.
  using Real = detail::Quotient<Value>;
  /// Where a semiring's one is needed of a mere monoid, it is the number 1.
  using Ones = std::conditional_t<Semiring<S>, S, PlusTimes<double>>;
  template <class K>
  using Given = std::conditional_t<std::same_as<K, std::string>, std::string_view, K>;
  template <class To, class F, class... Arguments>
  using Returning = typename detail::ArithmeticOf<To, S, F, Arguments...>::type;

 public:
  using value_type = Value;
  using semiring = S;

  explicit Matrix(Formula formula) : formula_(std::move(formula)) {}

  // Products. See also `operator*`.

  [[nodiscard]] Matrix<Col, Row, Value, S> transpose(Where where = Where::current()) const {
    return Matrix<Col, Row, Value, S>(detail::transpose(formula_, where));
  }

  /// The product of `exponent` copies, in the cheapest order. The power 0 is the identity on all row and column keys.
  [[nodiscard]] Matrix power(std::int64_t exponent, Where where = Where::current()) const
    requires(is_square && Semiring<S>)
  {
    return Matrix(detail::power(formula_, exponent, where));
  }

  /// For each row, the sum of the rows of `x` that its entries name, whatever their values. `x` needs only a monoid.
  /// For the other direction, use `transpose().propagate(x)`.
  template <class Inner, class Last, class W, class T>
  [[nodiscard]] Matrix<Row, Last, W, T> propagate(const Matrix<Inner, Last, W, T>& x,
                                                  Where where = Where::current()) const {
    static_assert(
        std::same_as<Col, Inner>,
        "The inner keys differ: the rows of x must have this matrix's column key type. Is a transpose() missing?");
    if constexpr (Semiring<T>) {
      return Matrix<Row, Last, W, T>(detail::multiply(pattern<T>(where).formula(), x.formula()));
    } else {
      return Matrix<Row, Last, W, T>(detail::propagate(formula_, x.formula(), where));
    }
  }

  /// This row carried along the edges of `graph` until nothing improves: the `x` with `x = *this + x * graph`, over the
  /// keys of both. Under min-plus that is the distances, and under or-and what can be reached. A step costs what its
  /// frontier costs. Throws `Error` for a cycle that improves a value on every turn.
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix fixpoint(const Matrix<R, C, W, T>& graph, Edges edges = Edges::forward,
                                Where where = Where::current()) const
    requires(!has_rows && has_cols)
  {
    detail::require_same_keys<Col, Col, R, C>();
    detail::require_same_arithmetic<S, T>();
    static_assert(detail::is_selective<S> && Semiring<S>,
                  "A fixpoint needs a semiring whose plus picks one of its operands, such as MinPlus. Your own says so "
                  "with static constexpr bool selective = true");
    return Matrix(detail::fixpoint(formula_, graph.formula(), edges, where));
  }

  /// The entries whose row and column keys are equal, over the row keys. Of a product, nothing else is computed.
  [[nodiscard]] Diagonal<Row, Value, S> diagonal(Where where = Where::current()) const
    requires is_square
  {
    return Diagonal<Row, Value, S>(ColVector<Row, Value, S>(detail::main_diagonal(formula_, where)), where);
  }
  [[nodiscard]] Scalar<Value, S> trace(Where where = Where::current()) const
    requires is_square
  {
    return Scalar<Value, S>(detail::total(detail::main_diagonal(formula_, where), where));
  }
  /// A vector as a diagonal matrix, by which a product only scales.
  [[nodiscard]] auto as_diagonal(Where where = Where::current()) const
    requires is_vector
  {
    using K = std::conditional_t<has_rows, Row, Col>;
    return Diagonal<K, Value, S>(ColVector<K, Value, S>(column(where)), where);
  }

  // Two matrices, cell by cell.

  /// The products of the cells that both have; the keys are united. Of an operand that is a product, only the other
  /// operand's cells are computed.
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix hadamard(const Matrix<R, C, W, T>& other, Where where = Where::current()) const
    requires Semiring<S>
  {
    detail::require_same_keys<Row, Col, R, C>();
    detail::require_same_arithmetic<S, T>();
    return Matrix(detail::hadamard(formula_, other.formula(), where));
  }

  /// `f(value, other value)` for each cell that either has, with zero for the side that lacks it. The keys are united.
  template <class To = void, class R, class C, class W, class T, std::invocable<const Value&, const W&> F>
  [[nodiscard]] auto zip(const Matrix<R, C, W, T>& other, F f, Where where = Where::current()) const {
    detail::require_same_keys<Row, Col, R, C>();
    using Result = detail::MatrixOver<Row, Col, Returning<To, F, Value, W>>;
    return Result(detail::zip(formula_, other.formula(), Result::type(), where,
                              [f](const detail::Tile& a, const detail::Tile& b) {
                                return detail::zip_cells<typename Result::value_type, Value, W>(
                                    a, S::zero(), b, T::zero(), *Result::type().kernels, casting<Result>(f));
                              }));
  }
  /// The same, as pairs.
  template <class R, class C, class W, class T>
  [[nodiscard]] auto zip(const Matrix<R, C, W, T>& other, Where where = Where::current()) const {
    return zip<Componentwise<std::pair<Value, W>, S, T>>(
        other, [](const Value& a, const W& b) { return std::pair(a, b); }, where);
  }

  /// `f(value, x[row])` for each entry, with zero where `x` has none. It makes no entry and no key of its own.
  template <class To = void, class R, class C, class W, class T, class F>
  [[nodiscard]] auto zip_rows(const Matrix<R, C, W, T>& x, F f, Where where = Where::current()) const {
    return zip_along<To, W>(rows_, x.template column_over<Row>(where), std::move(f), where);
  }
  template <class To = void, class R, class C, class W, class T, class F>
  [[nodiscard]] auto zip_cols(const Matrix<R, C, W, T>& x, F f, Where where = Where::current()) const {
    return zip_along<To, W>(cols_, x.template column_over<Col>(where), std::move(f), where);
  }
  /// `f(value, x[row], y[col])`, in one pass.
  template <class To = void, class R, class C, class W, class T, class R2, class C2, class W2, class T2, class F>
  [[nodiscard]] auto zip_both(const Matrix<R, C, W, T>& x, const Matrix<R2, C2, W2, T2>& y, F f,
                              Where where = Where::current()) const {
    using Result = detail::MatrixOver<Row, Col, Returning<To, F, Value, W, W2>>;
    return Result(detail::zip_both(formula_, x.template column_over<Row>(where), y.template column_over<Col>(where),
                                   Result::type(), where,
                                   detail::zipping_both<Value, typename Result::value_type, W, W2>(std::move(f))));
  }
  /// `f(value, scalar)` for each entry.
  template <class To = void, class W, class T, class F>
  [[nodiscard]] auto zip_scalar(const Scalar<W, T>& scalar, F f, Where where = Where::current()) const {
    using U = Returning<To, F, Value, W>;
    return detail::MatrixOver<Row, Col, U>(
        detail::zipped_with_scalar<S, U, W>(formula_, scalar.formula(), std::move(f), where));
  }

  // Masks. A mask may have any values, and all keys stay.

  /// The entries whose cell `mask` has. Of a product, only those cells are computed.
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix keep_cells(const Matrix<R, C, W, T>& mask, Where where = Where::current()) const {
    detail::require_same_keys<Row, Col, R, C>();
    return Matrix(detail::mask_cells(formula_, mask.formula(), true, where));
  }
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix remove_cells(const Matrix<R, C, W, T>& mask, Where where = Where::current()) const {
    detail::require_same_keys<Row, Col, R, C>();
    return Matrix(detail::mask_cells(formula_, mask.formula(), false, where));
  }

  /// The entries whose row key has an entry in the vector `x`, which may lie either way.
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix keep_rows(const Matrix<R, C, W, T>& x, Where where = Where::current()) const {
    return Matrix(detail::mask_keys(formula_, rows_, x.template column_over<Row>(where), true, where));
  }
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix remove_rows(const Matrix<R, C, W, T>& x, Where where = Where::current()) const {
    return Matrix(detail::mask_keys(formula_, rows_, x.template column_over<Row>(where), false, where));
  }
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix keep_cols(const Matrix<R, C, W, T>& x, Where where = Where::current()) const {
    return Matrix(detail::mask_keys(formula_, cols_, x.template column_over<Col>(where), true, where));
  }
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix remove_cols(const Matrix<R, C, W, T>& x, Where where = Where::current()) const {
    return Matrix(detail::mask_keys(formula_, cols_, x.template column_over<Col>(where), false, where));
  }

  [[nodiscard]] Matrix without_diagonal(Where where = Where::current()) const
    requires is_square
  {
    return Matrix(detail::without_diagonal(formula_, where));
  }

  /// The entries whose column key is smaller, or larger, than their row key.
  [[nodiscard]] Matrix strictly_lower(Where where = Where::current()) const
    requires is_square
  {
    return Matrix(detail::triangle(formula_, true, where));
  }
  [[nodiscard]] Matrix strictly_upper(Where where = Where::current()) const
    requires is_square
  {
    return Matrix(detail::triangle(formula_, false, where));
  }
  /// The upper triangle in another order of the keys: by the vector `x`, and where that ties, by key.
  template <class R, class C>
  [[nodiscard]] Matrix ascending_in(const Matrix<R, C>& x, Where where = Where::current()) const
    requires is_square
  {
    return Matrix(detail::ascending_in(formula_, x.template column_over<Row>(where), where));
  }

  // Maps and filters. After a product they run inside it, so that what they drop is never stored.

  /// `f(value)` for each entry.
  template <class To = void, class F>
  [[nodiscard]] auto map_values(F f, Where where = Where::current()) const {
    using T = Returning<To, F, Value>;
    return detail::MatrixOver<Row, Col, T>(detail::values_mapped<S, T>(formula_, std::move(f), where));
  }

  /// `f(row, col, value)` for each entry.
  template <class To = void, class F>
  [[nodiscard]] auto map_entries(F f, Where where = Where::current()) const {
    using Result = detail::MatrixOver<Row, Col, Returning<To, F, Row, Col, Value>>;
    return Result(detail::map_strips(
        formula_, Result::type(), "map entries", where,
        [f](const detail::Tile& strip) {
          const detail::Tile tile = type().kernels->compressed(strip);
          return tile.with_values(erase(detail::tabulate_keyed<Row, Col, Value, typename Result::value_type>(tile, f)),
                                  detail::Spread::by_entry);
        },
        detail::MapKind::by_key));
  }

  /// The one of the semiring `To` for each entry. It takes no memory for values.
  template <Semiring To = Ones>
  [[nodiscard]] detail::MatrixOver<Row, Col, To> pattern(Where where = Where::current()) const {
    using Result = detail::MatrixOver<Row, Col, To>;
    return Result(detail::pattern(formula_, Result::type(), Result::type().kernels->ones(1), where));
  }

  /// For each entry, a number drawn evenly between 0 and 1. It depends on the seed and the two keys alone.
  [[nodiscard]] Matrix<Row, Col> random_values(std::uint64_t seed, Where where = Where::current()) const {
    return Matrix<Row, Col>(detail::random_values(formula_, seed, where));
  }

  /// The entries for which `keep(value)` is true.
  template <class F>
  [[nodiscard]] Matrix filter_values(F keep, Where where = Where::current()) const {
    return Matrix(detail::filter_strips(formula_, "filter values", where, [keep](const detail::Tile& tile) {
      return detail::filter_values<Value>(tile, keep);
    }));
  }

  /// The entries for which `keep(row, col, value)` is true.
  template <class F>
  [[nodiscard]] Matrix filter_entries(F keep, Where where = Where::current()) const {
    return Matrix(detail::filter_strips(
        formula_, "filter entries", where,
        [keep](const detail::Tile& tile) {
          return detail::keep_entries(tile, detail::tabulate_keyed<Row, Col, Value, bool>(tile, keep));
        },
        detail::MapKind::by_key));
  }

  /// The `k` largest entries of each row; ties go to the smaller column key. After a product, memory is O(rows * k).
  [[nodiscard]] Matrix top_per_row(std::size_t k, Where where = Where::current()) const
    requires detail::Number<Value>
  {
    return Matrix(detail::top_per_row(formula_, k, true, where));
  }
  /// The same after the values are rounded, so that noise in their last bits breaks no tie.
  [[nodiscard]] Matrix top_per_row(std::size_t k, Digits digits, Where where = Where::current()) const
    requires std::same_as<Value, double>
  {
    return Matrix(detail::top_per_row(formula_, detail::Best{k, digits.count}, where));
  }
  /// The same by the number `score(value)`.
  template <std::invocable<const Value&> F>
  [[nodiscard]] Matrix top_per_row(std::size_t k, F score, Where where = Where::current()) const {
    using Score = std::decay_t<std::invoke_result_t<const F&, const Value&>>;
    static_assert(detail::Number<Score>, "A score is an integer, a float or a double");
    return Matrix(detail::top_per_row(formula_, k, true, where, [score](const detail::Tile& tile) {
      const auto of_row = [&](std::size_t) { return [&](std::uint32_t, const Value& value) { return score(value); }; };
      return erase(detail::tabulate_entries<Value, Score>(tile, of_row));
    }));
  }
  /// The first `k` of each row in the strict order `before(value, value)`. It sorts each row.
  template <std::strict_weak_order<const Value&, const Value&> F>
  [[nodiscard]] Matrix top_per_row(std::size_t k, F before, Where where = Where::current()) const {
    return Matrix(detail::top_per_row(formula_, k, true, where, [before](const detail::Tile& tile) {
      return detail::places_in_rows<Value>(tile, before);
    }));
  }
  /// The `k` smallest.
  [[nodiscard]] Matrix bottom_per_row(std::size_t k, Where where = Where::current()) const
    requires detail::Number<Value>
  {
    return Matrix(detail::top_per_row(formula_, k, false, where));
  }
  /// The same for each column, with or without a score or an order.
  template <class... Score>
  [[nodiscard]] Matrix top_per_col(std::size_t k, Score... score) const {
    return transpose(here()).top_per_row(k, std::move(score)..., here()).transpose(here());
  }
  [[nodiscard]] Matrix bottom_per_col(std::size_t k, Where where = Where::current()) const {
    return transpose(where).bottom_per_row(k, where).transpose(where);
  }
  /// The same for a vector.
  template <class... Score>
  [[nodiscard]] Matrix top(std::size_t k, Score... score) const
    requires is_vector
  {
    return has_rows ? top_per_col(k, score...) : top_per_row(k, score..., here());
  }

  /// Replaces each row that has entries. `f(row, entries)` gets a `std::vector` of pairs of column and value, by
  /// column, and returns a range of such pairs. A row must fit in memory.
  template <class F>
  [[nodiscard]] Matrix map_rows(F f, Where where = Where::current()) const {
    using Record = Entry<Row, Col, Value>;
    const auto replaced = rows(where).flat_map(
        [f](const std::pair<Row, std::vector<std::pair<Col, Value>>>& row, Emit<Record>& emit) {
          for (const auto& [col, value] : f(row.first, row.second))
            emit(Record{row.first, Col(col), detail::checked_cast<Value>(value)});
        },
        where);
    const Formula fresh = detail::formula_of_records<Row, Col, S, Record>(replaced.node(), Repeats::plus, where);
    return Matrix(detail::with_keys_of(detail::with_keys_of(fresh, rows_, formula_, where), cols_, formula_, where));
  }
  template <class F>
  [[nodiscard]] Matrix map_cols(F f, Where where = Where::current()) const {
    return transpose(where).map_rows(std::move(f), where).transpose(where);
  }

  // Keys. Of a product, these work on its outer factor, before anything is multiplied.

  /// The rows, with or without entries, for which `keep(row)` is true. The other row keys go.
  template <class F>
  [[nodiscard]] Matrix filter_rows(F keep, Where where = Where::current()) const
    requires has_rows
  {
    return Matrix(detail::select_keys(formula_, rows_, testing<Row>(std::move(keep)), where));
  }
  template <class F>
  [[nodiscard]] Matrix filter_cols(F keep, Where where = Where::current()) const
    requires has_cols
  {
    return Matrix(detail::select_keys(formula_, cols_, testing<Col>(std::move(keep)), where));
  }

  /// One row, one column, or one cell. A key that the matrix does not know throws `Error` when it is run.
  [[nodiscard]] RowVector<Col, Value, S> row(const Given<Row>& key, Where where = Where::current()) const {
    return RowVector<Col, Value, S>(detail::slice(formula_, rows_, detail::bytes_of(Row(key)), where));
  }
  [[nodiscard]] ColVector<Row, Value, S> col(const Given<Col>& key, Where where = Where::current()) const {
    return ColVector<Row, Value, S>(detail::slice(formula_, cols_, detail::bytes_of(Col(key)), where));
  }
  [[nodiscard]] Scalar<Value, S> at(const Given<Row>& row_key, const Given<Col>& col_key,
                                    Where where = Where::current()) const {
    return row(row_key, where).col(col_key, where);
  }

  /// Each row under the key `f(row)`, of any type. Rows that get one key are added. On a row vector, `f` takes `Unit`,
  /// and makes a matrix of one row.
  template <class F>
  [[nodiscard]] auto map_row_keys(F f, Where where = Where::current()) const {
    using K = detail::Owned<std::invoke_result_t<const F&, const Row&>>;
    return Matrix<K, Col, Value, S>(renamed<Row, K>(rows_, std::move(f), where));
  }
  template <class F>
  [[nodiscard]] auto map_col_keys(F f, Where where = Where::current()) const {
    using K = detail::Owned<std::invoke_result_t<const F&, const Col&>>;
    return Matrix<Row, K, Value, S>(renamed<Col, K>(cols_, std::move(f), where));
  }

  /// The semiring's one for each key, with or without entries.
  [[nodiscard]] detail::MatrixOver<Row, Unit, Ones> row_keys(Where where = Where::current()) const {
    return detail::MatrixOver<Row, Unit, Ones>(
        detail::keys(formula_, rows_, detail::matrix_type<Row, Col, Ones>(), where));
  }
  [[nodiscard]] detail::MatrixOver<Unit, Col, Ones> col_keys(Where where = Where::current()) const {
    return detail::MatrixOver<Unit, Col, Ones>(
        detail::keys(formula_, cols_, detail::matrix_type<Row, Col, Ones>(), where));
  }
  /// The same for the nodes of a graph: all its row and column keys.
  [[nodiscard]] detail::MatrixOver<Unit, Col, Ones> nodes(Where where = Where::current()) const
    requires is_square
  {
    return detail::MatrixOver<Unit, Col, Ones>(detail::nodes(formula_, detail::matrix_type<Row, Col, Ones>(), where));
  }

  /// For each key of a vector, with or without an entry, its place in their order, from 1. So keys can be values.
  template <Monoid To = PlusTimes<double>>
  [[nodiscard]] Matrix<Row, Col, double, To> key_numbers(Where where = Where::current()) const
    requires is_vector
  {
    using Result = Matrix<Row, Col, double, To>;
    const Formula numbers = detail::key_numbers(column(where), Result::type(), where);
    return Result(has_cols ? detail::transpose(numbers, where) : numbers);
  }
  /// The way back from a vector of such numbers: each key's row has a 1 in the column of the key that it names.
  [[nodiscard]] auto keys_numbered(Where where = Where::current()) const
    requires(is_vector && std::same_as<Value, double>)
  {
    using K = std::conditional_t<has_rows, Row, Col>;
    return Matrix<K, K>(detail::keys_numbered(column(where), where));
  }

  /// Those of `keys` that are no row, or no column, of the matrix.
  Execution<std::vector<Row>> unknown_rows(std::vector<Row> keys) const {
    return detail::unknown_keys(formula_, rows_, std::move(keys));
  }
  Execution<std::vector<Col>> unknown_cols(std::vector<Col> keys) const {
    return detail::unknown_keys(formula_, cols_, std::move(keys));
  }

  /// The same entries, with the keys of the vector `x` added to the rows, to the columns, or to both.
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix with_rows(const Matrix<R, C, W, T>& x, Where where = Where::current()) const {
    return Matrix(detail::with_keys(formula_, rows_, x.template column_over<Row>(where), where));
  }
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix with_cols(const Matrix<R, C, W, T>& x, Where where = Where::current()) const {
    return Matrix(detail::with_keys(formula_, cols_, x.template column_over<Col>(where), where));
  }
  template <class R, class C, class W, class T>
  [[nodiscard]] Matrix with_nodes(const Matrix<R, C, W, T>& x, Where where = Where::current()) const {
    return with_rows(x, where).with_cols(x, where);
  }

  // Reductions. An empty row, column or matrix gives zero.

  /// The sum of each row, of each column, and of all entries, by the semiring's plus. Of a product, they cost one pass
  /// over its factors.
  [[nodiscard]] ColVector<Row, Value, S> row_sums(Where where = Where::current()) const {
    return ColVector<Row, Value, S>(detail::sums(formula_, rows_, where));
  }
  [[nodiscard]] RowVector<Col, Value, S> col_sums(Where where = Where::current()) const {
    return RowVector<Col, Value, S>(detail::sums(formula_, cols_, where));
  }
  [[nodiscard]] Scalar<Value, S> sum(Where where = Where::current()) const {
    return Scalar<Value, S>(detail::total(formula_, where));
  }

  /// The entries of each row or column, folded from the smallest key on by `f(value, value)`.
  template <class F>
  [[nodiscard]] ColVector<Row, Value, S> reduce_rows(F f, Where where = Where::current()) const {
    return ColVector<Row, Value, S>(detail::reduce(formula_, rows_, where, [f](const detail::Tile& tile) {
      return detail::fold_rows<Value>(tile, S::zero(), f);
    }));
  }
  template <class F>
  [[nodiscard]] RowVector<Col, Value, S> reduce_cols(F f, Where where = Where::current()) const {
    return transpose(where).reduce_rows(std::move(f), where).transpose(where);
  }

  /// The number of entries in each row, in each column, and in all.
  [[nodiscard]] ColVector<Row> row_sizes(Where where = Where::current()) const {
    return ColVector<Row>(detail::sizes(formula_, rows_, where));
  }
  [[nodiscard]] RowVector<Col> col_sizes(Where where = Where::current()) const {
    return RowVector<Col>(detail::sizes(formula_, cols_, where));
  }
  [[nodiscard]] Scalar<std::int64_t> count(Where where = Where::current()) const {
    return pattern<PlusTimes<std::int64_t>>(where).sum(where);
  }

  // The rest of these need ordinary arithmetic on real numbers, and give `double` for integers. On finite input, none
  // overflows unless its result does.

  /// The norm of each row, of each column, and of all entries taken as one vector.
  [[nodiscard]] auto row_norms(Norm norm, Where where = Where::current()) const {
    return ColVector<Row, Real>(detail::norms(real(where), rows_, norm, where));
  }
  [[nodiscard]] auto col_norms(Norm norm, Where where = Where::current()) const {
    return RowVector<Col, Real>(detail::norms(real(where), cols_, norm, where));
  }
  [[nodiscard]] auto norm(Norm norm, Where where = Where::current()) const {
    return Scalar<Real>(detail::norm(real(where), norm, where));
  }

  /// Each row, each column or the whole vector divided by its norm. An empty one stays empty.
  [[nodiscard]] auto normalize_rows(Norm norm, Where where = Where::current()) const {
    return Matrix<Row, Col, Real>(detail::normalize(real(where), rows_, norm, where));
  }
  [[nodiscard]] auto normalize_cols(Norm norm, Where where = Where::current()) const {
    return Matrix<Row, Col, Real>(detail::normalize(real(where), cols_, norm, where));
  }
  [[nodiscard]] auto normalize(Norm norm, Where where = Where::current()) const
    requires is_vector
  {
    return has_rows ? normalize_cols(norm, where) : normalize_rows(norm, where);
  }

  /// The mean and the population deviation of the stored entries of each row or column.
  [[nodiscard]] auto row_means(Where where = Where::current()) const {
    return ColVector<Row, Real>(detail::moments(real(where), rows_, detail::Moment::mean, where));
  }
  [[nodiscard]] auto col_means(Where where = Where::current()) const {
    return RowVector<Col, Real>(detail::moments(real(where), cols_, detail::Moment::mean, where));
  }
  [[nodiscard]] auto row_deviations(Where where = Where::current()) const {
    return ColVector<Row, Real>(detail::moments(real(where), rows_, detail::Moment::deviation, where));
  }
  [[nodiscard]] auto col_deviations(Where where = Where::current()) const {
    return RowVector<Col, Real>(detail::moments(real(where), cols_, detail::Moment::deviation, where));
  }

  /// Each entry less the mean of the stored entries of its row or column.
  [[nodiscard]] auto center_rows(Where where = Where::current()) const {
    return Matrix<Row, Col, Real>(detail::center(real(where), rows_, where));
  }
  [[nodiscard]] auto center_cols(Where where = Where::current()) const {
    return Matrix<Row, Col, Real>(detail::center(real(where), cols_, where));
  }

  // Results.

  /// The same matrix, which `explain` calls by this name.
  [[nodiscard]] Matrix named(std::string name) const {
    return Matrix({formula_.node, formula_.type, formula_.where, std::move(name)});
  }

  /// The same matrix, computed when a run first needs it and then kept, in memory or on disk, while a handle lives.
  /// It also keeps a layout or a transpose that makes repeated products with a vector faster.
  [[nodiscard]] Matrix persist(Where where = Where::current()) const {
    return Matrix(detail::persist(formula_, where));
  }

  /// Computes the matrix now, and gives one on the stored result. This is what ends a step of a loop.
  Execution<Matrix> materialize(Where where = Where::current()) const {
    return Execution<Matrix>([formula = Formula{formula_.node, formula_.type, where, formula_.name}](
                                 detail::Planner& planner) { return Matrix(detail::materialize(planner, formula)); });
  }

  /// The entries as a pipe of records, in no promised order.
  [[nodiscard]] Pipe<Entry<Row, Col, Value>> entries(Where where = Where::current()) const {
    using Record = Entry<Row, Col, Value>;
    return Pipe<Record>(detail::records_by_row<Record, Row, Col, Value>(
        formula_, "list entries", where, [](const Row& row, const auto& entries, Emit<Record>& emit) {
          entries([&](Col col, const Value& value) { emit(Record{row, std::move(col), value}); });
        }));
  }

  /// The same for a vector, as pairs of key and value.
  [[nodiscard]] auto pairs(Where where = Where::current()) const
    requires is_vector
  {
    using K = std::conditional_t<has_rows, Row, Col>;
    return ColVector<K, Value, S>(column(where))
        .entries(where)
        .map([](const Entry<K, Unit, Value>& entry) { return std::pair(entry.row, entry.value); }, where);
  }

  /// Each row that has entries, with its pairs of column and value, by column.
  [[nodiscard]] auto rows(Where where = Where::current()) const {
    using Record = std::pair<Row, std::vector<std::pair<Col, Value>>>;
    return Pipe<Record>(detail::records_by_row<Record, Row, Col, Value>(
        detail::map_whole_rows(formula_, type(), "compress", where, std::identity{}), "list rows", where,
        [](const Row& row, const auto& entries, Emit<Record>& emit) {
          Record record{row, {}};
          entries([&](Col col, const Value& value) { record.second.emplace_back(std::move(col), value); });
          emit(std::move(record));
        }));
  }

  /// Brings the entries to the caller, by row and then by column.
  Execution<std::vector<Entry<Row, Col, Value>>> collect(Where where = Where::current()) const {
    return Matrix(detail::in_one_cell(formula_)).entries(where).collect();
  }

  /// Writes the matrix, whole or not at all. A name that ends in `.h5ad` or `.h5` gives the native file, and `.mtx`
  /// Matrix Market. Any other, or `-` for standard output, gives a line for each entry, by row and then by column: with
  /// commas for `.csv`, and otherwise with tabs. `.gz` or `.zst` compresses text.
  Execution<void> write(std::string path, WriteOptions options = {}) const {
    return detail::write(formula_, std::move(path), std::move(options));
  }

  /// Writes a vector's keys with their values, the largest first and ties by key. Keys without an entry are there too,
  /// with the semiring's zero. `top` keeps only the first so many. A native or Matrix Market file has no order, and
  /// gets all keys and the `top` largest entries.
  Execution<void> write_ranking(std::string path, std::optional<std::size_t> top = {}, WriteOptions options = {}) const
    requires(is_vector && detail::Number<Value>)
  {
    return detail::write_ranking(column(here()), std::move(path), top, std::move(options));
  }

  /// The same in the order of the keys.
  Execution<void> write_all(std::string path, WriteOptions options = {}) const
    requires(is_vector && detail::Number<Value>)
  {
    return detail::write_table({{{"value", column(here())}}}, std::move(path), std::move(options));
  }

  // For Trivet's own use.

  Value run_on(detail::Planner& planner) const
    requires(!has_rows && !has_cols)
  {
    return *detail::evaluate_scalar(planner, formula_).template as<Value>();
  }
  [[nodiscard]] const Formula& formula() const { return formula_; }
  [[nodiscard]] static detail::MatrixType type() { return detail::matrix_type<Row, Col, S>(); }

 private:
  template <class, class, class, Monoid>
  friend class Matrix;

  [[nodiscard]] Where here() const { return formula_.where; }

  [[nodiscard]] Formula column(Where where) const { return has_cols ? detail::transpose(formula_, where) : formula_; }

  template <class K>
  [[nodiscard]] Formula column_over(Where where) const {
    static_assert((std::same_as<Row, K> && !has_cols) || (std::same_as<Col, K> && !has_rows),
                  "The keys differ: this operand must be a vector over the key type of the matrix's rows or columns, "
                  "whichever is meant");
    return column(where);
  }

  [[nodiscard]] Formula real(Where where) const {
    static_assert(detail::OnNumbers<S>,
                  "Norms and means need PlusTimes over integers, float or double: convert with map_values");
    if constexpr (std::integral<Value>)
      return map_values([](Value value) { return static_cast<double>(value); }, where).formula();
    return formula_;
  }

  template <class K, class F>
  static auto testing(F keep) {
    return [keep](std::string_view key) {
      return detail::with_key<K>(key, keep, [](const auto& passes) { return static_cast<bool>(passes); });
    };
  }

  template <class Result, class F>
  static auto casting(const F& f) {
    return [&f](const auto& a, const auto& b) { return detail::checked_cast<typename Result::value_type>(f(a, b)); };
  }

  template <class To, class W, class F>
  [[nodiscard]] auto zip_along(detail::Axis axis, const Formula& keyed, F f, Where where) const {
    using Result = detail::MatrixOver<Row, Col, Returning<To, F, Value, W>>;
    return Result(detail::zip_along(formula_, axis, keyed, Result::type(), where,
                                    [f, axis](const detail::Tile& tile, const detail::Values& values) {
                                      return detail::zip_along<Value, typename Result::value_type>(
                                          tile, axis, values.as<W>(), casting<Result>(f));
                                    }));
  }

  template <class From, class K, class F>
  [[nodiscard]] Formula renamed(detail::Axis axis, F f, Where where) const {
    const auto rename = [f](std::string_view key, detail::Texts& keys) {
      detail::with_key<From>(key, f, [&](const auto& given) { detail::encode_key<K>(given, keys); });
    };
    return detail::rename_keys(formula_, axis, &detail::key_type<K>, rename, where);
  }

  Formula formula_;
};

}  // namespace trivet
