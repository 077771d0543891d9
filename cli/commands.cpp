#include <fmt/core.h>

#include "language/interpreter.hpp"
#include "shell/shell.hpp"
#include "summaries.hpp"
#include "trivet/matrix.hpp"

namespace trivet::cli {
namespace {

Status rank(Workspace& workspace) {
  const Request& request = workspace.request();
  PageRankOptions<Key> options{.damping = request.damping,
                               .tolerance = request.tolerance,
                               .max_steps = request.max_steps,
                               .steps = request.steps};
  std::vector<std::pair<Key, double>> seeds;
  seeds.reserve(request.seeds.size());
  for (const std::string& seed : request.seeds) seeds.emplace_back(seed, 1);
  if (!seeds.empty()) options.seeds = to_vector(from_values(seeds), Repeats::first);

  const PageRank<Key> rank =
      pagerank(workspace.job().engine(), Matrix<Key, Key>(workspace.input(request.inputs[0])), options);
  workspace.job().run(rank.scores.write_ranking(request.output, request.top, workspace.header({"node", "score"})));
  const std::string steps = fmt::format("{} step{}; the last changed the scores by {:.2g}", rank.steps,
                                        rank.steps == 1 ? "" : "s", rank.change);
  if (!rank.converged && !request.steps) {
    workspace.tell(fmt::format("trivet: PageRank did not converge in {}\n  raise --max-steps or --tolerance\n", steps));
    return not_converged;
  }
  if (!request.quiet && rank.steps > 0) workspace.tell(fmt::format("PageRank took {}\n", steps));
  return done;
}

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

}  // namespace

Status run_command(Job& job, const Request& request) {
  const Command command = request.command;
  const bool reads_script = command == Command::shell;
  if (int{request.nodes == "-"} + int{std::ranges::count(request.inputs, "-") > 0} + int{reads_script} > 1) {
    throw UsageError(reads_script ? "the shell reads its statements from standard input\n  give the data as files"
                                  : "standard input can be read only once\n  give --nodes a file");
  }
  const bool is_summary = command == Command::info || command == Command::spy;
  job.engine().run(check_writable(request.output));
  Workspace workspace(job, request, command != Command::pagerank && command != Command::normalize);
  if (command == Command::pagerank) return rank(workspace);
  if (command == Command::shell) return run_shell(workspace);
  if (is_summary) {
    (command == Command::info ? print_info : draw_entries)(workspace, workspace.input(request.inputs[0]),
                                                           request.output);
  } else if (const std::optional<Formula> result = result_of(workspace)) {
    job.run(workspace.write(*result, request.output));
  }
  return done;
}

}  // namespace trivet::cli
