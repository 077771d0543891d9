// An engine that lives on after something went wrong.

#include <unistd.h>

#include <numeric>
#include <thread>

#include "support/pipes.hpp"

using namespace trivet;
using testing::contains;

BOOST_AUTO_TEST_SUITE(recovery_test)

namespace {

Pipe<std::string> long_texts(int count) {
  std::vector<int> numbers(count);
  std::ranges::iota(numbers, 0);
  return from_values(std::move(numbers)).map([](int number) { return std::to_string(number) + std::string(999, '.'); });
}

std::ptrdiff_t open_files() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

bool spills_everything() { return std::getenv("TRIVET_TEST_SPILL") != nullptr; }  // NOLINT(concurrency-mt-unsafe)

}  // namespace

BOOST_AUTO_TEST_CASE(a_failed_spill_is_no_bad_record) {
  if (spills_everything()) return;  // then nothing could be stored without the folder
  Engine engine({.threads = 1, .memory = 16 << 20, .temp_dir = "/no/such/folder"});
  const auto stored = engine.run(long_texts(5000).materialize());
  const auto trapped = from_values(std::vector{1}).try_map([](int) { return std::string(8 << 20, 'x'); });
  BOOST_TEST(contains(testing::error_of([&] { engine.run(trapped.failed.size().get()); }), "/no/such/folder"));
  BOOST_CHECK(engine.run(stored.size().get()) == 5000);
}

BOOST_AUTO_TEST_CASE(blocks_that_two_results_share_can_spill) {
  Engine engine({.threads = 1, .memory = 16 << 20});
  const auto first = engine.run(long_texts(5000).materialize());
  const auto second = engine.run(first.concat(long_texts(1)).materialize());
  engine.run(from_values(std::vector{1}).map([](int) { return std::string(9 << 20, 'x'); }).size().get());
  BOOST_TEST(engine.stats().bytes_spilled > 2U << 20);
  BOOST_CHECK(engine.run(second.size().get()) == 5001);
}

BOOST_AUTO_TEST_CASE(a_stream_is_not_read_again_from_its_middle) {
  std::array<int, 2> ends{};
  BOOST_REQUIRE(::pipe(ends.data()) == 0);
  std::atomic<bool> stop = false;
  std::jthread writer([&] {
    const std::string lines(1 << 19, '\n');
    for (int i = 0; i < 2; stop = true, ++i) std::ignore = ::write(ends[1], lines.data(), lines.size());
    ::close(ends[1]);
  });
  Engine engine({.interrupt = &stop});
  const auto lines = read_lines("/dev/fd/" + std::to_string(ends[0]));
  BOOST_CHECK_THROW(engine.run(lines.size().get()), Interrupted);
  writer.join();
  stop = false;
  BOOST_TEST(contains(testing::error_of([&] { engine.run(lines.size().get()); }), "cannot be read again"));
  ::close(ends[0]);
}

BOOST_AUTO_TEST_CASE(failed_conversions_leave_no_file_open) {
  const testing::Scratch scratch;
  const auto lines = read_lines(scratch.file("in.txt", "caf\xe9\n"), "ascii");
  Engine engine;
  const std::ptrdiff_t before = open_files();
  for (int i = 0; i < 20; ++i) BOOST_CHECK_THROW(engine.run(lines.collect()), Error);
  BOOST_TEST(open_files() == before);
}

BOOST_AUTO_TEST_CASE(a_file_of_many_splits_has_one_line_of_progress) {
  const testing::Scratch scratch;
  const std::string path = scratch.file("in.txt", std::string(5 << 20, '\n'));
  std::vector<Progress> ends;
  Engine engine({.threads = 1, .progress = [&](const Progress& now) { now.finished ? ends.push_back(now) : void(); }});
  engine.run(read_lines(path).size().get());
  BOOST_REQUIRE(ends.size() == 1);
  BOOST_CHECK(ends[0].done == 5 << 20 && ends[0].total == 5 << 20);
}

BOOST_AUTO_TEST_CASE(a_refused_line_leaves_nothing_in_a_collector) {
  std::string written;
  const auto take = [&](detail::Buffer<char>& text) { written.append(text.begin(), text.end()); };
  Collector out(take, false);
  BOOST_CHECK_THROW(out("key", "a\tb"), Error);
  out("next", 1);
  out.flush();
  BOOST_TEST(written == "next\t1\n");
}

BOOST_AUTO_TEST_SUITE_END()
