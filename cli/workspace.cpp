#include "workspace.hpp"

#include <fmt/core.h>

#include <cmath>

#include "io/output.hpp"
#include "trivet/algebra/sources.hpp"
#include "trivet/io/line_writer.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::cli {
namespace {

using detail::MatrixType;

template <class... S>
std::vector<MatrixType> types_of() {
  return {detail::matrix_type<Key, Key, S>()...};
}

/// The ordinary one first.
std::vector<MatrixType> known_types() {
  return types_of<PlusTimes<double>, MinPlus<double>, MaxPlus<double>, MaxTimes<double>, MaxMin<double>,
                  OrAnd<double>>();
}

std::optional<MatrixType> type_named(std::string_view semiring) {
  for (const MatrixType& type : known_types()) {
    if (type.kernels->semiring() == semiring) return type;
  }
  return std::nullopt;
}

[[noreturn]] void refuse_semiring(const std::string& file, const std::string& stored) {
  throw Error(fmt::format("{}: the file was written under the semiring {}\n  say which to use with --semiring", file,
                          shown(stored)));
}

}  // namespace

std::vector<std::string> semiring_names() {
  std::vector<std::string> names;
  for (const MatrixType& type : known_types()) names.emplace_back(type.kernels->semiring());
  return names;
}

Workspace::Workspace(Job& job, const Request& request, bool has_choice)
    : job_(job), request_(request), type_(known_types()[0]) {
  std::optional<std::string> chosen = request.semiring;
  for (const std::string& name : request.inputs) {
    const auto [path, is_new] = paths_.try_emplace(name, name);
    if (!is_new || !has_choice || request.semiring) continue;
    const std::optional<StoredType> stored = job.engine().run(stored_type(path->second));
    if (!stored) continue;
    if (!type_named(stored->semiring) || chosen.value_or(stored->semiring) != stored->semiring)
      refuse_semiring(name, stored->semiring);
    chosen = stored->semiring;
  }
  if (chosen) type_ = type_named(*chosen).value();
  if (request.nodes) {
    const ReadOptions one_key_a_line = {.text = {.fields = {"1"},
                                                 .separator = detail::separator_for(*request.nodes),
                                                 .encoding = request.read.text.encoding},
                                        .binary = true};
    nodes_ = detail::transpose(
        detail::from_file(*request.nodes, type_.along(detail::col_axis), reporting(one_key_a_line, type_), {}), {});
  }
}

bool Workspace::is_ordinary() const { return type_.kernels == known_types()[0].kernels; }

ReadOptions Workspace::reporting(ReadOptions options, const MatrixType& type) const {
  if (request_.quiet) return options;
  options.on_read = [options, semiring = type.kernels->semiring()](const ReadAccount& account) {
    if (options.on_read) options.on_read(account);
    std::fputs(describe(account, options, semiring).c_str(), stderr);
  };
  return options;
}

Formula Workspace::input(const std::string& path, bool as_vector) {
  if (const auto known = inputs_.find({path, as_vector}); known != inputs_.end()) return known->second;
  ReadOptions options = request_.read;
  if (as_vector) {  // the options that name or turn a matrix's fields are not for it
    options = {.text = options.text, .repeats = options.repeats};
    options.text.fields.clear();
    options.text.wide = false;
  }
  const auto reader = [this, path, as_vector](const ReadOptions& own, const MatrixType& type) {
    const Formula cells = read(paths_.at(path), own, as_vector, type);
    if (!nodes_ || cells.type.has_unit()) return Formula(cells);
    return with_keys(with_keys(cells, detail::row_axis, *nodes_, {}), detail::col_axis, *nodes_, {});
  };
  return inputs_.emplace(std::pair(path, as_vector), remembered(reader, options)).first->second;
}

Formula Workspace::load(const std::string& name, const ReadOptions& options, bool as_vector) const {
  const InputPath path(name);
  const std::optional<StoredType> stored = request_.semiring ? std::nullopt : job_.engine().run(stored_type(path));
  if (stored && stored->semiring != type_.kernels->semiring()) refuse_semiring(name, stored->semiring);
  return remembered(
      [=, this](const ReadOptions& own, const MatrixType& type) { return read(path, own, as_vector, type); }, options);
}

Formula Workspace::load_vector(const std::string& name) const { return read(name, {}, true, type_); }

Formula Workspace::remembered(Reader reader, const ReadOptions& options) const {
  ReadOptions watched = options;
  if (request_.command == Command::shell || request_.command == Command::eval) {
    watched.on_read = [this, options](const ReadAccount& account) {
      const bool sums = options.repeats == Repeats::plus && account.repeats > 0;
      has_lost_lengths_ |= account.zeros > 0 || (!options.binary && (sums || options.undirected));
    };
  }
  Formula matrix = reader(watched, type_);
  if (request_.command == Command::eval) origins_.emplace(matrix.node, Origin{std::move(reader), options});
  return matrix;
}

Formula Workspace::as_lengths(const Formula& matrix) const {
  const MatrixType lengths = detail::matrix_type<Key, Key, MinPlus<double>>();
  if (type_.kernels == lengths.kernels) return matrix;
  if (const auto known = origins_.find(matrix.node); known != origins_.end())
    return known->second.reader(known->second.options, lengths);
  const Formula computed = stored(*this, matrix);
  if (job_.once([&] { return has_lost_lengths_; })) {
    throw UsageError(
        "an input was not read as lengths, which keep zeros and the least of repeated edges\n"
        "  say --semiring min-plus");
  }
  return under(computed, lengths);
}

Formula Workspace::as_edges(const Formula& matrix) const {
  const auto known = origins_.find(matrix.node);
  if (known == origins_.end()) return matrix;
  ReadOptions options = known->second.options;
  options.binary = true;
  return known->second.reader(options, type_);
}

Formula stored(const Workspace& workspace, const Formula& formula) {
  return workspace.job().engine().run(
      Execution<Formula>([&](detail::Planner& planner) { return materialize(planner, formula); }));
}

Formula under(const Formula& matrix, const MatrixType& values) {
  const auto zero_of = [](const MatrixType& type) { return *type.kernels->zero().as<double>(); };
  return map_strips(matrix, matrix.type.with_values_of(values), "change the semiring", {},
                    [from = zero_of(matrix.type), to = zero_of(values)](const detail::Tile& tile) {
                      return detail::map_values<double, double>(tile, from, to, std::identity{});
                    });
}

Formula Workspace::read(const InputPath& path, const ReadOptions& given, bool as_vector, MatrixType type) const {
  const ReadOptions options = reporting(given, type);
  if (as_vector) return transpose(detail::from_file(path, type.along(detail::col_axis), options, {}), {});
  const bool in_formula = request_.command == Command::eval || request_.command == Command::shell;
  if (const std::optional<StoredType> stored = in_formula ? job_.engine().run(stored_type(path)) : std::nullopt) {
    if (!stored->has_rows) type = type.along(detail::col_axis);
    if (!stored->has_cols) type = type.along(detail::row_axis);
  }
  return detail::from_file(path, options.transpose ? type.transposed() : type, options, {});
}

WriteOptions Workspace::header(std::vector<std::string> names) const {
  WriteOptions options = request_.write;
  if (request_.write_header) options.header = std::move(names);
  return options;
}

Execution<void> Workspace::write(Formula result, const std::string& path) const {
  if (request_.top && !result.type.is_scalar()) {
    const auto best = [&](const Formula& rows) {
      return top_per_row(rows, *request_.top, type_.kernels->stronger() == Repeats::max, {});
    };
    result = result.type.is_unit(detail::col_axis) ? transpose(best(transpose(result, {})), {}) : best(result);
  }
  using Names = std::vector<std::string>;
  return detail::write(result, path,
                       header(result.type.is_scalar()  ? Names{"value"}
                              : result.type.has_unit() ? Names{"key", "value"}
                                                       : Names{"row", "col", "value"}));
}

void Workspace::print(const std::string& text, const std::string& path) const {
  job_.engine().run(Execution<void>([&](detail::Planner& planner) {
    if (planner.is_dry()) return;
    planner.once([&] {
      detail::OutputFile file(path);
      file.write(text);
      file.commit();
    });
  }));
}

void Workspace::tell(const std::string& text) const {
  job_.once([&] { std::fputs(text.c_str(), stderr); });
}

void Workspace::remark(const std::string& text) const {
  const bool is_dry = job_.engine().run(Execution<bool>([](detail::Planner& planner) { return planner.is_dry(); }));
  if (!request_.quiet && !is_dry) tell(text);
}

void Workspace::report(const std::string& what, const Convergence& end, const std::string& way_out) const {
  const std::string steps =
      fmt::format("{}; the last left a residual of {:.2g}", counted(end.steps, "step"), end.change);
  const bool diverged = !std::isfinite(end.change);
  if (end.converged || (request_.settings.stopping.steps && !diverged)) {
    if (end.steps > 0) remark(fmt::format("{} took {}\n", what, steps));
    return;
  }
  const char* const usual = request_.command == Command::algorithm ? "raise --max-steps or --tolerance"
                                                                   : "its command takes --max-steps and --tolerance";
  tell(fmt::format("trivet: {} did not converge in {}\n  {}\n", what,
                   diverged ? counted(end.steps, "step") + ": it grows without bound" : steps,
                   way_out.empty() ? usual
                   : diverged      ? way_out
                                   : way_out + ", or " + usual));
  status_ = not_converged;
}

}  // namespace trivet::cli
