#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trivet/base/error.hpp"

namespace trivet::cli {

/// Parentheses and calls may be nested this deep.
inline constexpr std::size_t deepest_nesting = 200;

/// A mistake at one place of a line. Whoever knows the line turns it into a `UsageError` with `pointing_at`.
struct Mistake {
  std::size_t offset;  ///< in bytes
  std::string cause;
  std::string way_out = {};
};

/// `source` names the line, as in `line 3`.
[[nodiscard]] UsageError pointing_at(const Mistake& mistake, std::string_view line, std::string_view source);

/// A step of a formula in postfix order. An operator is a call, under its symbol.
struct Instruction {
  enum Kind : std::uint8_t { number, text, name, call };
  Kind kind;
  std::string word;  ///< as it is spelled; text without its quotes
  std::size_t offset;
  std::size_t arguments = 0;
};

struct Statement {
  enum Kind : std::uint8_t { show, assign, explain, help, names, quit };
  Kind kind;
  std::size_t offset;
  std::string name = {};  ///< that is assigned, or that help is asked for
  std::vector<Instruction> formula = {};
};

/// The statements of one line, which semicolons separate. Throws `Mistake`.
[[nodiscard]] std::vector<Statement> parse(std::string_view line);

/// The names that a line assigns, as far as it can be read.
[[nodiscard]] std::vector<std::string> assigned_names(std::string_view line);

/// Whether a formula can refer to something by this name.
[[nodiscard]] bool is_name(std::string_view word);

/// The name of a file, with a leading `~/` expanded as a shell would.
[[nodiscard]] std::string with_home(const std::string& path);

/// The words that start a statement.
[[nodiscard]] std::vector<std::string> keywords();

}  // namespace trivet::cli
