#include "trivet/pipe/sketches.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "base/hash.hpp"

namespace trivet {
namespace {

void require(bool holds, const char* rule) {
  if (!holds) throw UsageError(rule);
}

constexpr const char* unlike_sketches = "sketches of different sizes cannot be merged";

void set_register(HyperLogLog& sketch, std::uint64_t hash) {
  const auto rank = static_cast<char>(std::min(std::countl_zero(hash << sketch.bits), 64 - sketch.bits) + 1);
  char& known = sketch.registers[hash >> (64 - sketch.bits)];
  known = std::max(known, rank);
}

void use_registers(HyperLogLog& sketch) {
  if (!sketch.registers.empty()) return;
  sketch.registers.assign(std::size_t{1} << sketch.bits, 0);
  for (const std::uint64_t hash : std::exchange(sketch.hashes, {})) set_register(sketch, hash);
}

void add_hash(HyperLogLog& sketch, std::uint64_t hash) {
  if (!sketch.registers.empty()) return set_register(sketch, hash);
  require(sketch.bits >= 4 && sketch.bits <= 20, "a HyperLogLog has from 4 to 20 bits");
  const auto at = std::ranges::lower_bound(sketch.hashes, hash);
  if (at == sketch.hashes.end() || *at != hash) sketch.hashes.insert(at, hash);
  if (sketch.hashes.size() * sizeof hash > std::size_t{1} << sketch.bits) use_registers(sketch);
}

// Bins count from zero's outward, with the sign of their values. No finite double lies more than this from 1's.
constexpr std::int64_t bin_of_one = std::int64_t{1} << 32;

double log_of_ratio(const Quantiles& sketch) { return 2 * std::atanh(sketch.accuracy); }

constexpr std::size_t count_min_rows = 4;

std::size_t cell_of(const CountMin& sketch, std::string_view bytes, std::size_t row) {
  return row * sketch.width + detail::hash_bytes(bytes, row + 1) % sketch.width;
}

std::size_t counters_for(double share) {
  require(share >= 1e-6 && share <= 1, "the share of a heavy hitter is from 0.000001 to 1");
  return static_cast<std::size_t>(std::ceil(10 / share));
}

/// Takes the same amount from every count, so that at most `most` stay.
void thin_out(detail::FrequentKeys& summary) {
  const std::size_t most = counters_for(summary.share);
  if (summary.counts.size() <= 2 * most) return;
  std::vector<std::int64_t> counts;
  counts.reserve(summary.counts.size());
  for (const auto& [key, count] : summary.counts) counts.push_back(count);
  std::ranges::nth_element(counts, counts.begin() + static_cast<std::ptrdiff_t>(most), std::greater<>());
  summary.slack += counts[most];
  for (auto& [key, count] : summary.counts) count -= counts[most];
  std::erase_if(summary.counts, [](const auto& entry) { return entry.second <= 0; });
}

}  // namespace

// Pébay's formulas (2008) for the central moments of a union.
Moments& Moments::operator+=(const Moments& other) {
  if (count == 0 || other.count == 0) return *this = count == 0 ? other : *this;
  const auto all = static_cast<double>(count + other.count);
  const double a = static_cast<double>(count) / all;
  const double b = static_cast<double>(other.count) / all;
  const double gap = other.mean - mean;
  const double spread = gap * gap * all * a * b;
  m4 += other.m4 + spread * gap * gap * (a * a - a * b + b * b) + 6 * gap * gap * (a * a * other.m2 + b * b * m2) +
        4 * gap * (a * other.m3 - b * m3);
  m3 += other.m3 + spread * gap * (a - b) + 3 * gap * (a * other.m2 - b * m2);
  m2 += other.m2 + spread;
  mean += gap * b;
  count += other.count;
  return *this;
}

double Moments::variance() const { return m2 / static_cast<double>(count); }
double Moments::deviation() const { return std::sqrt(variance()); }
double Moments::skewness() const { return m3 / m2 / deviation(); }
double Moments::kurtosis() const { return m4 / m2 / variance() - 3; }

// The seed differs from the shuffle's, whose top bits are equal within a task.
void HyperLogLog::add_bytes(std::string_view bytes) { add_hash(*this, detail::hash_bytes(bytes, 1)); }

HyperLogLog& HyperLogLog::operator+=(const HyperLogLog& other) {
  if (other.hashes.empty() && other.registers.empty()) return *this;
  if (hashes.empty() && registers.empty()) return *this = other;
  require(bits == other.bits, unlike_sketches);
  for (const std::uint64_t hash : other.hashes) add_hash(*this, hash);
  if (!other.registers.empty()) use_registers(*this);
  for (std::size_t i = 0; i < other.registers.size(); ++i) registers[i] = std::max(registers[i], other.registers[i]);
  return *this;
}

// Ertl's estimator (2017), which needs no table of biases. With 64-bit hashes, its term for full registers vanishes.
std::int64_t HyperLogLog::estimate() const {
  if (registers.empty()) return std::ssize(hashes);
  const auto size = static_cast<double>(registers.size());
  double sum = 0;
  for (const char rank : registers) sum += rank == 0 ? 0 : std::ldexp(1.0, -rank);
  double power = static_cast<double>(std::ranges::count(registers, 0)) / size;
  sum += size * power;
  for (int k = 0; k < 64; ++k) sum += size * std::ldexp(power *= power, k);
  return std::llround(size * size / (2 * std::numbers::ln2 * sum));
}

void Quantiles::add(double value) {
  require(accuracy >= 1e-6 && accuracy <= 0.5, "the accuracy of quantiles is from 0.000001 to 0.5");
  if (std::isnan(value)) throw Error("NaN has no place among quantiles\n  filter such values out");
  const double steps = std::ceil(std::log(std::abs(value)) / log_of_ratio(*this));
  const auto bin = bin_of_one + static_cast<std::int64_t>(std::clamp<double>(steps, -bin_of_one, bin_of_one));
  ++bins[value < 0 ? -bin : bin];
  least = count == 0 ? value : std::min(least, value);
  greatest = count == 0 ? value : std::max(greatest, value);
  ++count;
}

Quantiles& Quantiles::operator+=(const Quantiles& other) {
  if (count == 0 || other.count == 0) return *this = count == 0 ? other : *this;
  require(accuracy == other.accuracy, unlike_sketches);
  detail::add_to(bins, other.bins);
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
  count += other.count;
  return *this;
}

double Quantiles::at(double share) const {
  require(share >= 0 && share <= 1, "a quantile is at a share from 0 to 1");
  if (count == 0) return std::nan("");
  auto position = static_cast<std::int64_t>(share * static_cast<double>(count - 1));
  if (position == 0 || position == count - 1) return position == 0 ? least : greatest;
  const auto bin = std::ranges::find_if(bins, [&](const auto& each) { return (position -= each.second) < 0; })->first;
  const double top = static_cast<double>(std::abs(bin) - bin_of_one) * log_of_ratio(*this);
  return std::clamp(std::copysign(std::exp(top + std::log1p(-accuracy)), static_cast<double>(bin)), least, greatest);
}

void CountMin::add_bytes(std::string_view bytes) {
  require(width >= 1 && width <= std::size_t{1} << 26, "a count-min sketch is from 1 to 67108864 wide");
  counts.resize(count_min_rows * width);
  for (std::size_t row = 0; row < count_min_rows; ++row) ++counts[cell_of(*this, bytes, row)];
  ++total;
}

std::int64_t CountMin::estimate_bytes(std::string_view bytes) const {
  std::int64_t least = total;
  for (std::size_t row = 0; total > 0 && row < count_min_rows; ++row)
    least = std::min(least, counts[cell_of(*this, bytes, row)]);
  return least;
}

CountMin& CountMin::operator+=(const CountMin& other) {
  if (total == 0 || other.total == 0) return *this = total == 0 ? other : *this;
  require(width == other.width, unlike_sketches);
  std::ranges::transform(counts, other.counts, counts.begin(), std::plus<>());
  total += other.total;
  return *this;
}

namespace detail {

void FrequentKeys::add(std::string_view key) {
  ++total;
  const auto at = counts.lower_bound(key);
  if (at != counts.end() && at->first == key) {
    ++at->second;
    return;
  }
  counts.emplace_hint(at, key, 1);
  thin_out(*this);
}

FrequentKeys& FrequentKeys::operator+=(const FrequentKeys& other) {
  add_to(counts, other.counts);
  total += other.total;
  slack += other.slack;
  thin_out(*this);
  return *this;
}

std::vector<std::pair<std::string, std::int64_t>> FrequentKeys::heaviest() const {
  std::vector<std::pair<std::string, std::int64_t>> all(counts.begin(), counts.end());
  std::erase_if(all, [&](const auto& each) {
    return static_cast<double>(each.second + slack) / static_cast<double>(total) < share;
  });
  std::ranges::sort(
      all, [](const auto& a, const auto& b) { return std::tie(b.second, a.first) < std::tie(a.second, b.first); });
  return all;
}

}  // namespace detail
}  // namespace trivet
