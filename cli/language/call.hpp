#pragma once

#include <functional>
#include <span>
#include <variant>

#include "language/syntax.hpp"
#include "workspace.hpp"

namespace trivet::cli {

struct Constant {
  double value;
  std::string spelling;  ///< for its use as a key: `007` is not `7`
};

/// What a formula stands for: nothing after an action such as `save`, a number, text, or a matrix, vector or scalar.
struct Operand {
  std::variant<std::monostate, Constant, std::string, Formula> value = {};
  std::size_t offset = 0;

  /// Whether it is a number, known or yet to be computed.
  [[nodiscard]] bool is_scalar() const;
  /// Such as "a row vector".
  [[nodiscard]] std::string kind() const;
};

/// The arguments of a function or an operator. Each accessor throws a `Mistake` at an argument of another kind.
class Call {
 public:
  Call(const Workspace& workspace, const Instruction& instruction, std::span<const Operand> arguments,
       bool loads_at_once)
      : workspace_(workspace), instruction_(instruction), arguments_(arguments), loads_at_once_(loads_at_once) {}

  [[nodiscard]] const Workspace& workspace() const { return workspace_; }
  [[nodiscard]] bool loads_at_once() const { return loads_at_once_; }
  [[nodiscard]] std::size_t size() const { return arguments_.size(); }
  [[nodiscard]] const Operand& operator[](std::size_t i) const { return arguments_[i]; }

  /// A matrix, a vector or a scalar.
  [[nodiscard]] Formula formula(std::size_t i) const;
  /// One with keys on `axis`.
  [[nodiscard]] Formula keyed(std::size_t i, detail::Axis axis) const;
  /// One with keys on both.
  [[nodiscard]] Formula matrix(std::size_t i) const;
  /// One of the same shape as the first argument.
  [[nodiscard]] Formula like_first(std::size_t i) const;
  /// One under plus-times.
  [[nodiscard]] Formula ordinary(std::size_t i) const;
  /// A vector that may lie either way, as a column.
  [[nodiscard]] Formula column(std::size_t i) const;
  [[nodiscard]] Formula scalar(std::size_t i) const;

  /// Computes it, if it is a scalar.
  [[nodiscard]] double number(std::size_t i) const;
  [[nodiscard]] std::size_t count(std::size_t i) const;
  [[nodiscard]] std::string text(std::size_t i) const;
  [[nodiscard]] std::string path(std::size_t i) const { return with_home(text(i)); }
  /// Encoded.
  [[nodiscard]] std::string key(std::size_t i) const;
  /// `usual` where the argument is left out.
  [[nodiscard]] Norm norm(std::size_t i, Norm usual) const;

  [[noreturn]] void refuse(std::string cause, std::string way_out = {}) const;

  /// Ordinary numbers, such as counts, under the workspace's semiring.
  [[nodiscard]] Operand adopted(const Formula& numbers) const;

  // Ordinary arithmetic, whatever the semiring. A result that is not a number is an error.

  /// `f` of each entry of argument `i`, or of its value if it is a scalar.
  [[nodiscard]] Operand map(std::size_t i, double (*f)(double)) const;
  /// The same with the scalar argument `other`, which is the second of `f`.
  [[nodiscard]] Operand map_with(std::size_t i, std::size_t other, double (*f)(double, double),
                                 detail::MapKind kind = detail::MapKind::symmetric) const;
  /// `f` of each cell that either of two arguments of one shape has, with zero for the one that lacks it.
  [[nodiscard]] Operand zip(double (*f)(double x, double y, double zero)) const;

 private:
  [[noreturn]] void refuse_kind(std::size_t i, std::string_view wanted) const;
  [[nodiscard]] std::string name() const;
  /// With its place, for an error that comes only when the formula is computed.
  [[nodiscard]] std::string placed_name() const;

  const Workspace& workspace_;
  const Instruction& instruction_;
  std::span<const Operand> arguments_;
  bool loads_at_once_;
};

[[nodiscard]] Operand constant(double value);

struct Function {
  /// As help shows it, such as `top(M, k)`. Arguments in brackets may be left out, and `...` repeats one.
  std::string signature;
  std::string summary;
  std::function<Operand(const Call&)> apply;

  [[nodiscard]] std::string name() const { return signature.substr(0, signature.find('(')); }
};

/// In the order of help.
[[nodiscard]] const std::vector<Function>& functions();

[[nodiscard]] Operand apply_operator(std::string_view symbol, const Call& call);

}  // namespace trivet::cli
