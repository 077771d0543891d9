#pragma once

#include <map>

#include "trivet/pipe/aggregators.hpp"

// Summaries of bounded size. Each merges with `+=`, so it also serves as a value in a sum or a matrix.

namespace trivet {

namespace detail {

/// Calls `use` with the bytes by which `value` is told from others.
template <class V, class Use>
auto with_key_bytes(const V& value, const Use& use) {
  if constexpr (std::convertible_to<const V&, std::string_view>) {
    return use(std::string_view(value));
  } else if constexpr (Number<V>) {  // of one width, so that 7 finds what 7L added
    using Wide = std::conditional_t<std::floating_point<V>, double, std::int64_t>;
    const auto bits = big_endian(key_bits(static_cast<Wide>(value)));
    return use(std::string_view(reinterpret_cast<const char*>(&bits), sizeof bits));
  } else {
    return use(encoded(Owned<V>(value), true));
  }
}

}  // namespace detail

/// The count, the mean, and the sums of the second to fourth powers of the distances from it.
struct Moments {
  std::int64_t count = 0;
  double mean = 0;
  double m2 = 0;
  double m3 = 0;
  double m4 = 0;

  void add(double value) { *this += {1, value}; }
  Moments& operator+=(const Moments& other);

  // Those of the population, so 0 for one value.
  [[nodiscard]] double variance() const;
  [[nodiscard]] double deviation() const;
  // These two are NaN where all values are equal. The kurtosis of a normal distribution is 0.
  [[nodiscard]] double skewness() const;
  [[nodiscard]] double kurtosis() const;
};

/// Counts distinct values in `2^bits` bytes, with a standard error of `1.04 / sqrt(2^bits)`: 0.8% by default. It is
/// smaller, and exact, up to `2^bits / 8` values.
struct HyperLogLog {
  int bits = 14;                           ///< from 4 to 20
  std::vector<std::uint64_t> hashes = {};  ///< in order, until there are registers
  std::string registers = {};

  template <class V>
  void add(const V& value) {
    detail::with_key_bytes(value, [this](std::string_view bytes) { add_bytes(bytes); });
  }
  void add_bytes(std::string_view bytes);
  HyperLogLog& operator+=(const HyperLogLog& other);
  [[nodiscard]] std::int64_t estimate() const;

  friend HyperLogLog operator+(HyperLogLog a, const HyperLogLog& b) { return a += b; }
  friend bool operator==(const HyperLogLog&, const HyperLogLog&) = default;
};

/// Quantiles within a relative error, from counts in bins of geometric widths (DDSketch). At 1% it has 115 bins for
/// each factor of ten that the values cover.
struct Quantiles {
  double accuracy = 0.01;  ///< from 1e-6 to 0.5
  std::map<std::int64_t, std::int64_t> bins = {};
  std::int64_t count = 0;
  double least = 0;
  double greatest = 0;

  /// NaN is an error.
  void add(double value);
  Quantiles& operator+=(const Quantiles& other);
  /// The value at position `floor(share * (count - 1))` in order, within `accuracy`; exact at 0 and 1.
  [[nodiscard]] double at(double share) const;
};

/// How often each value came (a count-min sketch). An estimate is never too low, and in 98% of cases it is too high by
/// at most `2.72 * total / width`.
struct CountMin {
  std::size_t width = 2048;
  std::vector<std::int64_t> counts = {};
  std::int64_t total = 0;

  template <class V>
  void add(const V& value) {
    detail::with_key_bytes(value, [this](std::string_view bytes) { add_bytes(bytes); });
  }
  template <class V>
  [[nodiscard]] std::int64_t estimate(const V& value) const {
    return detail::with_key_bytes(value, [this](std::string_view bytes) { return estimate_bytes(bytes); });
  }
  void add_bytes(std::string_view bytes);
  [[nodiscard]] std::int64_t estimate_bytes(std::string_view bytes) const;
  CountMin& operator+=(const CountMin& other);
};

namespace detail {

/// A Misra-Gries summary of encoded values. Each count is too low by at most `slack`.
struct FrequentKeys {
  double share = 0;
  std::map<std::string, std::int64_t, std::less<>> counts = {};
  std::int64_t total = 0;
  std::int64_t slack = 0;

  void add(std::string_view key);
  FrequentKeys& operator+=(const FrequentKeys& other);
  /// Those that may reach `share`, the commonest first.
  [[nodiscard]] std::vector<std::pair<std::string, std::int64_t>> heaviest() const;
};

template <class V>
struct Frequent {
  FrequentKeys keys;

  template <class Given>
  void add(const Given& value) {
    if constexpr (std::same_as<V, std::string>) {
      keys.add(value);
    } else {
      keys.add(encoded(V(value), true));
    }
  }
  [[nodiscard]] std::vector<std::pair<V, std::int64_t>> heaviest() const {
    std::vector<std::pair<V, std::int64_t>> all;
    for (const auto& [key, count] : keys.heaviest()) all.emplace_back(decode_key<V>(key), count);
    return all;
  }
};

/// `empty(value)` gives an empty sketch.
template <class Empty>
auto sketching(Empty empty) {
  const auto start = [empty](const auto& value) {
    auto sketch = empty(value);
    sketch.add(value);
    return sketch;
  };
  return agg::make(
      start, [](auto& sketch, const auto& value) { sketch.add(value); },
      [](auto& sketch, const auto& later) { add_to(sketch, later); });
}

}  // namespace detail

namespace agg {

inline auto moments() {
  return detail::sketching([](double) { return Moments{}; });
}
inline auto hyper_log_log(int bits = HyperLogLog{}.bits) {
  return detail::sketching([bits](const auto&) { return HyperLogLog{bits}; });
}
inline auto approximate_distinct(int bits = HyperLogLog{}.bits) {
  return hyper_log_log(bits).then([](const HyperLogLog& sketch) { return sketch.estimate(); });
}
inline auto quantiles(double accuracy = Quantiles{}.accuracy) {
  return detail::sketching([accuracy](double) { return Quantiles{accuracy}; });
}
inline auto count_min(std::size_t width = CountMin{}.width) {
  return detail::sketching([width](const auto&) { return CountMin{width}; });
}
/// A vector of (value, count), the commonest first. It has every value that makes up `share` of all, and none below
/// nine tenths of that. A count is too low by at most a tenth of that share of all.
inline auto heavy_hitters(double share) {
  return detail::sketching([share]<class V>(const V&) { return detail::Frequent<detail::Owned<V>>{{share}}; })
      .then([](const auto& sketch) { return sketch.heaviest(); });
}

}  // namespace agg
}  // namespace trivet
