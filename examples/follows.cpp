// Reads who follows whom from follows.tsv.gz. Writes who is most alike, and prints who matters most.

#include <trivet/matrix.hpp>

int main() {
  trivet::Engine engine;  // inside any application; no globals, no set-up
  auto follows = trivet::read_matrix<std::string, std::string>("follows.tsv.gz").persist();
  auto unit = follows.normalize_rows(trivet::Norm::l2);
  auto alike = (unit * unit.transpose()).without_diagonal().top_per_row(10);  // the product is never stored
  engine.run(alike.write("alike.h5ad"));

  auto walk = follows.normalize_rows(trivet::Norm::l1).persist();
  auto rank = follows.nodes().normalize_rows(trivet::Norm::l1);
  auto teleport = (0.15 * rank).persist();
  for (int step = 0; step < 20; ++step)  // as fast as the built-in PageRank, which is written this way too
    rank = engine.run((0.85 * (rank * walk) + teleport).materialize());
  engine.run(rank.write_ranking("-", 3));
}
