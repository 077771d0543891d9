#include <sys/stat.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "support/testing.hpp"
#include "trivet/pipes.hpp"

using namespace trivet;
using testing::contains;

BOOST_AUTO_TEST_SUITE(engine_test)

namespace {

Pipe<int> numbers_below(int count) {
  std::vector<int> numbers(count);
  std::ranges::iota(numbers, 0);
  return from_values(std::move(numbers));
}

auto last_digit(int number) { return number % 10; }

struct Refusal {
  int number;
};

/// A pipe of 100 numbers that counts how often it computes one.
struct Counted {
  std::shared_ptr<std::atomic<int>> calls = std::make_shared<std::atomic<int>>(0);
  Pipe<int> pipe = numbers_below(100).map([counter = calls](int number) { return ++*counter, number; });
};

}  // namespace

BOOST_AUTO_TEST_CASE(the_first_exception_reaches_the_caller_and_nothing_is_lost) {
  const testing::Scratch scratch;
  const std::string output = scratch.file("out.tsv", "old\n");
  const auto failing =
      numbers_below(50000).map([](int number) { return number % 7000 == 6999 ? throw Refusal{number} : number; });
  for (const std::size_t partitions : {1, 16}) {
    Engine engine({.threads = 7, .partitions = partitions});
    const auto is_first = [](const Refusal& refusal) { return refusal.number == 6999; };
    BOOST_CHECK_EXCEPTION(engine.run(failing.write(output)), Refusal, is_first);
    BOOST_CHECK_EXCEPTION(engine.run(failing.group_by(last_digit).size().persist().collect()), Refusal, is_first);
    BOOST_TEST(testing::content_of(output) == "old\n");
    BOOST_TEST(scratch.files() == 1);
    BOOST_TEST(engine.run(numbers_below(1000).group_by(last_digit).size().collect()).size() == 10U);
  }
}

BOOST_AUTO_TEST_CASE(an_output_keeps_its_permissions_and_its_links) {
  const testing::Scratch scratch;
  const std::string target = scratch.file("target.tsv", "old\n");
  ::chmod(target.c_str(), 0640);
  std::filesystem::create_symlink("target.tsv", scratch.path("link.tsv"));
  Engine().run(numbers_below(2).write(scratch.path("link.tsv")));
  BOOST_TEST(testing::content_of(target) == "0\n1\n");
  BOOST_TEST(static_cast<int>(std::filesystem::status(target).permissions()) == 0640);
}

BOOST_AUTO_TEST_CASE(a_shared_branch_is_computed_once_in_a_run) {
  const Counted counted;
  Engine().run(counted.pipe.group_by(last_digit).join(counted.pipe.group_by(std::identity{})).collect());
  BOOST_TEST(*counted.calls == 100);
}

BOOST_AUTO_TEST_CASE(stored_results_are_never_recomputed_and_outlive_their_engine) {
  const Counted counted;
  const auto persisted = counted.pipe.persist();
  BOOST_TEST(*counted.calls == 0);
  const auto materialized = Engine({.spill_everything = true}).run(persisted.materialize());
  Engine other;
  BOOST_CHECK(other.run(materialized.collect()) == other.run(persisted.collect()));
  BOOST_TEST(other.run(materialized.collect()).size() == 100U);
  BOOST_TEST(*counted.calls == 100);
}

BOOST_AUTO_TEST_CASE(a_shuffle_past_the_budget_spills_to_a_file_that_nobody_sees) {
  const testing::Scratch scratch;
  constexpr std::size_t budget = 16 << 20;
  Engine engine({.threads = 2, .memory = budget, .temp_dir = scratch.path()});
  const auto padded = [](int number) { return std::to_string(number) + std::string(100, '.'); };
  const auto counts = engine.run(numbers_below(400000).group_by(padded).size().materialize());
  BOOST_TEST(engine.stats().bytes_spilled > 2 * budget);
  BOOST_TEST(engine.stats().peak_bytes < budget);
  BOOST_TEST(scratch.files() == 0);
  BOOST_TEST(engine.run(counts.collect()).size() == 400000U);
}

BOOST_AUTO_TEST_CASE(a_missing_folder_for_spills_is_named) {
  Engine engine({.temp_dir = "/no/such/folder", .spill_everything = true});
  BOOST_TEST(contains(testing::error_of([&] { engine.run(numbers_below(3).collect()); }), "/no/such/folder"));
}

BOOST_AUTO_TEST_CASE(explain_shows_the_stages_and_runs_nothing) {
  const testing::Scratch scratch;
  const Counted counted;
  const auto sizes = counted.pipe.group_by(last_digit).size().persist();
  const int line = __LINE__ - 1;
  Engine engine;
  const std::string text = engine.explain(sizes.sorted().write(scratch.path("out.tsv")));
  BOOST_TEST(
      contains(text, "stage 1 (1 task): shuffle by key\n  cut into buckets  (engine_test.cpp:" + std::to_string(line)));
  BOOST_TEST(contains(text, "waits for a measured size"));
  BOOST_TEST(*counted.calls == 0);
  BOOST_TEST(scratch.files() == 0);
  BOOST_TEST(engine.run(sizes.collect()).size() == 10U);
}

BOOST_AUTO_TEST_CASE(the_number_of_tasks_follows_the_measured_size) {
  const auto tasks_for = [](int keys) {
    Engine engine({.memory = 1 << 24, .partitions = 1});
    engine.run(numbers_below(200000).group_by([keys](int number) { return number % keys; }).size().materialize());
    return engine.stats().tasks;
  };
  BOOST_TEST(tasks_for(10) == 2U);
  BOOST_TEST(tasks_for(200000) > 8U);
}

BOOST_AUTO_TEST_CASE(sums_have_the_same_bits_on_any_number_of_threads) {
  const auto sums = numbers_below(600000)
                        .map([](int number) { return std::pair(number % 100, 1.0 / (number + 1)); })
                        .group()
                        .sum()
                        .collect();
  const auto expected = Engine({.threads = 1}).run(sums);
  for (const std::size_t threads : {2, 7}) BOOST_CHECK(Engine({.threads = threads}).run(sums) == expected);
}

BOOST_AUTO_TEST_CASE(several_threads_can_run_on_one_engine) {
  Engine engine({.threads = 3, .partitions = 4});
  const auto shared = numbers_below(20000).group_by(last_digit).size().persist();
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> callers(6);
    for (std::jthread& caller : callers)
      caller = std::jthread([&] { right += engine.run(shared.sorted().collect()).at(9).second == 2000 ? 1 : 0; });
  }
  BOOST_TEST(right == 6);
}

BOOST_AUTO_TEST_CASE(a_chain_runs_up_to_its_limit_and_is_refused_past_it) {
  auto pipe = numbers_below(1);
  const auto next = [](int number) { return number + 1; };
  for (int i = 0; i < 1000; ++i) pipe = pipe.map(next);
  BOOST_TEST(Engine().run(pipe.collect()).at(0) == 1000);
  BOOST_TEST(contains(testing::error_of([&] { pipe = pipe.map(next); }), "materialize()"));
}

BOOST_AUTO_TEST_SUITE_END()
