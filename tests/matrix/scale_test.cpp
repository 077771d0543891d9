// Past the memory budget, results are those in memory.

#include "support/testing.hpp"
#include "trivet/matrix.hpp"

using namespace trivet;
using Graph = Matrix<std::string, std::string>;

BOOST_AUTO_TEST_SUITE(scale_test)

namespace {

constexpr std::size_t little = 1 << 20;

std::string random_edges(std::uint64_t seed, int edges, int nodes, bool has_hub) {
  testing::Random random(seed);
  std::string text;
  for (int i = 0; i < edges; ++i) {
    const int from = has_hub && i % 2 == 0 ? 0 : random.below(nodes);
    text += "node" + std::to_string(from) + "\t" + std::to_string(random.below(nodes)) + "\t" +
            std::to_string(random.below(3)) + "\n";
  }
  return text;
}

/// Returns the plan in little memory.
std::string check_same_text(const Graph& matrix, const WriteOptions& options = {}) {
  const testing::Scratch scratch;
  Engine small({.memory = little});
  small.run(matrix.write(scratch.path("small.tsv"), options));
  Engine().run(matrix.write(scratch.path("large.tsv"), options));
  BOOST_CHECK(testing::content_of(scratch.path("small.tsv")) == testing::content_of(scratch.path("large.tsv")));
  BOOST_TEST(small.stats().bytes_spilled > 0U);
  return small.explain(small.run(matrix.materialize()).count());
}

}  // namespace

BOOST_AUTO_TEST_CASE(few_keys_many_keys_and_one_enormous_row) {
  const testing::Scratch scratch;
  for (const auto& [nodes, has_hub] : {std::pair(2000, false), {2000000, false}, {30000, true}}) {
    const Graph graph =
        read_matrix<std::string, std::string>(scratch.file("in.tsv", random_edges(nodes, 60000, nodes, has_hub)));
    check_same_text(graph, {.best_first = true});
    check_same_text(graph.transpose() + graph);
  }
}

BOOST_AUTO_TEST_CASE(a_product_that_outgrows_its_grid_gets_a_finer_one) {
  const testing::Scratch scratch;
  const Graph tall = read_matrix<std::string, std::string>(scratch.file("tall.tsv", random_edges(2, 1200, 600, true)));
  BOOST_TEST(!testing::contains(
      Engine({.memory = little}).explain(Engine({.memory = little}).run(tall.materialize()).count()), " tasks)"));
  const Graph square = (tall.transpose() * tall).persist();
  BOOST_TEST(testing::contains(check_same_text(square + square.transpose()), " tasks)"));
}

BOOST_AUTO_TEST_CASE(every_format_has_the_same_bytes) {
  const testing::Scratch scratch;
  const Graph graph =
      read_matrix<std::string, std::string>(scratch.file("in.tsv", random_edges(4, 700000, 1100, false)));
  Engine small({.memory = 8 * little});
  const Graph on_a_grid = small.run(graph.materialize());
  for (const std::string name : {"m.h5ad", "m.mtx", "m.csv"}) {
    small.run(on_a_grid.write(scratch.path("small" + name), {.wide = name == "m.csv"}));
    Engine().run(graph.write(scratch.path("large" + name), {.wide = name == "m.csv"}));
    BOOST_TEST((testing::content_of(scratch.path("small" + name)) == testing::content_of(scratch.path("large" + name))),
               name);
  }
}

BOOST_AUTO_TEST_CASE(a_matrix_that_one_engine_spilled_serves_another) {
  const testing::Scratch scratch;
  const Graph graph =
      read_matrix<std::string, std::string>(scratch.file("in.tsv", random_edges(3, 60000, 9000, false)));
  const Graph kept = Engine({.memory = little}).run(graph.materialize());
  check_same_text(kept.transpose());
  BOOST_TEST(Engine().run((kept - graph).count()) == 0);
}

BOOST_AUTO_TEST_SUITE_END()
