#pragma once

#include <concepts>

#include "trivet/base/codec.hpp"
#include "trivet/base/key.hpp"
#include "trivet/kernels/semiring.hpp"

// The names of matrices, and what their operations ask of keys and values.

namespace trivet {

template <class Row, class Col, class Value = double>
struct Entry {
  Row row;
  Col col;
  Value value;

  friend bool operator==(const Entry&, const Entry&) = default;
};

/// A number of significant decimal digits, from 1 to 15.
struct Digits {
  int count;
};

template <class Row, class Col, class Value = double, Monoid S = PlusTimes<Value>>
class Matrix;
template <class K, class Value = double, Monoid S = PlusTimes<Value>>
class Diagonal;

template <class K, class Value = double, Monoid S = PlusTimes<Value>>
using RowVector = Matrix<Unit, K, Value, S>;
template <class K, class Value = double, Monoid S = PlusTimes<Value>>
using ColVector = Matrix<K, Unit, Value, S>;
/// A value that has not been computed yet. `Engine::run` returns it.
template <class Value = double, Monoid S = PlusTimes<Value>>
using Scalar = Matrix<Unit, Unit, Value, S>;

namespace detail {

template <class Row, class Col, class S>
using MatrixOver = Matrix<Row, Col, typename S::Value, S>;

template <class S>
concept Ordinary = std::same_as<S, PlusTimes<typename S::Value>>;
/// Ordinary arithmetic on integers, `float` or `double`.
template <class S>
concept OnNumbers = Ordinary<S> && Number<typename S::Value>;

/// The values of a quotient: those of the dividend, or `double` for integers.
template <class V>
using Quotient = std::conditional_t<std::integral<V>, double, V>;

template <class Row, class Col, class OtherRow, class OtherCol>
constexpr void require_same_keys() {
  static_assert(std::same_as<Row, OtherRow> && std::same_as<Col, OtherCol>,
                "The keys differ: both operands must have the same row key type and the same column key type. Is a "
                "transpose() missing?");
}

template <class S, class T>
constexpr void require_same_arithmetic() {
  static_assert(std::same_as<S, T>,
                "The operands have different semirings or value types: convert one with map_values");
}

}  // namespace detail

}  // namespace trivet
