#pragma once

#include "language/call.hpp"

namespace trivet::cli {

/// Runs statements, and keeps their names. It starts with those of the request.
///
/// A name stands for a formula, which is computed where it is used, so the optimizer sees through it. In the shell,
/// files are read at once, and an assignment computes a vector, a number, or a name that is made from itself.
class Interpreter {
 public:
  Interpreter(Workspace& workspace, bool is_shell);

  /// Runs the statements of `eval`, and returns the formula of the last, unless that is an action.
  [[nodiscard]] std::optional<Formula> evaluate(std::string_view text);

  /// Runs a line of the shell; `source` names it in errors. Returns false after `quit`. With `previews`, a formula
  /// alone prints its first entries instead of all. Without, an assignment that fails leaves its name undefined, so
  /// that the rest of a script cannot use a stale value.
  bool run(std::string_view line, std::string_view source, bool previews);

  /// The names, functions and keywords that start with `prefix`, in order. A function has its opening parenthesis.
  [[nodiscard]] std::vector<std::string> completions(std::string_view prefix) const;

 private:
  void execute(const Statement& statement, bool previews);
  void assign(const Statement& statement);
  [[nodiscard]] Operand compute(std::span<const Instruction> formula) const;
  [[nodiscard]] Operand look_up(const Instruction& name) const;
  [[nodiscard]] Operand call(const Instruction& instruction, std::span<const Operand> arguments) const;

  Workspace& workspace_;
  bool is_shell_;
  std::map<std::string, Operand> names_;
};

/// The operators and all functions, for people.
[[nodiscard]] std::string describe_language();

}  // namespace trivet::cli
