#include <fmt/core.h>

#include "algorithms/algorithm.hpp"
#include "io/text_output.hpp"
#include "summaries.hpp"
#include "trivet/algorithms/cohesion.hpp"
#include "trivet/algorithms/groups.hpp"
#include "trivet/algorithms/paths.hpp"

namespace trivet::cli {
namespace {

using Lengths = Matrix<Key, Key, double, MinPlus<double>>;

constexpr std::size_t usual_steps = 10;
constexpr const char* largest_first = "Keep the N largest, and list them in that order";

void add_source(Options& options, Request& request) {
  options.text("--source", "KEY", request.settings.source, "Where the paths start");
  options.require("--source");
  add_output(options, request, "Keep the N nearest nodes, and list them in that order");
}

void add_components(Options& options, Request& request) {
  options.flag("--strong", request.settings.strong, "Nodes that reach each other along the edges' directions");
  add_output(options, request, "");
}

void add_communities(Options& options, Request& request) {
  options.count("--steps", request.settings.stopping.steps, 0, "Take exactly N steps (default: 10)");
  add_output(options, request, "");
}

void add_triangles(Options& options, Request& request) {
  options.flag("--per-node", request.settings.per_node, "The triangles of each node");
  add_output(options, request, largest_first);
}

void add_per_node(Options& options, Request& request) { add_output(options, request, largest_first); }

/// In ordinary arithmetic, where an infinite distance is an entry.
RowVector<Key> spelled_out(const Distances<Key>& distances) {
  return distances.col_keys().zip<PlusTimes<double>>(distances, [](double, double length) { return length; });
}

/// By node or, with `--top`, the best first.
template <class S>
void write_per_node(Workspace& workspace, const RowVector<Key, double, S>& values, const Setup& setup) {
  const Request& request = workspace.request();
  const Formula column = values.transpose().formula();
  detail::ResultTable table = {{{"value", column}},
                               request.top ? std::optional(column) : std::nullopt,
                               request.top,
                               !std::same_as<S, MinPlus<double>>};
  if constexpr (std::same_as<S, MinPlus<double>>) {  // in Matrix Market, an absent cell is 0
    if (detail::format_extension_of(request.output) == ".mtx" || !request.write.market.empty())
      table.columns[0].second = spelled_out(values).transpose().formula();
  }
  workspace.job().run(write_table(table, request.output, setup.output));
}

void write_groups(Workspace& workspace, const Graph& groups, Setup setup) {
  setup.output.values = false;
  workspace.job().run(groups.write(workspace.request().output, setup.output));
}

void run_bfs(Workspace& workspace) {
  const Setup setup = set_up(workspace, {"node", "distance"});
  write_per_node(workspace, bfs(workspace.job().engine(), Graph(setup.input), workspace.request().settings.source),
                 setup);
}

void run_sssp(Workspace& workspace) {
  const Setup setup = set_up(workspace, {"node", "distance"});
  const Key source = workspace.request().settings.source;
  write_per_node(workspace, shortest_paths(workspace.job().engine(), Lengths(setup.input), source), setup);
}

void run_components(Workspace& workspace) {
  const Setup setup = set_up(workspace, {"node", "component"});
  const Graph graph(setup.input);
  const bool strong = workspace.request().settings.strong;
  write_groups(workspace, strong ? strong_components(workspace.job().engine(), graph) : components(graph), setup);
}

void run_communities(Workspace& workspace) {
  const Setup setup = set_up(workspace, {"node", "label"});
  const std::size_t steps = workspace.request().settings.stopping.steps.value_or(usual_steps);
  write_groups(workspace, communities(workspace.job().engine(), Graph(setup.input), steps), setup);
}

void run_triangles(Workspace& workspace) {
  const Request& request = workspace.request();
  if (request.settings.per_node) {
    const Setup setup = set_up(workspace, {"node", "triangles"});
    return write_per_node(workspace, triangles_per_node(Graph(setup.input)), setup);
  }
  if (request.top || request.settings.labels)
    throw UsageError("the count alone has no --top or --labels\n  add --per-node");
  const Setup setup = set_up(workspace, {"triangles"});
  workspace.job().run(triangles(Graph(setup.input)).write(request.output, setup.output));
}

void run_clustering(Workspace& workspace) {
  const Setup setup = set_up(workspace, {"node", "clustering"});
  write_per_node(workspace, clustering(Graph(setup.input)), setup);
}

void run_cores(Workspace& workspace) {
  const Setup setup = set_up(workspace, {"node", "core"});
  write_per_node(workspace, core_numbers(workspace.job().engine(), Graph(setup.input)), setup);
}

Graph edges_of(const Call& call) { return cells_of(call.workspace().as_edges(call.matrix(0))); }

Key source_of(const Call& call) { return detail::key_from<Key>(call.key(1)); }

/// Under any semiring but min-plus, an infinite distance is an entry.
Operand from_distances(const Call& call, const Distances<Key>& distances) {
  if (distances.formula().type.kernels == call.workspace().type().kernels) return {distances.formula()};
  return call.adopted(spelled_out(distances).formula());
}

Operand fixpoint_of(const Call& call) {
  const detail::Kernels& kernels = *call.workspace().type().kernels;
  if (!kernels.laws().selective)
    call.refuse(
        fmt::format("a fixpoint needs a plus that picks one of two values, and the semiring is {}", kernels.semiring()),
        "choose one with --semiring, such as min-plus or or-and");
  return {fixpoint(transpose(call.column(0), {}), call.matrix(1), Edges::forward, {})};
}

void add_functions(Catalog& catalog) {
  const auto add = [&](const char* signature, const char* summary, Operand (*apply)(const Call&)) {
    catalog.functions.push_back({signature, summary, apply});
  };
  add("fixpoint(v, M)", "the row x with x = v + x * M, under any semiring but plus-times", fixpoint_of);
  add("bfs(M, key)", "the hops from a node to each, as a row vector",
      [](const Call& call) { return from_distances(call, bfs(engine_of(call), edges_of(call), source_of(call))); });
  add("sssp(M, key)", "the same for the least sums of lengths", [](const Call& call) {
    const Lengths lengths(call.workspace().as_lengths(call.matrix(0)));
    return from_distances(call, shortest_paths(engine_of(call), lengths, source_of(call)));
  });
  add("components(M)", "a 1 for each node, in the column of the smallest key of its component",
      [](const Call& call) { return call.adopted(components(edges_of(call)).formula()); });
  add("strong_components(M)", "the same for strong components",
      [](const Call& call) { return call.adopted(strong_components(engine_of(call), edges_of(call)).formula()); });
  add("communities(M[, steps])", "the same for label propagation (default: 10 steps)", [](const Call& call) {
    return call.adopted(
        communities(engine_of(call), edges_of(call), call.size() > 1 ? call.count(1) : usual_steps).formula());
  });
  add("triangles(M)", "the number of triangles",
      [](const Call& call) { return call.adopted(triangles(edges_of(call)).formula()); });
  add("triangles_per_node(M)", "the same for each node",
      [](const Call& call) { return call.adopted(triangles_per_node(edges_of(call)).formula()); });
  add("clustering(M)", "the local clustering coefficients",
      [](const Call& call) { return call.adopted(clustering(edges_of(call)).formula()); });
  add("cores(M)", "the core numbers",
      [](const Call& call) { return call.adopted(core_numbers(engine_of(call), edges_of(call)).formula()); });
}

}  // namespace

void add_structure(Catalog& catalog) {
  using enum Algorithm::Values;
  catalog.commands.insert(
      catalog.commands.end(),
      {{"bfs", "GRAPH", "Hops from a source: node, distance", nothing, add_source, run_bfs},
       {"sssp", "GRAPH", "Shortest paths from a source: node, distance", lengths, add_source, run_sssp},
       {"components", "GRAPH", "Connected components: node, the smallest key of its component", nothing, add_components,
        run_components},
       {"communities", "GRAPH", "Label propagation: node, label", nothing, add_communities, run_communities},
       {"triangles", "GRAPH", "The number of triangles, in all or for each node", nothing_nor_direction, add_triangles,
        run_triangles},
       {"clustering", "GRAPH", "Local clustering: node, coefficient", nothing, add_per_node, run_clustering},
       {"cores", "GRAPH", "Core numbers: node, the largest k-core that it is in", nothing_nor_direction, add_per_node,
        run_cores}});
  add_functions(catalog);
}

}  // namespace trivet::cli
