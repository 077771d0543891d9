#include <cmath>
#include <map>

#include "support/pipes.hpp"

using namespace trivet;
using namespace testing;

BOOST_AUTO_TEST_SUITE(sketches_test)

BOOST_AUTO_TEST_CASE(each_sketch_keeps_its_bound) {
  Random random(30);
  std::vector<int> values(60000);
  std::map<int, std::int64_t> counts;
  for (int& value : values) ++counts[value = random.below(3) == 0 ? random.skewed(30) : random.below(90000) - 20000];
  const auto size = static_cast<double>(values.size());
  double mean = 0;
  for (const int value : values) mean += value / size;
  const auto central = [&](int power) {
    double sum = 0;
    for (const int value : values) sum += std::pow(value - mean, power) / size;
    return sum;
  };
  const auto all = from_values(values).aggregate(agg::zip(agg::moments(), agg::approximate_distinct(), agg::quantiles(),
                                                          agg::heavy_hitters(0.01), agg::count_min()));
  const std::vector<int> sorted = in_order(values);

  on_every_engine([&](Engine& engine) {
    const auto [moments, distinct, quantiles, heavy, frequencies] = engine.run(all);
    BOOST_CHECK_CLOSE(moments.mean, mean, 1e-8);
    BOOST_CHECK_CLOSE(moments.variance(), central(2), 1e-8);
    BOOST_CHECK_CLOSE(moments.skewness(), central(3) / std::pow(central(2), 1.5), 1e-8);
    BOOST_CHECK_CLOSE(moments.kurtosis(), central(4) / std::pow(central(2), 2) - 3, 1e-8);
    BOOST_CHECK_CLOSE(static_cast<double>(distinct), static_cast<double>(counts.size()), 2.5);
    for (const double share : {0.0, 0.01, 0.16, 0.3, 0.5, 0.99, 1.0}) {
      const double exact = sorted[static_cast<std::size_t>(share * (size - 1))];
      BOOST_TEST(std::abs(quantiles.at(share) - exact) <= 0.010001 * std::abs(exact));
    }
    const std::map<int, std::int64_t> found(heavy.begin(), heavy.end());
    std::size_t too_high = 0;
    for (const auto& [value, count] : counts) {
      if (count >= 600) BOOST_TEST(found.contains(value));
      if (found.contains(value))
        BOOST_TEST((count >= 540 && found.at(value) <= count && found.at(value) >= count - 60));
      BOOST_REQUIRE(frequencies.estimate(std::int64_t{value}) >= count);
      too_high += frequencies.estimate(value) > count + 80 ? 1 : 0;
    }
    BOOST_TEST(too_high < counts.size() / 50);
  });
}

BOOST_AUTO_TEST_CASE(a_hyper_log_log_is_exact_while_small_and_unbiased_after) {
  HyperLogLog even;
  HyperLogLog odd;
  for (int count = 1; count <= 300000; ++count) {
    (count % 2 == 0 ? even : odd).add(count);
    if (count == 2000) BOOST_TEST((even + odd + even).estimate() == count);
    if (count == 3000 || count % 20000 == 0)
      BOOST_CHECK_CLOSE(static_cast<double>((even + odd).estimate()), static_cast<double>(count), 3.0);
  }
}

BOOST_AUTO_TEST_CASE(quantiles_take_zeros_and_infinities) {
  Quantiles sketch;
  for (const double value : {-HUGE_VAL, -HUGE_VAL, 0.0, HUGE_VAL, HUGE_VAL}) sketch.add(value);
  BOOST_TEST(sketch.at(0.25) == -HUGE_VAL);
  BOOST_TEST(sketch.at(0.5) == 0);
  BOOST_TEST(sketch.at(0.75) == HUGE_VAL);
  BOOST_CHECK_THROW(sketch.add(std::nan("")), Error);
}

BOOST_AUTO_TEST_CASE(no_result_depends_on_where_a_nan_stands) {
  for (std::ptrdiff_t place = 0; place < 4; ++place) {
    std::vector<double> values = {2, 1, 3};
    values.insert(values.begin() + place, NAN);
    const auto pipe = from_values(values);
    const auto [count, least, greatest] =
        Engine().run(pipe.aggregate(agg::zip(agg::distinct_count(), agg::min(), agg::max())));
    BOOST_TEST((count == 4 && least == 1 && std::isnan(greatest)));
    const auto pairs = pipe.map([](double value) { return std::pair(0, value); });
    BOOST_TEST(Engine().run(pairs.aggregate(agg::distinct_count())) == 4);
    BOOST_CHECK_THROW(Engine().run(pipe.aggregate(agg::to_set())), Error);
  }
}

BOOST_AUTO_TEST_SUITE_END()
