#include <fmt/core.h>

#include "algorithms/algorithm.hpp"
#include "trivet/algebra/sources.hpp"
#include "trivet/algorithms/ranking.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::cli {
namespace {

constexpr const char* best_nodes = "Keep the best N nodes";

void add_stopping(Options& options, Request& request) {
  Stopping& stopping = request.settings.stopping;
  options.real("--tolerance", stopping.tolerance,
               "Stop when a step changes the scores by no more, in total (default: 1e-9)");
  options.count("--max-steps", stopping.max_steps, 1,
                "Stop after N steps, unconverged, with status 3 (default: 1000; more on a small graph)");
  options.count("--steps", stopping.steps, 0, "Take exactly N steps");
  options.refuse_together("--steps", "--tolerance");
  options.refuse_together("--steps", "--max-steps");
  add_output(options, request, best_nodes);
}

void add_pagerank(Options& options, Request& request) {
  Settings& settings = request.settings;
  options.real("--damping", settings.damping, "The chance of following an edge (default: 0.85)");
  options.texts("--seeds", "KEY", settings.keys, "Jump to these nodes only");
  options.text("--start", "FILE", settings.start, "Start from these scores, such as an earlier result");
  add_stopping(options, request);
}

void add_katz(Options& options, Request& request) {
  options.real("--factor", request.settings.factor,
               "What each further edge of a walk counts (default: 0.1, or less, so that it surely converges)");
  add_stopping(options, request);
}

void report_katz(const Workspace& workspace, const Katz<Key>& result, bool is_chosen) {
  workspace.report(fmt::format("Katz centrality with the factor {}", shown(result.factor)), result,
                   is_chosen ? "" : "leave out the factor, so that one is chosen that converges");
}

void write_scores(Workspace& workspace, const RowVector<Key>& scores, const Setup& setup) {
  workspace.job().run(scores.write_ranking(workspace.request().output, workspace.request().top, setup.output));
}

void run_pagerank(Workspace& workspace) {
  const Settings& settings = workspace.request().settings;
  PageRankOptions<Key> options{.damping = settings.damping,
                               .tolerance = settings.stopping.tolerance,
                               .max_steps = settings.stopping.max_steps,
                               .steps = settings.stopping.steps};
  std::vector<std::pair<Key, double>> seeds;
  seeds.reserve(settings.keys.size());
  for (const std::string& seed : settings.keys) seeds.emplace_back(seed, 1);
  if (!seeds.empty()) options.seeds = to_vector(from_values(seeds), Repeats::first);
  if (settings.start) options.start = ColVector<Key>(workspace.load_vector(*settings.start)).transpose();

  const Setup setup = set_up(workspace, {"node", "score"});
  const Ranking<Key> result = pagerank(workspace.job().engine(), Graph(setup.input), options);
  write_scores(workspace, result.scores, setup);
  workspace.report("PageRank", result);
}

void run_katz(Workspace& workspace) {
  const Settings& settings = workspace.request().settings;
  const Setup setup = set_up(workspace, {"node", "score"});
  const Katz<Key> result = katz(workspace.job().engine(), Graph(setup.input), settings.factor, settings.stopping);
  write_scores(workspace, result.scores, setup);
  report_katz(workspace, result, !settings.factor);
}

void run_eigenvector(Workspace& workspace) {
  const Setup setup = set_up(workspace, {"node", "score"});
  const Ranking<Key> result =
      eigenvector_centrality(workspace.job().engine(), Graph(setup.input), workspace.request().settings.stopping);
  write_scores(workspace, result.scores, setup);
  workspace.report("Eigenvector centrality", result);
}

void write_two(Workspace& workspace, detail::ResultTable table, const Setup& setup) {
  table.top = workspace.request().top;
  workspace.job().run(write_table(table, workspace.request().output, setup.output));
}

void run_hits(Workspace& workspace) {
  const Setup setup = set_up(workspace, {"node", "hub", "authority"});
  const Hits<Key> result = hits(workspace.job().engine(), Graph(setup.input), workspace.request().settings.stopping);
  const Formula authorities = result.authorities.transpose().formula();
  write_two(workspace, {{{"hub", result.hubs.transpose().formula()}, {"authority", authorities}}, authorities}, setup);
  workspace.report("HITS", result);
}

void run_degree(Workspace& workspace) {
  const Setup setup = set_up(workspace, {"node", "out", "in"});
  const Degrees<Key> both = degrees(Graph(setup.input));
  const ColVector<Key> out = both.out.transpose();
  const ColVector<Key> in = both.in.transpose();
  write_two(workspace, {{{"out", out.formula()}, {"in", in.formula()}}, (out + in).formula()}, setup);
}

Operand pagerank_of(const Call& call) {
  PageRankOptions<Key> options;
  if (call.size() > 1) options.damping = call.number(1);
  if (call.size() > 2) options.seeds = ColVector<Key>(call.column(2)).transpose();
  const Ranking<Key> result = pagerank(engine_of(call), weights_of(call), options);
  call.workspace().report("PageRank", result);
  return {result.scores.formula()};
}

Operand hits_of(const Call& call) {
  const Hits<Key> result = hits(engine_of(call), weights_of(call));
  call.workspace().report("HITS", result);
  return {as_columns({{"hub", result.hubs}, {"authority", result.authorities}})};
}

Operand katz_of(const Call& call) {
  const Katz<Key> result =
      katz(engine_of(call), weights_of(call), call.size() > 1 ? std::optional(call.number(1)) : std::nullopt);
  report_katz(call.workspace(), result, call.size() == 1);
  return {result.scores.formula()};
}

Operand eigenvector_of(const Call& call) {
  const Ranking<Key> result = eigenvector_centrality(engine_of(call), weights_of(call));
  call.workspace().report("Eigenvector centrality", result);
  return {result.scores.formula()};
}

Operand degree_of(const Call& call) {
  const Degrees<Key> both = degrees(weights_of(call));
  return {as_columns({{"out", both.out}, {"in", both.in}})};
}

}  // namespace

void add_rankings(Catalog& catalog) {
  const auto add = [&](const char* name, const char* summary, auto add_options, auto run) {
    catalog.commands.push_back({name, "GRAPH", summary, Algorithm::weights, add_options, run});
  };
  add("pagerank", "PageRank: node, score, best first", add_pagerank, run_pagerank);
  add("hits", "Hubs and authorities: node, hub, authority, by authority", add_stopping, run_hits);
  add("katz", "Katz centrality: node, score, best first", add_katz, run_katz);
  add("eigenvector", "Eigenvector centrality: node, score, best first", add_stopping, run_eigenvector);
  add(
      "degree", "Sums of weights: node, out, in, by their total",
      [](Options& options, Request& request) { add_output(options, request, best_nodes); }, run_degree);
  catalog.functions.insert(catalog.functions.end(),
                           {{"pagerank(M[, damping, v])",
                             "PageRank as a row vector; it jumps to the nodes of v, if that is given", pagerank_of},
                            {"hits(M)", "a row for each node, with the columns hub and authority", hits_of},
                            {"katz(M[, factor])", "Katz centrality", katz_of},
                            {"eigenvector(M)", "eigenvector centrality", eigenvector_of},
                            {"degree(M)", "a row for each node, with the columns out and in", degree_of}});
}

}  // namespace trivet::cli
