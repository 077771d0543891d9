// The three highest PageRanks of a graph in any file that Trivet reads:  ranks links.tsv

#include <trivet/matrix.hpp>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  trivet::Engine engine;
  engine.run(trivet::pagerank(engine, trivet::read_matrix(argv[1])).scores.write_ranking("-", 3));
}
