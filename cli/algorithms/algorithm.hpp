#pragma once

#include "language/call.hpp"
#include "options.hpp"
#include "trivet/algebra/matrix.hpp"

// The library's algorithms as commands, and as functions of the language.

namespace trivet::cli {

struct Algorithm {
  /// What it takes the values of its input for.
  enum Values : std::uint8_t { weights, lengths, nothing, nothing_nor_direction };

  std::string name;
  std::string input;  ///< as help calls it; empty if `add_options` declares the inputs
  std::string summary;
  Values values;
  void (*add_options)(Options&, Request&);
  void (*run)(Workspace&);
};

struct Catalog {
  std::vector<Algorithm> commands;
  std::vector<Function> functions;
};
[[nodiscard]] const Catalog& catalog();

void add_rankings(Catalog& catalog);
void add_structure(Catalog& catalog);
void add_similarity(Catalog& catalog);
void add_factors(Catalog& catalog);

// What they share.

using Graph = Matrix<Key, Key>;

/// The options for writing, with `--labels`. `top` is as for `Options::writing`.
void add_output(Options& options, Request& request, const std::string& top);

/// The input of a command, and how its result is to be written.
struct Setup {
  Formula input;
  WriteOptions output;
};

/// `named` is the axis whose keys get labels; none means the nodes. Throws `Error` if none of them has a label.
[[nodiscard]] Setup set_up(Workspace& workspace, std::vector<std::string> fields,
                           std::optional<detail::Axis> named = {});
[[nodiscard]] Setup set_up(Workspace& workspace, Formula input, std::vector<std::string> fields,
                           std::optional<detail::Axis> named);

/// Writes each row's entries, the best first.
void write_best_first(Workspace& workspace, const Formula& result, WriteOptions output);

/// The matrix with these columns.
[[nodiscard]] Formula as_columns(const std::vector<std::pair<std::string, RowVector<Key>>>& columns);

/// The same matrix, whose columns are numbered, with `Key`s for those numbers.
[[nodiscard]] Formula with_key_columns(const Matrix<Key, std::int64_t>& matrix);

[[nodiscard]] inline Engine& engine_of(const Call& call) { return call.workspace().job().engine(); }
/// An argument that is a matrix under plus-times.
[[nodiscard]] Graph weights_of(const Call& call, std::size_t i = 0);

}  // namespace trivet::cli
