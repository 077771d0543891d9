#include "io/numbers.hpp"

#include <fmt/core.h>

#include <cmath>

#include "io/small_integers.hpp"
#include "support/testing.hpp"
#include "trivet/io/line_writer.hpp"

using testing::Random;

BOOST_AUTO_TEST_SUITE(numbers_test)

using namespace trivet::detail;

namespace {

template <class T>
std::string written(T value) {
  std::array<char, longest_number> text{};
  return {text.data(), write_number(text.data(), value)};
}

}  // namespace

BOOST_AUTO_TEST_CASE(numbers_have_their_documented_form) {
  const std::vector<std::pair<double, std::string>> cases = {
      {100000, "100000"}, {0.1, "0.1"},        {-0.0, "0"},           {0x1p53 - 1, "9007199254740991"},
      {1e16, "1e+16"},    {0.0001, "0.0001"},  {-1.5e-5, "-1.5e-05"}, {5e-324, "5e-324"},
      {HUGE_VAL, "inf"},  {-HUGE_VAL, "-inf"}, {-std::nan(""), "nan"}};
  for (const auto& [value, text] : cases) BOOST_TEST(written(value) == text);
  BOOST_TEST(written(0.1F) == "0.1");
  BOOST_TEST(written(std::numeric_limits<std::int64_t>::min()) == "-9223372036854775808");
  BOOST_TEST(written(std::numeric_limits<std::uint64_t>::max()) == "18446744073709551615");
}

BOOST_AUTO_TEST_CASE(every_double_is_written_as_fmt_writes_it_and_reads_back) {
  Random random(5);
  std::vector<double> values = {0, HUGE_VAL, -HUGE_VAL};
  while (values.size() < 100000) {
    const double typed = (random.below(1 << random.below(27)) - 3) /
                         std::pow(10.0, values.size() % 7 == 0 && random.below(40) == 0 ? 3 : 4);
    const std::array<double, 5> kinds = {
        std::bit_cast<double>(random.bits()), random.below(100000) * std::pow(10.0, random.below(40) - 22),
        static_cast<double>(random.bits() >> random.below(64)), -random.real() * 1000, typed};
    const double value = kinds[values.size() / 200 % 3 == 0 ? random.below(4) : values.size() / 200 % 3 * 2];
    if (!std::isnan(value)) values.insert(values.end(), random.below(3000) == 0 ? 200 : 1, value);
  }
  const Texts lines = number_lines(values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string expected = fmt::format("{}", values[i]);
    BOOST_REQUIRE_EQUAL(written(values[i]), expected);
    BOOST_REQUIRE_EQUAL(lines[i], expected + "\n");
    BOOST_REQUIRE(parse_double(expected, '.') == values[i]);
  }
}

BOOST_AUTO_TEST_CASE(a_value_is_all_number_and_within_range) {
  BOOST_CHECK(parse_double("+1.5", '.') == 1.5);
  BOOST_CHECK(parse_double("1,5", ',') == 1.5);
  BOOST_CHECK(parse_double("0e9", '.') == 0);
  for (const char* text : {"", "nan", "1.5D+02", "1,5", "1e400", "1e-400", "+-1", "0x10"})
    BOOST_CHECK(!parse_double(text, '.'));
  BOOST_CHECK(parse_integer("9007199254740993", '.') == 9007199254740993);
  BOOST_CHECK(parse_integer("7.0", '.') == 7);
  for (const char* text : {"1.5", "9223372036854775808", "inf"}) BOOST_CHECK(!parse_integer(text, '.'));
}

BOOST_AUTO_TEST_CASE(small_integers_are_those_in_plain_spelling) {
  Random random(6);
  Texts texts;
  for (int i = 0; i < 50001; ++i) texts.push_back(random.text(i % 2 == 0 ? "0123456789" : "0000119999/:-\xb0", 10));
  std::vector<std::string_view> views(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) views[i] = texts[i];
  std::vector<std::uint32_t> found(views.size());
  parse_small_integers(views, found.data());
  for (std::size_t i = 0; i < views.size(); ++i) {
    const auto expected = views[i].size() <= 8 ? plain_integer<std::uint32_t>(views[i]) : std::nullopt;
    BOOST_REQUIRE_EQUAL(found[i], expected.value_or(not_small_integer));
  }
}

BOOST_AUTO_TEST_SUITE_END()
