// Markov clustering (MCL) of an undirected graph. Writes each node with the attractor of its cluster.
//   markov_clusters --input examples/data/links.tsv --output FILE [--inflation 2]

#include <cmath>
#include <trivet/matrix.hpp>

using trivet::Norm;

constexpr std::size_t kept_per_row = 100;

static bool is_worth_following(double chance) { return chance > 1e-4; }

static void cluster(trivet::Job& job) {
  const std::string output = job.args().required("output");
  const double inflation = job.args().real("inflation", 2);
  // A much higher power could underflow a whole row, and so lose its node.
  if (!(inflation > 1 && inflation <= 30)) throw trivet::UsageError("--inflation must be above 1 and at most 30");
  const auto inflate = [inflation](double chance) { return std::pow(chance, inflation); };

  // A row of `flow` holds the chances of where a walk from that node ends. Loops keep a walk from oscillating.
  const auto graph =
      trivet::read_matrix<std::string, std::string>(job.args().required("input"), {.undirected = true}).persist();
  auto flow = job.run((graph + graph.nodes().as_diagonal()).normalize_rows(Norm::l1).materialize());

  const auto step = [&] {
    // Inflation and pruning run inside the product, so it is never stored whole.
    const auto pruned = (flow * flow).map_values(inflate).top_per_row(kept_per_row);
    const auto last = flow;
    flow = job.run(pruned.normalize_rows(Norm::l1).filter_values(is_worth_following).materialize());
    return job.run((flow - last).norm(Norm::max));
  };
  const auto size = static_cast<double>(job.run(flow.count()));
  if (!trivet::iterate(job.engine(), {.tolerance = 1e-9, .max_steps = 1000}, size, step).converged)
    throw trivet::Error("the flow did not settle\n  give finite weights above 0, or a higher --inflation");

  // Attractors may share a node's flow equally. Rounding makes that a tie, which goes to the smaller key.
  job.run(flow.top_per_row(1, trivet::Digits{6}).write(output, {.values = false}));
}

int main(int argc, char** argv) {
  const trivet::Usage usage = {"Clusters a graph by the flow of random walks.",
                               {{"input", "FILE", "two nodes and perhaps a weight on each line"},
                                {"output", "FILE", "each node and its attractor"},
                                {"inflation", "X", "a higher one gives smaller clusters; 2 by default"}}};
  return trivet::run_job(argc, argv, usage, cluster);
}
