#include <map>
#include <numeric>
#include <unordered_set>

#include "support/pipes.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(pipe_test)

namespace {

struct Visit {
  std::string page;
  std::optional<int> seconds;
};

}  // namespace

BOOST_AUTO_TEST_CASE(maps_keep_the_order) {
  std::vector<int> numbers(5000);
  std::ranges::iota(numbers, 0);
  std::vector<std::string> expected;
  for (int i = 0; i < 5000; i += 3) expected.insert(expected.end(), i % 4, std::to_string(i));
  const auto pipe = from_values(numbers)
                        .filter([](int i) { return i % 3 == 0; })
                        .flat_map([](int i) { return std::vector<int>(i % 4, i); })
                        .map([](int i) { return std::to_string(i); });
  on_every_engine([&](Engine& engine) {
    BOOST_CHECK(engine.run(pipe.collect()) == expected);
    BOOST_CHECK(engine.run(pipe.take(1500).collect()) == std::vector(expected.begin(), expected.begin() + 1500));
    BOOST_CHECK(engine.run(pipe.take(0).collect()).empty());
  });
}

BOOST_AUTO_TEST_CASE(a_view_that_a_function_returns_is_copied_at_once) {
  const std::string line = "a text that is too long for a small string";
  const auto lines = from_values<std::string>({line});
  const auto tail = [](const std::string& copy) { return std::string_view(copy).substr(2); };
  const auto halves = [](const std::string& copy) {
    return std::array{std::string_view(copy).substr(0, 1), std::string_view(copy).substr(2)};
  };
  Engine engine;
  BOOST_TEST(engine.run(lines.map(tail).collect()).at(0) == line.substr(2));
  BOOST_TEST(engine.run(lines.flat_map(halves).collect()).at(1) == line.substr(2));
  BOOST_TEST(engine.run(lines.group_by(tail).size().collect()).at(0).first == line.substr(2));
}

BOOST_AUTO_TEST_CASE(a_function_may_return_a_part_of_a_converted_record) {
  using Record = std::pair<int, Visit>;
  const std::string page(100, 'p');
  const auto records = from_values<Record>({{1, {page, 2}}});
  const auto page_of = [](const Record& record) -> const std::string& { return record.second.page; };
  const auto pair_up = [](std::string_view text, Emit<std::pair<std::string, int>>& emit) { emit({text, 1}); };
  Engine engine;
  BOOST_TEST(engine.run(records.map(page_of).flat_map(pair_up).collect()).at(0).first == page);
  BOOST_TEST(engine.run(records.group_by(page_of).size().sort_by([](auto& pair) { return -pair.second; }).collect())
                 .at(0)
                 .first == page);
}

BOOST_AUTO_TEST_CASE(equal_keys_are_one_group) {
  using Bag = std::unordered_set<int>;
  const auto keys = from_values<std::pair<double, Bag>>({{0.0, Bag{1, 2, 3}}, {-0.0, Bag{3, 2, 1}}});
  BOOST_TEST(Engine().run(keys.group_by(std::identity{}).size().collect()).size() == 1U);
}

BOOST_AUTO_TEST_CASE(groups_fold_in_the_order_of_the_pipe) {
  Random random(10);
  for (const int count : {0, 1, 20000}) {
    const Pairs pairs = random_pairs(random, count, 6000);
    std::map<std::string, std::int64_t> sizes;
    std::map<std::string, int> sums;
    std::map<std::string, std::string> histories;
    for (const auto& [key, value] : pairs) {
      ++sizes[key];
      sums[key] += value;
      histories[key] += std::to_string(value) + " ";
    }
    const auto pipe = from_values(pairs);
    const auto spelled =
        pipe.map([](const auto& pair) { return std::pair(pair.first, std::to_string(pair.second) + " "); });
    const auto equals = [](const auto& found, const auto& map) {
      return found == decltype(found){map.begin(), map.end()};
    };
    on_every_engine([&](Engine& engine) {
      BOOST_CHECK(equals(engine.run(pipe.group().size().sorted().collect()), sizes));
      BOOST_CHECK(equals(engine.run(pipe.group().sum().sorted().collect()), sums));
      BOOST_CHECK(equals(engine.run(spelled.group().reduce(std::plus<>()).sorted().collect()), histories));
    });
  }
}

BOOST_AUTO_TEST_CASE(a_sum_that_overflows_is_an_error) {
  const auto pipe = from_values<std::pair<int, int>>({{1, 2000000000}, {1, 2000000000}});
  BOOST_CHECK_THROW(Engine().run(pipe.group().sum().collect()), Error);
}

BOOST_AUTO_TEST_CASE(shortcuts_are_what_they_stand_for) {
  const auto pairs = from_values(Pairs{{"a", 2}, {"b", 0}, {"a", 1}});
  const auto numbers = pairs.values();
  const auto half = [](int n) { return n % 2 == 0 ? std::optional(n / 2) : std::nullopt; };
  BOOST_CHECK(gives(numbers.filter_map(half), {1, 0}));
  BOOST_CHECK(gives(numbers.map(half).flatten(), {1, 0}));
  BOOST_CHECK(gives(numbers.partition([](int n) { return n > 0; }).second, {0}));
  BOOST_CHECK(gives(pairs.flat_map_values([](int n) { return std::vector(n, n); }), {{"a", 2}, {"a", 2}, {"a", 1}}));
  BOOST_CHECK(gives(pairs.keys().distinct(), {"a", "b"}));
  BOOST_CHECK(gives(pairs.distinct_by([](const auto& pair) { return pair.first; }), {{"a", 2}, {"b", 0}}));
  BOOST_CHECK(gives(pairs.concat(pairs).group().distinct_count(), {{"a", 2}, {"b", 1}}));
  const std::string many(20000, 'a');
  const auto texts = from_values<std::pair<std::string, std::string>>(
      {{"", "aa"}, {"a", "a"}, {"aa", ""}, {many, ""}, {many, "b"}, {many, "b"}, {many.substr(0, 128), many}});
  BOOST_CHECK(
      gives(texts.group().distinct_count(), {{"", 1}, {"a", 1}, {"aa", 1}, {many.substr(0, 128), 1}, {many, 2}}));
  BOOST_CHECK(gives(pairs.keys().take(1).either(numbers.take(1)), {"a", 2}));
  BOOST_CHECK(gives(from_values<std::string>({"b", "c"}).lookup(pairs.group()), {{"b", 0}, {"c", {}}}));
  BOOST_CHECK(gives(numbers.shard(3).cross(numbers.take(2)), {{0, 0}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 2}}));
}

BOOST_AUTO_TEST_CASE(a_single_value_reaches_every_record) {
  const auto numbers = from_values<int>({1, 3});
  const Single<int> total = numbers.sum();
  const Single<int> none = Pipe<int>().aggregate(agg::max());
  BOOST_CHECK(gives(numbers.map_with(total, std::multiplies<>()), {4, 12}));
  BOOST_CHECK(gives(numbers.flat_map_with(Single(7), [](int n, int value) { return std::vector(n / 2, value); }), {7}));
  BOOST_CHECK(gives(numbers.left_cross(none), {{1, {}}, {3, {}}}));
  Engine engine;
  BOOST_TEST(engine.run(total.combine(Pipe<int>().size(), std::plus<>())) == 4);
  BOOST_TEST(!engine.run(total.filter([](int n) { return n > 4; }).get()));
  BOOST_TEST(contains(error_of([&] { engine.run(numbers.filter_with(none, std::less<>()).collect()); }), "or_else"));
  BOOST_CHECK_THROW(engine.run(none), Error);
}

BOOST_AUTO_TEST_CASE(a_sample_follows_its_seed) {
  std::vector<int> numbers(20000);
  std::ranges::iota(numbers, 0);
  const auto draw = [&](std::size_t threads, int seed) {
    return Engine({.threads = threads}).run(from_values(numbers).sample(0.1, seed).collect());
  };
  BOOST_CHECK(draw(1, 5) == draw(4, 5));
  BOOST_CHECK(draw(1, 5) != draw(1, 6));
  BOOST_CHECK_CLOSE(static_cast<double>(draw(2, 5).size()), 2000.0, 8.0);
}

BOOST_AUTO_TEST_CASE(sorting_is_stable_also_past_memory) {
  Random random(12);
  Pairs pairs = random_pairs(random, 30000, 500);
  const auto sorted = from_values(pairs).sort_by([](const auto& pair) { return pair.first; });
  std::ranges::stable_sort(pairs, {}, &std::pair<std::string, int>::first);
  on_every_engine([&](Engine& engine) { BOOST_CHECK(engine.run(sorted.collect()) == pairs); });
}

BOOST_AUTO_TEST_CASE(structs_are_records_and_keys) {
  const testing::Scratch scratch;
  const auto visits = from_values<Visit>({{"b", 2}, {"a\tb", {}}, {"b", 2}, {"b", -1}});
  on_every_engine([&](Engine& engine) {
    engine.run(visits.group_by(std::identity{}).size().sorted().write(scratch.path("out.tsv")));
    BOOST_TEST(testing::content_of(scratch.path("out.tsv")) == "\"a\tb\"\t\t1\nb\t-1\t1\nb\t2\t2\n");
  });
}

BOOST_AUTO_TEST_CASE(lines_are_copied_as_they_are_through_gzip) {
  const testing::Scratch scratch;
  const std::string text = Random(13).text("ab \t\"#\n", 3000000) + "last\n";
  on_every_engine([&](Engine& engine) {
    engine.run(read_lines(scratch.file("in.txt", text)).write_lines(scratch.path("packed.gz")));
    engine.run(read_lines(scratch.path("packed.gz")).write_lines(scratch.path("out.txt")));
    BOOST_TEST(testing::content_of(scratch.path("packed.gz")).starts_with("\x1f\x8b"));
    BOOST_CHECK(testing::content_of(scratch.path("out.txt")) == text);
  });
}

BOOST_AUTO_TEST_CASE(words_lose_their_case_and_punctuation) {
  std::string words;
  for_each_word("  Don't STOP—“Élan”\u00a0Ωμέγα\t-- 3.14 \xff!",
                [&](std::string_view word) { (words += word) += '|'; });
  BOOST_TEST(words == "dont|stopélan|ωμέγα|314|\xff|");
}

BOOST_AUTO_TEST_CASE(ascii_words_are_what_a_plain_loop_finds) {
  Random random(14);
  for (int round = 0; round < 3000; ++round) {
    const std::string text =
        random.text(round % 2 == 0 ? "aAzZ09 " : "aaaaaaaaaaaaAZ09  \t\r.@[`{/:\x10\x7f", round % 7 == 0 ? 700 : 100);
    std::string kept;
    for (const char c : text) {
      if (std::isalnum(c) != 0 || std::isspace(c) != 0) kept += static_cast<char>(std::tolower(c));
    }
    std::istringstream plain(kept);
    std::vector<std::string> words;
    for_each_word(text, [&](std::string_view word) { words.emplace_back(word); });
    BOOST_REQUIRE(words == std::vector<std::string>(std::istream_iterator<std::string>(plain), {}));
  }
}

BOOST_AUTO_TEST_CASE(integers_of_every_length_are_written_and_read) {
  const Scratch scratch;
  Random random(15);
  std::vector<std::int64_t> numbers = {INT64_MIN, INT64_MAX};
  for (std::int64_t power = 1; power < INT64_MAX / 10; power *= 10)
    numbers.insert(numbers.end(), {power - 1, power, -power});
  for (int i = 0; i < 3000; ++i) numbers.push_back(static_cast<std::int64_t>(random.bits()) >> random.below(64));
  std::string text;
  for (const std::int64_t number : numbers) text += std::to_string(number) + "\n";
  Engine().run(from_values(numbers).write(scratch.path("out.tsv")));
  BOOST_TEST(content_of(scratch.path("out.tsv")) == text);
  BOOST_CHECK(Engine().run(read_records<std::int64_t>(scratch.path("out.tsv")).collect()) == numbers);
  for (const char* bad : {"-", "1-", "12a", "-1", "1:", "18446744073709551616"})
    BOOST_TEST(!parse_record<std::uint64_t>(bad), bad);
}

BOOST_AUTO_TEST_SUITE_END()
