#include "formats/shared_keys.hpp"

#include <set>
#include <thread>

#include "support/testing.hpp"

BOOST_AUTO_TEST_SUITE(shared_keys_test)

using namespace trivet::detail;

BOOST_AUTO_TEST_CASE(threads_that_add_at_once_get_one_place_for_each_key) {
  constexpr int threads = 6;
  constexpr int rounds = 5;
  std::vector<Texts> added(threads);
  std::set<std::string> distinct;
  testing::Random random(3);
  for (Texts& keys : added) {
    for (int i = 0; i < 4000; ++i) keys.push_back(*distinct.insert(random.text("ab", 16)).first);
  }
  SharedKeys shared;
  std::vector<Buffer<std::uint32_t>> places(threads);
  std::vector<std::jthread> running;
  running.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    running.emplace_back([&, i] {
      for (int round = 0; round < rounds; ++round) shared.add(added[i], places[i]);
    });
  }
  running.clear();

  std::vector<Texts> shards(SharedKeys::shard_count);
  std::size_t count = 0;
  for (std::size_t i = 0; i < shards.size(); ++i) count += (shards[i] = shared.take_keys(i)).size();
  BOOST_TEST(count == distinct.size());
  for (int i = 0; i < threads; ++i) {
    BOOST_REQUIRE_EQUAL(places[i].size(), rounds * added[i].size());
    for (std::size_t at = 0; const std::uint32_t place : places[i])
      BOOST_REQUIRE(shards[place % shards.size()][place / shards.size()] == added[i][at++ % added[i].size()]);
  }
}

BOOST_AUTO_TEST_SUITE_END()
