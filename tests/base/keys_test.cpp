#include <bit>
#include <map>
#include <numeric>
#include <set>

#include "base/key_table.hpp"
#include "base/sort_keys.hpp"
#include "support/testing.hpp"

using testing::Random;

BOOST_AUTO_TEST_SUITE(keys_test)

using namespace trivet::detail;

namespace {

/// Keys of all lengths around the inline limit, with long shared prefixes and NULs.
Texts random_keys(Random& random, int count) {
  const std::string prefix(random.below(3) * 9, 'p');
  Texts keys;
  for (int i = 0; i < count; ++i)
    keys.push_back(prefix + random.text(std::string_view("\0a\xff", 3), random.below(2) == 0 ? 5 : 20));
  return keys;
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_short_copy_has_every_byte_and_reads_no_other) {
  for (std::size_t size = 1; size <= longest_short_text; ++size) {
    std::vector<char> text(size);
    std::ranges::iota(text, 'a');
    std::array<char, longest_short_text> out{};
    const auto seen = std::bit_cast<std::array<char, longest_short_text>>(copy_short({text.data(), size}, out.data()));
    BOOST_CHECK(std::equal(text.begin(), text.end(), out.begin()));
    BOOST_CHECK(std::set(seen.begin(), seen.end()) == std::set(text.begin(), text.end()));
  }
}

BOOST_AUTO_TEST_CASE(sorting_is_stable_and_by_bytes) {
  Random random(2);
  for (const int count : {0, 1, 2, 40, 49, 1000, 30000, 30000, 30000, 280000}) {
    const Texts keys = random_keys(random, count);
    std::vector<std::uint32_t> expected(count);
    std::ranges::iota(expected, 0);
    std::ranges::stable_sort(expected, {}, [&](std::uint32_t i) { return keys[i]; });
    BOOST_CHECK(std::ranges::equal(sort_keys(keys), expected));
  }
}

BOOST_AUTO_TEST_CASE(ranks_break_ties_in_runs_of_every_length) {
  Random random(5);
  Texts keys;
  for (int i = 0; i < 150000; ++i)
    keys.push_back("site/" + std::to_string(i % 2 == 0 ? 7 : random.skewed(50000)) + "/page");
  const Texts ranks = random_keys(random, static_cast<int>(keys.size()));
  std::vector<std::uint32_t> expected(keys.size());
  std::ranges::iota(expected, 0);
  std::ranges::stable_sort(expected, {}, [&](std::uint32_t i) { return std::pair(keys[i], ranks[i]); });
  BOOST_CHECK(std::ranges::equal(sort_keys(keys, &ranks), expected));
}

BOOST_AUTO_TEST_CASE(many_numbers_sort_stably_whatever_repeats) {
  Random random(4);
  for (const std::uint64_t frequent : {std::uint64_t{0}, std::uint64_t{1} << 40, UINT64_MAX}) {
    std::vector<std::uint64_t> numbers(270000);
    for (std::uint64_t& number : numbers) number = random.below(2) == 0 ? frequent - random.below(3) : random.bits();
    std::vector<std::uint32_t> expected(numbers.size());
    std::ranges::iota(expected, 0);
    std::ranges::stable_sort(expected, {}, [&](std::uint32_t i) { return numbers[i]; });
    BOOST_CHECK(std::ranges::equal(sort_numbers(numbers), expected));
  }
}

BOOST_AUTO_TEST_CASE(the_table_numbers_keys_by_first_appearance) {
  Random random(3);
  KeyTable table;
  std::map<std::string, std::uint32_t, std::less<>> expected;
  for (int round = 0; round < 10; ++round) {
    const Texts keys = random_keys(random, 5000);
    const auto found = table.find(keys);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto known = expected.find(keys[i]);
      BOOST_REQUIRE(found[i] == (known == expected.end() ? KeyTable::absent : known->second));
    }
    const auto ids = table.add(keys);
    for (std::size_t i = 0; i < keys.size(); ++i)
      BOOST_REQUIRE(ids[i] == expected.emplace(keys[i], expected.size()).first->second);
  }
  BOOST_TEST(table.take_keys().size() == expected.size());
  BOOST_TEST(table.size() == 0U);
}

BOOST_AUTO_TEST_CASE(the_table_takes_a_key_too_long_for_its_slot_to_measure) {
  const std::string giant(std::size_t{17} << 20, 'x');
  Texts keys;
  for (const std::string& key : {giant, giant + "y", giant}) keys.push_back(key);
  BOOST_CHECK(std::ranges::equal(KeyTable().add(keys), std::vector<std::uint32_t>{0, 1, 0}));
}

BOOST_AUTO_TEST_SUITE_END()
