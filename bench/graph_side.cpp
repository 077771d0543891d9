// The algorithms, from a loaded matrix until their result is stored. Like the peers', the graph has one set of nodes.

#include <fstream>

#include "timing.hpp"

namespace bench {
namespace {

using Least = trivet::MinPlus<double>;

template <class Matrix>
Matrix square(const Setting& setting, const Matrix& graph) {
  return stored(setting, graph.with_nodes(graph.nodes()));
}

Graph edges(const Setting& setting) { return square(setting, loaded(setting).pattern()); }

/// The first key in the file.
std::int64_t source(const Setting& setting) {
  std::int64_t key = 0;
  std::ifstream(setting.file) >> key;
  return key;
}

template <class F>
void time_algorithm(const Setting& setting, const F& compute) {
  trivet::Engine engine(setting.options);
  std::optional<decltype(compute(engine))> result;
  const double seconds = seconds_for([&] { result = engine.run(compute(engine).materialize()); });
  const auto values = result->template map_values<trivet::PlusTimes<double>>(std::identity{});
  std::printf("%.6f %.17g\n", seconds, engine.run(values.sum()));
}

void time_bfs(const Setting& setting) {
  time_algorithm(setting, [graph = edges(setting), from = source(setting)](trivet::Engine& engine) {
    return trivet::bfs(engine, graph, from);
  });
}

void time_paths(const Setting& setting) {
  const auto lengths = square(setting, trivet::read_matrix<std::int64_t, std::int64_t, double, Least>(setting.file));
  time_algorithm(setting, [&, from = source(setting)](trivet::Engine& engine) {
    return trivet::shortest_paths(engine, lengths, from);
  });
}

void time_components(const Setting& setting) {
  const Graph graph = edges(setting);
  trivet::Engine engine(setting.options);
  Graph groups = graph;
  const double seconds = seconds_for([&] { groups = engine.run(trivet::components(graph).materialize()); });
  std::printf(
      "%.6f %.17g\n", seconds,
      engine.run(groups.map_entries([](auto, std::int64_t least, auto) { return static_cast<double>(least); }).sum()));
}

void time_triangles(const Setting& setting) {
  const Graph simple = stored(setting, trivet::simple_graph(loaded(setting)));
  const Graph upward = stored(setting, simple.ascending_in(simple.row_sizes()));
  time_algorithm(setting, [&](trivet::Engine&) { return (upward * upward).keep_cells(upward).sum(); });
}

void time_cosine(const Setting& setting) {
  time_algorithm(setting, [rows = loaded(setting)](trivet::Engine& engine) { return trivet::similar(engine, rows); });
}

}  // namespace

Works graph_works() {
  return {{"bfs", time_bfs},
          {"sssp", time_paths},
          {"components", time_components},
          {"triangles", time_triangles},
          {"similar", time_cosine}};
}

}  // namespace bench
