#include "algorithms/algorithm.hpp"
#include "io/text_output.hpp"
#include "language/interpreter.hpp"
#include "shell/shell.hpp"
#include "summaries.hpp"
#include "trivet/algebra/sources.hpp"

namespace trivet::cli {
namespace {

std::optional<Formula> result_of(Workspace& workspace) {
  const Request& request = workspace.request();
  if (request.command == Command::eval) return Interpreter(workspace, false).evaluate(request.formula);
  Formula a = workspace.input(request.inputs[0]);
  switch (request.command) {
    case Command::multiply: return multiply(a, workspace.input(request.inputs[1]));
    case Command::transpose: return transpose(a, {});
    case Command::normalize:
      return normalize(a, request.by_cols ? detail::col_axis : detail::row_axis, request.norm, {});
    default: return a;
  }
}

/// A formula may save several files, so there an option holds for those that it suits.
void check_writing_options(const Request& request) {
  if (request.command == Command::eval || request.command == Command::shell) return;
  const std::string path = request.settings.prefix.value_or(request.output);
  const bool is_native = detail::has_native_name(path);
  if (request.write_header &&
      (is_native || detail::format_extension_of(path) == ".mtx" || !request.write.market.empty()))
    throw UsageError("this format has no line of names\n  leave out --write-header, or write .tsv or .csv");
  if (!request.write.compress && !is_native)
    throw UsageError("--no-compress is for a native file\n  for plain text, leave .gz or .zst off the name");
}

}  // namespace

Status run_command(Job& job, const Request& request) {
  check_writing_options(request);
  const Command command = request.command;
  const bool reads_script = command == Command::shell;
  const Settings& settings = request.settings;
  const auto is_among = [](const std::vector<std::string>& paths) { return std::ranges::contains(paths, "-"); };
  const std::array readers = {is_among(request.inputs), is_among(settings.texts), request.nodes == "-",
                              settings.labels == "-",   settings.start == "-",    reads_script};
  if (std::ranges::count(readers, true) > 1) {
    throw UsageError(reads_script ? "the shell reads its statements from standard input\n  give the data as files"
                                  : "standard input can be read only once\n  give the other input as a file");
  }
  const bool is_summary = command == Command::info || command == Command::spy;
  job.engine().run(check_writable(request.output));
  Workspace workspace(job, request, command != Command::algorithm && command != Command::normalize);
  if (command == Command::shell) return run_shell(workspace);
  if (command == Command::algorithm) {
    request.algorithm->run(workspace);
  } else if (is_summary) {
    (command == Command::info ? print_info : draw_entries)(workspace, workspace.input(request.inputs[0]),
                                                           request.output);
  } else if (const std::optional<Formula> result = result_of(workspace)) {
    job.run(workspace.write(*result, request.output));
  } else if (request.output != "-") {
    throw UsageError("the formula has no result to write\n  leave out -o, or end with a result");
  }
  return workspace.status();
}

}  // namespace trivet::cli
