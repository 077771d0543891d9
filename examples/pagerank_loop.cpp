// PageRank as a user would write it:  pagerank_loop --input FILE --output FILE [--steps 100]

#include <trivet/matrix.hpp>

int main(int argc, char** argv) {
  return trivet::run_job(argc, argv, [](trivet::Job& job) {
    const auto graph = trivet::read_matrix(job.args().required("input")).persist();
    const auto walk = graph.normalize_rows(trivet::Norm::l1).persist();
    const auto start = graph.nodes().normalize_rows(trivet::Norm::l1);
    const auto teleport = (0.15 * start).persist();

    auto rank = start;
    for (std::size_t step = 0; step < job.args().count("steps", 100); ++step) {
      rank = job.run((0.85 * (rank * walk) + teleport).materialize());
    }
    // The rank that dead ends lose would have followed the teleport, so scaling brings it back.
    job.run(rank.normalize_rows(trivet::Norm::l1).write_ranking(job.args().required("output")));
  });
}
