#include "base/memory.hpp"

#include <sys/mman.h>

#include "support/testing.hpp"
#include "trivet/base/buffer.hpp"

BOOST_AUTO_TEST_SUITE(memory_test)

using namespace trivet::detail;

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

BOOST_AUTO_TEST_CASE(gaps_between_buffers_go_back_when_they_would_break_the_budget) {
  constexpr std::size_t page = 1 << 16;
  for (const std::size_t mebibytes : {24, 2400}) {
    const auto memory = std::make_shared<Memory>();
    memory->set_budget(mebibytes << 20, [] { return false; });
    const Memory::Scope scope(memory.get());
    std::vector<Buffer<char>> buffers(64);
    for (Buffer<char>& buffer : buffers) buffer = Buffer<char>(8 * page, 'a');
    std::vector<char*> gaps;
    for (std::size_t i = 0; i < buffers.size(); i += 2) {
      char* const middle = buffers[i].data() + 4 * page;
      gaps.push_back(middle - reinterpret_cast<std::uintptr_t>(middle) % page);
      buffers[i] = {};
    }
    const Buffer<char> large(256 * page, 'b');
    const auto gone = std::ranges::count_if(gaps, [](char* gap) { return ::msync(gap, page, MS_ASYNC) != 0; });
    if (Memory::pools(page)) BOOST_TEST((gone > 16) == (mebibytes == 24));
    for (const Buffer<char>& buffer : buffers) BOOST_TEST(std::ranges::count(buffer, 'a') == std::ssize(buffer));
  }
}

BOOST_AUTO_TEST_SUITE_END()
