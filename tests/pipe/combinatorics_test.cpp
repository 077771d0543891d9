#include "support/testing.hpp"
#include "trivet/pipes.hpp"

using namespace trivet;

BOOST_AUTO_TEST_SUITE(combinatorics_test)

BOOST_AUTO_TEST_CASE(choices_come_in_order) {
  using Choices = std::vector<std::vector<int>>;
  Engine engine({.partitions = 4});
  BOOST_CHECK(engine.run(combinations<int>({5, 3, 9}, 2).collect()) == (Choices{{5, 3}, {5, 9}, {3, 9}}));
  BOOST_CHECK(engine.run(permutations<int>({1, 2, 3}, 2).collect()) ==
              (Choices{{1, 2}, {1, 3}, {2, 1}, {2, 3}, {3, 1}, {3, 2}}));
  BOOST_CHECK(engine.run(combinations<int>({1}, 0).collect()) == Choices(1));
  BOOST_TEST(engine.run(permutations<int>({1}, 2).collect()).empty());
  BOOST_TEST(engine.run(combinations(std::vector<int>(20), 5).collect()).size() == 15504U);
}

BOOST_AUTO_TEST_CASE(mixes_of_weights_near_a_total) {
  using Mixes = std::vector<std::vector<std::int64_t>>;
  Engine engine;
  BOOST_CHECK(engine.run(weighted_sums({5, 3}, 15).collect()) == (Mixes{{0, 5}, {3, 0}}));
  BOOST_CHECK(engine.run(weighted_sums({5, 3}, 7, 1).collect()) == (Mixes{{0, 2}, {1, 1}}));
  BOOST_CHECK(engine.run(weighted_sums({0.2, 0.1}, 0.3).collect()) == (Mixes{{0, 3}, {1, 1}}));
  BOOST_TEST(engine.run(weighted_sums({0.1}, 0, 0.3).collect()).size() == 4U);
  BOOST_CHECK_THROW(static_cast<void>(weighted_sums({1, 0}, 3)), UsageError);
}

BOOST_AUTO_TEST_SUITE_END()
