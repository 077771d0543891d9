#include "base/memory.hpp"

#include "support/testing.hpp"
#include "trivet/base/buffer.hpp"

using namespace trivet::detail;

BOOST_AUTO_TEST_SUITE(memory_test)

BOOST_AUTO_TEST_CASE(buffers_never_overlap_and_are_all_accounted_for) {
  testing::Random random(4);
  const auto memory = std::make_shared<Memory>();
  const Memory::Scope scope(memory.get());
  std::vector<Buffer<int>> buffers(20);
  for (int round = 0; round < 400; ++round) {
    const int i = random.below(buffers.size());
    BOOST_REQUIRE(std::ranges::count(buffers[i], i) == std::ssize(buffers[i]));
    buffers[i] = Buffer<int>(random.below(std::size_t{1} << random.below(23)), i);
    if (round % 50 == 0) memory->trim(0);
    std::size_t live = 0;
    for (const Buffer<int>& buffer : buffers) live += buffer.size() * sizeof(int);
    BOOST_REQUIRE(memory->used() >= live);
    BOOST_REQUIRE(memory->used() <= live + buffers.size() * slack_bytes);
  }
  buffers.clear();
  BOOST_TEST(memory->used() == 0U);
  BOOST_TEST(memory->peak() > 0U);
}

BOOST_AUTO_TEST_SUITE_END()
