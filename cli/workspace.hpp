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

  /// With the request's `--top` and `--write-header`.
  [[nodiscard]] Execution<void> write(Formula result, const std::string& path) const;
  [[nodiscard]] WriteOptions header(std::vector<std::string> names) const;

  /// Text for people: a result, and a remark on standard error.
  void print(const std::string& text, const std::string& path = "-") const;
  void tell(const std::string& text) const;

 private:
  [[nodiscard]] ReadOptions reporting(ReadOptions options) const;
  /// A vector from text is a column. In a formula, a native file keeps the shape that it was saved with.
  [[nodiscard]] Formula read(const InputPath& path, const ReadOptions& options, bool as_vector) const;

  Job& job_;
  const Request& request_;
  detail::MatrixType type_;
  std::map<std::string, InputPath> paths_;
  std::map<std::pair<std::string, bool>, Formula> inputs_;
  std::optional<Formula> nodes_;
};

}  // namespace trivet::cli
