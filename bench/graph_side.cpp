// The algorithms, from a loaded matrix until their result is stored. Like the peers', the graph has one set of nodes.

#include "timing.hpp"

namespace bench {
namespace {

using trivet::Engine;

Graph edges(const Setting& setting) { return square(setting, loaded(setting).pattern()); }

/// The first key in the file.
Id source(const Setting& setting) {
  Id key = 0;
  std::ifstream(setting.file) >> key;
  return key;
}

constexpr auto sum_of_values = [](Engine& engine, const auto& result) {
  return std::vector{engine.run(result.template map_values<trivet::PlusTimes<double>>(std::identity{}).sum())};
};

Sample time_bfs(const Setting& setting) {
  const auto compute = [graph = edges(setting), from = source(setting)](Engine& engine) {
    return trivet::bfs(engine, graph, from);
  };
  return time_result(setting, compute, sum_of_values);
}

Sample time_paths(const Setting& setting) {
  const auto lengths = square(setting, trivet::read_matrix<Id, Id, double, trivet::MinPlus<double>>(setting.file));
  const auto compute = [&, from = source(setting)](Engine& engine) {
    return trivet::shortest_paths(engine, lengths, from);
  };
  return time_result(setting, compute, sum_of_values);
}

Sample time_components(const Setting& setting) {
  const auto sum_of_labels = [](Engine& engine, const Graph& groups) {
    return sum_of_values(engine, groups.map_entries([](auto, Id least, auto) { return static_cast<double>(least); }));
  };
  return time_result(setting, [graph = edges(setting)](Engine&) { return trivet::components(graph); }, sum_of_labels);
}

Sample time_triangles(const Setting& setting) {
  const Graph simple = stored(setting, trivet::simple_graph(loaded(setting)));
  const Graph upward = stored(setting, simple.ascending_in(simple.row_sizes()));
  return time_result(setting, [&](Engine&) { return (upward * upward).keep_cells(upward).sum(); }, sum_of_values);
}

Sample time_cosine(const Setting& setting) {
  const auto compute = [rows = loaded(setting)](Engine& engine) { return trivet::similar(engine, rows); };
  return time_result(setting, compute, sum_of_values);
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
