#pragma once

#include "trivet/algebra/diagonal.hpp"

// Arithmetic on matrices, vectors, diagonals and scalars. A constant that the value type cannot hold throws `Error`.

namespace trivet {

/// A constant as a `Scalar`.
template <class S = void, class V>
[[nodiscard]] auto scalar(const V& value, detail::Where where = detail::Where::current()) {
  using Result = detail::MatrixOver<Unit, Unit, std::conditional_t<std::is_void_v<S>, PlusTimes<V>, S>>;
  const auto constant = [single = detail::single(detail::checked_cast<typename Result::value_type>(value))](auto) {
    return single;
  };
  return Result(detail::compute_scalar({}, Result::type(), where, constant));
}

namespace detail {

template <class Row, class Col>
inline constexpr bool is_scalar = std::same_as<Row, Unit> && std::same_as<Col, Unit>;

template <class S>
concept Subtracts =
    Ordinary<S> && !std::is_unsigned_v<typename S::Value> && std::constructible_from<typename S::Value, int>;

template <class V, class W>
Quotient<V> quotient(const V& a, const W& b) {
  if (b == W(0)) throw Error("division by zero\n  the divisor is 0, or a sum of no entries");
  return Quotient<V>(a) / Quotient<V>(b);
}

template <class V, class W>
Tile divided(const Tile& tile, const W& divisor) {
  if constexpr (std::floating_point<V>) {
    if (const auto by = static_cast<V>(divisor); by < 0 || by > 0) return divide_values(tile, by);
  }
  return map_values(tile, V(), Quotient<V>(), [&](const V& value) { return quotient(value, divisor); });
}

}  // namespace detail

/// The product over the semiring, with the left rows and the right columns. Inner keys that only one side has add
/// nothing. A scalar on either side scales the other. Chains of products run in the order that is estimated to take the
/// fewest multiplications, however they are written.
template <class Row, class Inner, class V, class S, class OtherInner, class Col, class W, class T>
[[nodiscard]] auto operator*(const Matrix<Row, Inner, V, S>& a, const Matrix<OtherInner, Col, W, T>& b) {
  detail::require_same_arithmetic<S, T>();
  static_assert(Semiring<S>, "A monoid has no product: give it one and times, or use propagate");
  if constexpr (detail::is_scalar<Row, Inner>) {
    return Matrix<OtherInner, Col, V, S>(detail::scale(b.formula(), a.formula(), true));
  } else if constexpr (detail::is_scalar<OtherInner, Col>) {
    return Matrix<Row, Inner, V, S>(detail::scale(a.formula(), b.formula(), false));
  } else {
    static_assert(
        std::same_as<Inner, OtherInner>,
        "The inner keys differ: the left factor's columns and the right factor's rows must have one key type. "
        "Is a transpose() missing?");
    return Matrix<Row, Col, V, S>(detail::multiply(a.formula(), b.formula()));
  }
}

/// Each entry times a constant, on that side.
template <class Row, class Col, class V, Semiring S, std::convertible_to<V> Factor>
[[nodiscard]] Matrix<Row, Col, V, S> operator*(const Factor& factor, const Matrix<Row, Col, V, S>& a) {
  return Matrix<Row, Col, V, S>(detail::scale(a.formula(), detail::single(detail::checked_cast<V>(factor)), true));
}
template <class Row, class Col, class V, Semiring S, std::convertible_to<V> Factor>
[[nodiscard]] Matrix<Row, Col, V, S> operator*(const Matrix<Row, Col, V, S>& a, const Factor& factor) {
  return Matrix<Row, Col, V, S>(detail::scale(a.formula(), detail::single(detail::checked_cast<V>(factor)), false));
}

/// Each entry divided by a scalar or a constant. Integers give `double`. Dividing an entry, or a scalar, by zero throws
/// `Error` when it is run.
template <class Row, class Col, class V, detail::Ordinary S, std::convertible_to<V> W>
[[nodiscard]] auto operator/(const Matrix<Row, Col, V, S>& a, const Scalar<W>& divisor) {
  using Result = Matrix<Row, Col, detail::Quotient<V>>;
  const detail::Where where = a.formula().where;
  if constexpr (detail::is_scalar<Row, Col>) {
    return Result(detail::compute_scalar({a.formula(), divisor.formula()}, Result::type(), where, [](auto values) {
      return detail::single(detail::quotient(*values[0].template as<V>(), *values[1].template as<W>()));
    }));
  } else {
    const auto divide = [](const detail::Tile& tile, const detail::Values& by) {
      return detail::divided<V>(tile, *by.as<W>());
    };
    return Result(
        detail::zip_scalar(a.formula(), divisor.formula(), Result::type(), where, divide, detail::MapKind::linear));
  }
}
template <class Row, class Col, class V, detail::Ordinary S, std::convertible_to<V> Divisor>
[[nodiscard]] auto operator/(const Matrix<Row, Col, V, S>& a, const Divisor& divisor) {
  using Result = Matrix<Row, Col, detail::Quotient<V>>;
  const detail::Quotient<V> by(divisor);
  if constexpr (detail::is_scalar<Row, Col>) {
    return Result(detail::compute_scalar({a.formula()}, Result::type(), a.formula().where, [by](auto values) {
      return detail::single(detail::quotient(*values[0].template as<V>(), by));
    }));
  } else {
    const auto divide = [by](const detail::Tile& tile) { return detail::divided<V>(tile, by); };
    return Result(detail::map_strips(a.formula(), Result::type(), "map values", a.formula().where, divide,
                                     detail::MapKind::linear));
  }
}

/// Cell by cell; the result has the keys of both.
template <class Row, class Col, class V, class S, class OtherRow, class OtherCol, class W, class T>
[[nodiscard]] Matrix<Row, Col, V, S> operator+(const Matrix<Row, Col, V, S>& a,
                                               const Matrix<OtherRow, OtherCol, W, T>& b) {
  detail::require_same_keys<Row, Col, OtherRow, OtherCol>();
  detail::require_same_arithmetic<S, T>();
  return Matrix<Row, Col, V, S>(detail::add(a.formula(), b.formula(), Repeats::plus));
}
template <class Row, class Col, class V, detail::Subtracts S>
[[nodiscard]] Matrix<Row, Col, V, S> operator-(const Matrix<Row, Col, V, S>& a) {
  if constexpr (detail::is_complex<V>) return a.map_values(std::negate<V>(), a.formula().where);  // no 0 * infinity
  return V(-1) * a;
}
template <class Row, class Col, class V, detail::Subtracts S, class OtherRow, class OtherCol, class W, class T>
[[nodiscard]] Matrix<Row, Col, V, S> operator-(const Matrix<Row, Col, V, S>& a,
                                               const Matrix<OtherRow, OtherCol, W, T>& b) {
  return a + -b;
}

// A scalar and a constant.

template <class V, class S, std::convertible_to<V> Constant>
[[nodiscard]] Scalar<V, S> operator+(const Scalar<V, S>& a, const Constant& b) {
  return a + scalar<S>(b, a.formula().where);
}
template <class V, class S, std::convertible_to<V> Constant>
[[nodiscard]] Scalar<V, S> operator+(const Constant& a, const Scalar<V, S>& b) {
  return b + a;
}
template <class V, detail::Subtracts S, std::convertible_to<V> Constant>
[[nodiscard]] Scalar<V, S> operator-(const Scalar<V, S>& a, const Constant& b) {
  return a - scalar<S>(b, a.formula().where);
}
template <class V, detail::Subtracts S, std::convertible_to<V> Constant>
[[nodiscard]] Scalar<V, S> operator-(const Constant& a, const Scalar<V, S>& b) {
  return -b + a;
}
template <class V, detail::Ordinary S, std::convertible_to<V> Constant>
[[nodiscard]] auto operator/(const Constant& a, const Scalar<V, S>& b) {
  return scalar<PlusTimes<detail::Quotient<V>>>(a, b.formula().where) / (b / 1);
}

// Diagonals stay diagonals.

/// Over the keys of the left one.
template <class K, class V, Semiring S>
[[nodiscard]] Diagonal<K, V, S> operator*(const Diagonal<K, V, S>& a, const Diagonal<K, V, S>& b) {
  return (a * b.to_col()).as_diagonal(a.formula().where);
}
template <class K, class V, class S>
[[nodiscard]] Diagonal<K, V, S> operator+(const Diagonal<K, V, S>& a, const Diagonal<K, V, S>& b) {
  return (a.to_col() + b.to_col()).as_diagonal(a.formula().where);
}

template <class K, class V, detail::Subtracts S>
[[nodiscard]] Diagonal<K, V, S> operator-(const Diagonal<K, V, S>& a) {
  return (-a.to_col()).as_diagonal(a.formula().where);
}
template <class K, class V, detail::Subtracts S>
[[nodiscard]] Diagonal<K, V, S> operator-(const Diagonal<K, V, S>& a, const Diagonal<K, V, S>& b) {
  return a + -b;
}
template <class K, class V, detail::Ordinary S, class Divisor>
[[nodiscard]] auto operator/(const Diagonal<K, V, S>& a, const Divisor& divisor) {
  return (a.to_col() / divisor).as_diagonal(a.formula().where);
}

namespace detail {
template <class T, class V, class S>
concept ScalarOf = std::convertible_to<T, V> || std::same_as<T, Scalar<V, S>>;
}

template <class K, class V, Semiring S, detail::ScalarOf<V, S> Factor>
[[nodiscard]] Diagonal<K, V, S> operator*(const Factor& factor, const Diagonal<K, V, S>& a) {
  return (factor * a.to_col()).as_diagonal(a.formula().where);
}
template <class K, class V, Semiring S, detail::ScalarOf<V, S> Factor>
[[nodiscard]] Diagonal<K, V, S> operator*(const Diagonal<K, V, S>& a, const Factor& factor) {
  return (a.to_col() * factor).as_diagonal(a.formula().where);
}

/// The cells of `a * b` whose row and column are in one group: `row_group(row) == col_group(col)`. No other pair is
/// ever formed, so it costs what the groups' own products cost together.
template <class Row, class Inner, class Col, class V, Semiring S, class RowGroup, class ColGroup>
[[nodiscard]] Matrix<Row, Col, V, S> block_product(const Matrix<Row, Inner, V, S>& a, const Matrix<Inner, Col, V, S>& b,
                                                   RowGroup row_group, ColGroup col_group,
                                                   detail::Where where = detail::Where::current()) {
  using Tagged = std::pair<detail::Owned<std::invoke_result_t<const RowGroup&, const Row&>>, Inner>;
  using Left = Entry<Row, Tagged, V>;
  using Right = Entry<Tagged, Col, V>;
  const auto left = a.entries(where).map(
      [row_group](const Entry<Row, Inner, V>& entry) {
        return Left{entry.row, Tagged(row_group(entry.row), entry.col), entry.value};
      },
      where);
  const auto right = b.entries(where).map(
      [col_group](const Entry<Inner, Col, V>& entry) {
        return Right{Tagged(col_group(entry.col), entry.row), entry.col, entry.value};
      },
      where);
  const detail::Formula x = detail::formula_of_records<Row, Tagged, S, Left>(left.node(), Repeats::plus, where);
  const detail::Formula y = detail::formula_of_records<Tagged, Col, S, Right>(right.node(), Repeats::plus, where);
  return Matrix<Row, Col, V, S>(detail::multiply(detail::with_keys_of(x, detail::row_axis, a.formula(), where),
                                                 detail::with_keys_of(y, detail::col_axis, b.formula(), where)));
}

}  // namespace trivet
