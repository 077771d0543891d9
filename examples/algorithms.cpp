// The library's algorithms on a small graph, and one of our own.

#include <iostream>
#include <trivet/matrix.hpp>

int main() {
  trivet::Engine engine;
  using Road = trivet::Entry<std::string, std::string>;
  const auto roads =
      trivet::to_matrix(trivet::from_values<Road>({{"a", "b", 9}, {"b", "c", 4}, {"a", "c", 2}, {"x", "y", 1}}));

  const auto rank = trivet::pagerank(engine, roads, {.damping = 0.5});
  if (!rank.converged) return 3;
  engine.run(rank.scores.write_ranking("ranks.tsv", 3));
  engine.run(trivet::bfs(engine, roads, "a").write_all("hops.tsv"));
  engine.run(trivet::components(roads).write("groups.tsv", {.values = false}));
  engine.run(trivet::similar(engine, roads, {.top = 2}).write("alike.tsv", {.best_first = true}));
  std::cout << engine.run(trivet::triangles(roads)) << " triangle\n";

  // The heaviest truck that gets from a to each place, where a road's value is its weight limit.
  using Widest = trivet::MaxMin<double>;
  const auto limits = roads.map_values<Widest>(std::identity{});
  const auto trucks = limits.row("a").fixpoint(limits);
  std::cout << engine.run(trucks.col("c")) << " tons to c\n";
}
