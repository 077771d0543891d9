#include "language/call.hpp"

#include <fmt/core.h>

#include <cmath>

#include "trivet/algebra/entry_loops.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::cli {
namespace {

using detail::col_axis;
using detail::row_axis;

double checked(double result, const std::string& name, double argument) {
  if (std::isnan(result))
    throw Error(fmt::format("{} has no result for the value {}\n  drop such entries first, with above or below", name,
                            shown(argument)));
  return result;
}

detail::Tile mapped(const detail::Tile& tile, double zero, detail::FunctionRef<double(double)> f) {
  return detail::map_values<double, double>(tile, zero, zero, f);
}

}  // namespace

bool Operand::is_scalar() const {
  const auto* const formula = std::get_if<Formula>(&value);
  return formula != nullptr ? formula->type.is_scalar() : std::holds_alternative<Constant>(value);
}

std::string Operand::kind() const {
  if (is_scalar()) return "a number";
  const auto* const formula = std::get_if<Formula>(&value);
  if (formula == nullptr) return std::holds_alternative<std::string>(value) ? "text" : "an action without a value";
  return formula->type.is_unit(row_axis)   ? "a row vector"
         : formula->type.is_unit(col_axis) ? "a column vector"
                                           : "a matrix";
}

Operand constant(double value) { return {Constant{value, shown(value)}}; }

Operand Call::adopted(const Formula& numbers) const {
  if (workspace_.is_ordinary()) return {numbers};
  const detail::MatrixType type = numbers.type.with_values_of(workspace_.type());
  if (type.is_scalar()) return {detail::compute_scalar({numbers}, type, {}, [](auto values) { return values[0]; })};
  return {under(numbers, type)};
}

std::string Call::name() const {
  return is_name(instruction_.word) ? instruction_.word : "the operator " + instruction_.word;
}

std::string Call::placed_name() const { return fmt::format("{} at column {}", name(), instruction_.offset + 1); }

void Call::refuse(std::string cause, std::string way_out) const {
  throw Mistake{instruction_.offset, std::move(cause), std::move(way_out)};
}

void Call::refuse_kind(std::size_t i, std::string_view wanted) const {
  throw Mistake{arguments_[i].offset,
                fmt::format("{} needs {} here, and this is {}", name(), wanted, arguments_[i].kind())};
}

Formula Call::formula(std::size_t i) const {
  if (const auto* const known = std::get_if<Constant>(&arguments_[i].value))
    return detail::compute_scalar({}, workspace_.type(), {},
                                  [value = detail::single(known->value)](auto) { return value; });
  if (!std::holds_alternative<Formula>(arguments_[i].value)) refuse_kind(i, "a matrix, a vector or a number");
  return std::get<Formula>(arguments_[i].value);
}

Formula Call::keyed(std::size_t i, detail::Axis axis) const {
  if (formula(i).type.is_unit(axis))
    refuse_kind(i, axis == row_axis ? "a matrix or a column vector" : "a matrix or a row vector");
  return formula(i);
}

Formula Call::matrix(std::size_t i) const {
  if (formula(i).type.has_unit()) refuse_kind(i, "a matrix");
  return formula(i);
}

Formula Call::like_first(std::size_t i) const {
  if (formula(0).type.keys != formula(i).type.keys) refuse_kind(i, arguments_[0].kind());
  return formula(i);
}

Formula Call::ordinary(std::size_t i) const {
  if (!workspace_.is_ordinary())
    refuse(fmt::format("{} needs ordinary arithmetic, and the semiring is {}", name(),
                       workspace_.type().kernels->semiring()),
           "use --semiring plus-times");
  return formula(i);
}

Formula Call::column(std::size_t i) const {
  const Formula vector = formula(i);
  if (!vector.type.has_unit() || vector.type.is_scalar()) refuse_kind(i, "a vector");
  return vector.type.is_unit(col_axis) ? vector : transpose(vector, {});
}

Formula Call::scalar(std::size_t i) const {
  if (!arguments_[i].is_scalar()) refuse_kind(i, "a number");
  return formula(i);
}

double Call::number(std::size_t i) const {
  if (const auto* const known = std::get_if<Constant>(&arguments_[i].value)) return known->value;
  return workspace_.job().engine().run(
      Execution<double>([wanted = scalar(i)](detail::Planner& planner) { return evaluate_real(planner, wanted); }));
}

std::size_t Call::count(std::size_t i) const {
  const double value = number(i);
  if (!(value >= 0 && value < 0x1p63 && value == std::trunc(value)))
    throw Mistake{arguments_[i].offset,
                  fmt::format("{} needs a whole number from 0 here, and this is {}", name(), shown(value))};
  return static_cast<std::size_t>(value);
}

std::string Call::text(std::size_t i) const {
  if (!std::holds_alternative<std::string>(arguments_[i].value)) refuse_kind(i, "text in double quotes");
  return std::get<std::string>(arguments_[i].value);
}

std::string Call::key(std::size_t i) const {
  const auto* const known = std::get_if<Constant>(&arguments_[i].value);
  return detail::bytes_of(Key(known != nullptr            ? known->spelling
                              : arguments_[i].is_scalar() ? shown(number(i))
                                                          : text(i)));
}

Norm Call::norm(std::size_t i, Norm usual) const {
  if (i >= size()) return usual;
  const auto* const known = std::get_if<Constant>(&arguments_[i].value);
  const std::string given = known == nullptr ? text(i) : known->value == HUGE_VAL ? "max" : "l" + shown(known->value);
  for (const auto& [word, norm] : norm_names()) {
    if (word == given) return norm;
  }
  throw Mistake{arguments_[i].offset, "there is no such norm", "the norms are l0, l1, l2 and max"};
}

Operand Call::map(std::size_t i, double (*f)(double)) const {
  const auto of_value = [f, name = placed_name()](double value) { return checked(f(value), name, value); };
  if (const auto* const known = std::get_if<Constant>(&arguments_[i].value)) return constant(of_value(known->value));
  const Formula a = formula(i);
  if (a.type.is_scalar())
    return {detail::compute_scalar(
        {a}, a.type, {}, [=](auto values) { return detail::single(of_value(*values[0].template as<double>())); })};
  return {map_strips(a, a.type, "map values", {},
                     [=, zero = workspace_.zero()](const detail::Tile& tile) { return mapped(tile, zero, of_value); })};
}

Operand Call::map_with(std::size_t i, std::size_t other, double (*f)(double, double), detail::MapKind kind) const {
  const auto of_values = [f, name = placed_name()](double value, double second) {
    return checked(f(value, second), name, value);
  };
  const auto* const known = std::get_if<Constant>(&arguments_[other].value);
  if (known != nullptr && std::holds_alternative<Constant>(arguments_[i].value))
    return constant(of_values(number(i), known->value));
  const Formula a = formula(i);
  if (a.type.is_scalar()) {
    return {detail::compute_scalar({a, scalar(other)}, a.type, {}, [=](auto values) {
      return detail::single(of_values(*values[0].template as<double>(), *values[1].template as<double>()));
    })};
  }
  const auto with = [=, zero = workspace_.zero()](const detail::Tile& tile, const detail::Values& second) {
    return mapped(tile, zero, [&](double value) { return of_values(value, *second.as<double>()); });
  };
  if (known == nullptr) return {zip_scalar(a, scalar(other), a.type, {}, with, kind)};
  return {map_strips(
      a, a.type, "map values", {},
      [with, second = detail::single(known->value)](const detail::Tile& tile) { return with(tile, second); }, kind)};
}

Operand Call::zip(double (*f)(double, double, double)) const {
  const auto zip_tiles = [f, zero = workspace_.zero(), name = placed_name(), kernels = formula(0).type.kernels](
                             const detail::Tile& a, const detail::Tile& b) {
    return detail::zip_cells<double>(a, zero, b, zero, *kernels,
                                     [&](double x, double y) { return checked(f(x, y, zero), name, x); });
  };
  return {detail::zip(formula(0), like_first(1), formula(0).type, {}, zip_tiles)};
}

}  // namespace trivet::cli
