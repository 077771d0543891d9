// Between numbers, operators are ordinary arithmetic. Where a matrix or a vector takes part, `+` and `*` are the
// semiring's.

#include <fmt/core.h>

#include <cmath>

#include "language/call.hpp"
#include "trivet/algebra/operators.hpp"

namespace trivet::cli {
namespace {

double divide(double a, double b) { return detail::quotient(a, b); }

Formula negated(const Call& call, std::size_t i) { return scale(call.ordinary(i), detail::single(-1.0), true); }

Operand negate(const Call& call) {
  if (const auto* const known = std::get_if<Constant>(&call[0].value))
    return {Constant{0 - known->value,
                     known->spelling.starts_with('-') ? known->spelling.substr(1) : "-" + known->spelling}};
  return call[0].is_scalar() ? call.map(0, [](double value) { return 0 - value; }) : Operand{negated(call, 0)};
}

Operand add(const Call& call, bool subtract) {
  if (call[0].is_scalar() && call[1].is_scalar())
    return subtract ? call.map_with(0, 1, [](double a, double b) { return a - b; })
                    : call.map_with(0, 1, [](double a, double b) { return a + b; });
  if (call.formula(0).type.is_scalar() != call.formula(1).type.is_scalar())
    call.refuse("adding a number to every cell would fill the absent ones", "shift(M, x) adds x to each entry");
  const Formula second = call.like_first(1);
  return {detail::add(call.formula(0), subtract ? negated(call, 1) : second, Repeats::plus)};
}

/// Where either operand is a number.
Operand scaled(const Call& call) {
  if (call[0].is_scalar() && call[1].is_scalar()) return call.map_with(0, 1, [](double a, double b) { return a * b; });
  const std::size_t factor = call[0].is_scalar() ? 0 : 1;
  const Formula matrix = call.formula(1 - factor);
  const auto* const known = std::get_if<Constant>(&call[factor].value);
  return {known != nullptr ? scale(matrix, detail::single(known->value), factor == 0)
                           : scale(matrix, call.scalar(factor), factor == 0)};
}

Operand product(const Call& call) {
  const Formula a = call.formula(0);
  const Formula b = call.formula(1);
  if (a.type.keys[detail::col_axis] != b.type.keys[detail::row_axis])
    call.refuse(fmt::format("the inner keys differ: this is {} times {}", call[0].kind(), call[1].kind()),
                "is a transpose (') missing?");
  return {multiply(a, b)};
}

/// Whether a vector is to meet each row or each column of a matrix, as in MATLAB.
bool spreads(const Call& call, std::size_t vector) {
  return call.formula(vector).type.has_unit() && !call.formula(1 - vector).type.has_unit();
}

detail::Axis axis_of(const Formula& vector) {
  return vector.type.is_unit(detail::col_axis) ? detail::row_axis : detail::col_axis;
}

Operand cell_products(const Call& call) {
  for (const std::size_t vector : {0, 1}) {
    if (!spreads(call, vector)) continue;
    const Formula matrix = call.formula(1 - vector);
    const Formula diagonal = diagonal_matrix(call.column(vector), {});
    const detail::Axis axis = axis_of(call.formula(vector));
    return {with_keys_of(axis == detail::row_axis ? multiply(diagonal, matrix) : multiply(matrix, diagonal), axis,
                         matrix, {})};
  }
  return {hadamard(call.formula(0), call.like_first(1), {})};
}

double divide_present(double x, double y, double zero) { return x == zero || y == zero ? zero : divide(x, y); }

Operand quotients(const Call& call) {
  if (call[1].is_scalar())
    return call.map_with(0, 1, divide,
                         call.workspace().is_ordinary() ? detail::MapKind::linear : detail::MapKind::symmetric);
  if (call[0].is_scalar())
    return call.map_with(1, 0, [](double value, double dividend) { return divide(dividend, value); });
  if (!spreads(call, 1)) return call.zip(divide_present);
  const detail::Axis axis = axis_of(call.formula(1));
  const auto divide_strip = [axis, zero = call.workspace().zero()](const detail::Tile& tile,
                                                                   const detail::Values& keyed) {
    return detail::zip_along<double, double>(tile, axis, keyed.as<double>(),
                                             [zero](double x, double y) { return divide_present(x, y, zero); });
  };
  return {zip_along(call.formula(0), axis, call.column(1), call.formula(0).type, {}, divide_strip)};
}

}  // namespace

Operand apply_operator(std::string_view symbol, const Call& call) {
  if (symbol == "'") return call[0].is_scalar() ? call[0] : Operand{transpose(call.formula(0), {})};
  if (call.size() == 1) return negate(call);
  if (symbol == "+" || symbol == "-") return add(call, symbol == "-");
  if (symbol.ends_with('*') && (call[0].is_scalar() || call[1].is_scalar())) return scaled(call);
  if (symbol == "*") return product(call);
  if (symbol == ".*") return cell_products(call);
  if (symbol == "/" && !call[1].is_scalar())
    call.refuse("/ divides by a number, and this is " + call[1].kind(), "./ divides entry by entry");
  if (symbol.ends_with('/')) return quotients(call);
  if (symbol == ".^" && call[0].is_scalar())
    return call.map_with(1, 0, [](double b, double a) { return std::pow(a, b); });
  if (symbol == ".^" || call[0].is_scalar())
    return call.map_with(0, 1, [](double a, double b) { return std::pow(a, b); });
  return {power(call.matrix(0), static_cast<std::int64_t>(call.count(1)), {})};
}

}  // namespace trivet::cli
