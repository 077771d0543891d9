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

Operand quotients(const Call& call) {
  if (call[1].is_scalar()) return call.map_with(0, 1, divide);
  if (call[0].is_scalar())
    return call.map_with(1, 0, [](double value, double dividend) { return divide(dividend, value); });
  const auto divide_cells = [zero = call.workspace().zero()](const detail::Tile& a, const detail::Tile& b) {
    return detail::zip_cells<double>(
        a, zero, b, zero, [zero](double x, double y) { return x == zero || y == zero ? zero : divide(x, y); });
  };
  return {zip(call.formula(0), call.like_first(1), call.formula(0).type, {}, divide_cells)};
}

}  // namespace

Operand apply_operator(std::string_view symbol, const Call& call) {
  if (symbol == "'") return call[0].is_scalar() ? call[0] : Operand{transpose(call.formula(0), {})};
  if (call.size() == 1) return negate(call);
  if (symbol == "+" || symbol == "-") return add(call, symbol == "-");
  if (symbol.ends_with('*') && (call[0].is_scalar() || call[1].is_scalar())) return scaled(call);
  if (symbol == "*") return product(call);
  if (symbol == ".*") return {hadamard(call.formula(0), call.like_first(1), {})};
  if (symbol == "/" && !call[1].is_scalar())
    call.refuse("/ divides by a number, and this is " + call[1].kind(), "./ divides entry by entry");
  if (symbol.ends_with('/')) return quotients(call);
  if (symbol == ".^" || call[0].is_scalar())
    return call.map_with(0, 1, [](double a, double b) { return std::pow(a, b); });
  return {power(call.matrix(0), static_cast<std::int64_t>(call.count(1)), {})};
}

}  // namespace trivet::cli
