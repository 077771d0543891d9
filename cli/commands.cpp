#include <fmt/core.h>

#include <tuple>

#include "request.hpp"
#include "trivet/matrix.hpp"

namespace trivet::cli {
namespace {

using Semirings =
    std::tuple<PlusTimes<double>, MinPlus<double>, MaxPlus<double>, MaxTimes<double>, MaxMin<double>, OrAnd<double>>;
using Ordinary = PlusTimes<double>;

template <class S>
using Keyed = Matrix<Key, Key, double, S>;

void tell(const std::string& text) { std::fputs(text.c_str(), stderr); }

template <class S>
ReadOptions reporting(ReadOptions options, const Request& request) {
  if (!request.quiet)
    options.on_read = [options](const ReadAccount& account) { tell(describe(account, options, S::name)); };
  return options;
}

template <class S>
Keyed<S> read_input(const Request& request, const std::string& path) {
  const auto matrix = read_matrix<Key, Key, double, S>(path, reporting<S>(request.read, request));
  if (!request.nodes) return matrix;
  const ReadOptions one_key_a_line = {.text = {.fields = {"1"}, .separator = '\t'}, .binary = true};
  return matrix.with_nodes(read_vector<Key, double, S>(*request.nodes, reporting<S>(one_key_a_line, request)));
}

WriteOptions header(const Request& request, std::vector<std::string> names) {
  return {request.write_header ? std::move(names) : std::vector<std::string>()};
}

template <class S>
void write_result(Job& job, const Request& request, const Keyed<S>& result) {
  job.run((request.top ? result.top_per_row(*request.top) : result)
              .write(request.output, header(request, {"row", "col", "value"})));
}

template <class S>
void run_algebra(Job& job, const Request& request) {
  const std::vector<std::string>& inputs = request.inputs;
  const Keyed<S> a = read_input<S>(request, inputs[0]);
  if (request.command == Command::multiply) {
    write_result(job, request, a * (inputs[1] == inputs[0] ? a : read_input<S>(request, inputs[1])));
  } else {
    write_result(job, request, request.command == Command::transpose ? a.transpose() : a);
  }
}

/// The semiring that was asked for, or else the one that the native inputs were written under.
std::string choose_semiring(Job& job, const Request& request) {
  if (request.semiring) return *request.semiring;
  std::optional<std::string> chosen;
  for (const std::string& path : request.inputs) {
    const std::optional<std::string> stored = job.engine().run(stored_semiring(path));
    if (!stored) continue;
    const std::vector<std::string> known = semiring_names();
    if (std::ranges::find(known, *stored) == known.end() || chosen.value_or(*stored) != *stored) {
      throw Error(fmt::format("{}: the file was written under the semiring {}\n  say which to use with --semiring",
                              path, shown(*stored)));
    }
    chosen = stored;
  }
  return chosen.value_or(Ordinary::name);
}

Status run_pagerank(Job& job, const Request& request) {
  PageRankOptions<Key> options{.damping = request.damping,
                               .tolerance = request.tolerance,
                               .max_steps = request.max_steps,
                               .steps = request.steps};
  std::vector<std::pair<Key, double>> seeds;
  seeds.reserve(request.seeds.size());
  for (const std::string& seed : request.seeds) seeds.emplace_back(seed, 1);
  if (!seeds.empty()) options.seeds = to_vector(from_values(seeds), Repeats::first);
  job.engine().run(check_writable(request.output));

  const PageRank<Key> rank = pagerank(job.engine(), read_input<Ordinary>(request, request.inputs[0]), options);
  job.run(rank.scores.write_ranking(request.output, request.top, header(request, {"node", "score"})));
  const std::string steps = fmt::format("{} step{}; the last changed the scores by {:.2g}", rank.steps,
                                        rank.steps == 1 ? "" : "s", rank.change);
  if (!rank.converged && !request.steps) {
    tell(fmt::format("trivet: PageRank did not converge in {}\n  raise --max-steps or --tolerance\n", steps));
    return not_converged;
  }
  if (!request.quiet && rank.steps > 0) tell(fmt::format("PageRank took {}\n", steps));
  return done;
}

}  // namespace

std::vector<std::string> semiring_names() {
  return std::apply([](auto... semiring) { return std::vector<std::string>{semiring.name...}; }, Semirings{});
}

Status run_command(Job& job, const Request& request) {
  if (request.nodes == "-" && (request.inputs.size() > 1 || request.inputs[0] == "-")) {
    throw UsageError("standard input can be read only once\n  give --nodes a file");
  }
  if (request.command == Command::pagerank) return run_pagerank(job, request);
  if (request.command == Command::normalize) {
    const Keyed<Ordinary> a = read_input<Ordinary>(request, request.inputs[0]);
    write_result(job, request, request.by_cols ? a.normalize_cols(request.norm) : a.normalize_rows(request.norm));
    return done;
  }
  const std::string name = choose_semiring(job, request);
  std::apply([&]<class... S>(S...) { ((name == S::name ? run_algebra<S>(job, request) : void()), ...); }, Semirings{});
  return done;
}

}  // namespace trivet::cli
