#include "trivet/base/codec.hpp"

#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "support/testing.hpp"

using namespace trivet;
using testing::Random;

BOOST_AUTO_TEST_SUITE(codec_test)

namespace {

enum class Colour : std::int8_t { red = -1, blue = 3 };

struct Inner {
  std::string name;
  std::int16_t number;
  friend bool operator==(const Inner&, const Inner&) = default;
};

struct Outer {
  Inner inner;
  std::optional<std::string> maybe;
  std::vector<std::pair<double, Key>> list;
  std::map<std::string, int> table;
  std::array<std::uint8_t, 2> bytes;
  Colour colour;
  bool flag;
  std::complex<float> complex;
  friend bool operator==(const Outer&, const Outer&) = default;
};

template <class Make>
void check_order_and_round_trip(const Make& make) {
  using T = decltype(make());
  for (int i = 0; i < 3000; ++i) {
    const T a = make();
    const T b = make();
    BOOST_REQUIRE((detail::encoded(a) < detail::encoded(b)) == (a < b));
    BOOST_REQUIRE(Decoder(detail::encoded(a)).template get<T>() == a);
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(encodings_sort_as_their_values_do) {
  Random random(1);
  const auto text = [&] { return random.text(std::string_view("\0\1a\xff", 4), 4); };
  check_order_and_round_trip([&] { return static_cast<std::int64_t>(random.bits()) >> random.below(64); });
  check_order_and_round_trip([&] { return static_cast<std::uint16_t>(random.bits()); });
  check_order_and_round_trip([&] { return std::ldexp(random.real() - 0.5, random.below(2000) - 1000); });
  check_order_and_round_trip([&] { return Key(random.text("-019a", 3)); });
  check_order_and_round_trip([&] { return std::tuple(text(), random.below(3) - 1, text()); });
  check_order_and_round_trip([&] { return std::vector<std::string>(random.below(3), text()); });
}

BOOST_AUTO_TEST_CASE(a_plain_struct_needs_no_code) {
  const Outer value{{"a", -2}, "b", {{0.5, "007"}, {-1, 7}}, {{"x", 1}, {"y", 2}}, {1, 2}, Colour::red, true, {1, -2}};
  BOOST_CHECK(Decoder(detail::encoded(value)).get<Outer>() == value);
}

BOOST_AUTO_TEST_CASE(nested_optionals_keep_each_level) {
  using Nested = std::optional<std::optional<int>>;
  for (const Nested& value : {Nested(), Nested(std::in_place), Nested(3)}) {
    const auto back = Decoder(detail::encoded(value)).get<Nested>();
    BOOST_CHECK(back.has_value() == value.has_value() && back == value);
  }
}

BOOST_AUTO_TEST_CASE(every_nan_is_one_key_behind_all_numbers) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  BOOST_CHECK(detail::encoded(-nan, true) == detail::encoded(nan, true));
  BOOST_CHECK(detail::encoded(-nan, true) > detail::encoded(HUGE_VAL, true));
}

BOOST_AUTO_TEST_CASE(the_nodes_of_a_set_count_toward_its_memory) {
  BOOST_TEST(detail::owned_bytes(std::set{1, 2, 3}) >= 3 * (3 * sizeof(void*)));
}

BOOST_AUTO_TEST_CASE(a_buffer_aligns_its_elements) {
  struct alignas(64) Wide {
    int number;
  };
  detail::Buffer<Wide> all;
  for (int i = 0; i < 100; ++i) {
    all.push_back({i});
    BOOST_REQUIRE(reinterpret_cast<std::uintptr_t>(all.data()) % 64 == 0 && all[i / 2].number == i / 2);
  }
}

BOOST_AUTO_TEST_CASE(short_data_is_an_error) {
  BOOST_CHECK_THROW(Decoder("abc").get<std::int64_t>(), Error);
  BOOST_CHECK_THROW(Decoder("no terminator").get<std::string>(), Error);
}

BOOST_AUTO_TEST_CASE(a_key_is_a_number_only_in_its_plain_spelling) {
  for (const char* text : {"0", "7", "-7", "9223372036854775807", "-9223372036854775808"}) {
    BOOST_TEST(Key(text).is_number());
    BOOST_TEST(Key(text).text() == text);
  }
  for (const char* text : {"007", "7.0", "+7", "-0", "-", "", " 7", "NA", "9223372036854775808"}) {
    BOOST_TEST(!Key(text).is_number());
    BOOST_TEST(Key(text).text() == text);
  }
  BOOST_TEST(Key("9") < Key("10"));
  BOOST_TEST(Key("10") < Key("007"));
}

BOOST_AUTO_TEST_SUITE_END()
