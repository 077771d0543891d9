#pragma once

#include <map>

#include "request.hpp"
#include "trivet/algebra/formula.hpp"

namespace trivet::cli {

/// The command learns the semiring, and whether an operand is a vector, only when it runs. So it works on the untyped
/// formulas beneath `Matrix`. Their keys are `Key` or `Unit`, and their values `double`.
using detail::Formula;

/// A request's inputs and outputs, under one semiring.
class Workspace {
 public:
  /// Where the command has a choice of semiring, it is the one asked for, or else the one of the native inputs.
  Workspace(Job& job, const Request& request, bool has_choice);

  [[nodiscard]] Job& job() const { return job_; }
  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] const detail::MatrixType& type() const { return type_; }
  [[nodiscard]] bool is_ordinary() const;
  [[nodiscard]] double zero() const { return *type_.kernels->zero().as<double>(); }

  /// One of the request's inputs. One that is named twice is read once.
  [[nodiscard]] Formula input(const std::string& path, bool as_vector = false);
  /// Any other file, with options of its own. Throws if it is a native one of another semiring than was found.
  [[nodiscard]] Formula load(const std::string& name, const ReadOptions& options, bool as_vector) const;

  /// A column from lines of key and value, or from a native file.
  [[nodiscard]] Formula load_vector(const std::string& name) const;

  /// The matrix under min-plus. Reading under another semiring drops lengths of 0 and adds up repeats. So `eval` reads
  /// a bare input anew; for anything else, such a loss in any input throws `UsageError`.
  [[nodiscard]] Formula as_lengths(const Formula& matrix) const;
  /// In `eval`, a bare input has an edge for each line, as it has for the commands that ignore values.
  [[nodiscard]] Formula as_edges(const Formula& matrix) const;

  /// With the request's `--top` and `--write-header`.
  [[nodiscard]] Execution<void> write(Formula result, const std::string& path) const;
  [[nodiscard]] WriteOptions header(std::vector<std::string> names) const;

  /// Text for people: a result, and a remark on standard error.
  void print(const std::string& text, const std::string& path = "-") const;
  void tell(const std::string& text) const;

  /// The same unless the request is quiet, or this is a dry run.
  void remark(const std::string& text) const;
  /// Says how an iteration ended. `way_out` is for one that did not converge, if there is a better one than more steps.
  void report(const std::string& what, const Convergence& end, const std::string& way_out = {}) const;
  /// `not_converged` after such a report.
  [[nodiscard]] Status status() const { return status_; }

 private:
  /// Reads a file with these options, under the semiring of this type.
  using Reader = std::function<Formula(const ReadOptions&, const detail::MatrixType&)>;
  struct Origin {
    Reader reader;
    ReadOptions options;
  };

  [[nodiscard]] ReadOptions reporting(ReadOptions options, const detail::MatrixType& type) const;
  /// A vector from text is a column. In a formula, a native file keeps the shape that it was saved with.
  [[nodiscard]] Formula read(const InputPath& path, const ReadOptions& options, bool as_vector,
                             detail::MatrixType type) const;
  [[nodiscard]] Formula remembered(Reader reader, const ReadOptions& options) const;

  Job& job_;
  const Request& request_;
  detail::MatrixType type_;
  std::map<std::string, InputPath> paths_;
  std::map<std::pair<std::string, bool>, Formula> inputs_;
  std::optional<Formula> nodes_;
  mutable std::map<std::weak_ptr<const detail::Node>, Origin, std::owner_less<>> origins_;
  mutable bool has_lost_lengths_ = false;  ///< known to the driver alone
  mutable Status status_ = done;
};

/// Computed now, and kept.
[[nodiscard]] Formula stored(const Workspace& workspace, const Formula& formula);

/// The same values in the arithmetic of `values`, without those that are its zero.
[[nodiscard]] Formula under(const Formula& matrix, const detail::MatrixType& values);

}  // namespace trivet::cli
