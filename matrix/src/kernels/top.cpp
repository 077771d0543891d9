// A heap holds the best so far. Most blocks of a long row have nothing better than its worst, which one vector test
// shows, so the cost is little more than that of reading the row.

#include "trivet/kernels/top.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/taking.hpp"
#include "trivet/base/cpu.hpp"
#include "trivet/kernels/selection.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// Those that a double holds exactly.
constexpr auto powers_of_ten = [] {
  std::array<double, 23> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// A rank, of which the lowest is the best, and a position.
using Chosen = std::vector<std::pair<std::uint64_t, std::uint32_t>>;

/// Ranks that are given.
struct ByRank {
  const std::uint64_t* ranks;
  std::uint64_t limit = 0;

  [[nodiscard]] static bool is_present(std::size_t) { return true; }
  [[nodiscard]] std::uint64_t rank(std::size_t at) const { return ranks[at]; }
  void set_worst(std::size_t at) { limit = ranks[at]; }
  [[nodiscard]] bool may_win(std::size_t at) const { return ranks[at] < limit; }
};

/// Ranks of rounded values. A NaN may always win, so that none goes unnoticed.
struct ByValue {
  const double* values;
  int digits;
  double absent;
  double limit = 0;

  [[nodiscard]] double rounded(std::size_t at) const {
    return digits == 0 ? values[at] : round_to_digits(values[at], digits);
  }
  [[nodiscard]] bool is_present(std::size_t at) const { return values[at] != absent; }
  [[nodiscard]] std::uint64_t rank(std::size_t at) const { return ~ordered_bits(rounded(at) + 0.0); }  // -0 ties with 0
  /// What is less than half a last digit above the worst rounds to it, and loses the tie.
  void set_worst(std::size_t at) {
    limit = rounded(at);
    if (digits > 0 && digits < 15 && std::isfinite(limit)) limit += std::abs(limit) * 0.4 / powers_of_ten[digits];
  }
  [[nodiscard]] bool may_win(std::size_t at) const {
    return (static_cast<int>(!(values[at] <= limit)) & static_cast<int>(is_present(at))) != 0;
  }
};

/// Leaves the best `count` of `size` in `chosen`, by position.
template <class Order>
void choose(Order order, std::size_t size, std::size_t count, Chosen& chosen) {
  chosen.clear();
  std::size_t at = 0;
  for (; at < size && chosen.size() < count; ++at) {
    if (order.is_present(at)) chosen.emplace_back(order.rank(at), at);
  }
  if (at == size) return;
  std::ranges::make_heap(chosen);
  order.set_worst(chosen[0].second);
  constexpr std::size_t block = 32;
  while (at < size) {
    const std::size_t stop = std::min(size, at + block);
    if (stop - at == block) {
      std::size_t candidates = 0;
      for (std::size_t i = 0; i < block; ++i) candidates += order.may_win(at + i) ? 1 : 0;
      if (candidates == 0) at = stop;
    }
    for (; at < stop; ++at) {
      if (!order.may_win(at)) continue;
      const std::uint64_t rank = order.rank(at);
      if (rank >= chosen[0].first) continue;
      std::ranges::pop_heap(chosen);
      chosen.back() = {rank, at};
      std::ranges::push_heap(chosen);
      order.set_worst(chosen[0].second);
    }
  }
  std::ranges::sort(chosen, {}, &Chosen::value_type::second);
}

/// `order_at(position)` gives the order of the row that starts there.
template <class OrderAt>
Tile take_top(const Tile& tile, std::size_t count, const OrderAt& order_at) {
  if (count == 0) return without_entries(tile);
  const Array<std::uint64_t> offsets =
      offsets_from(tile.offsets, [&](std::size_t row) { return std::min(count, length_of(tile, row)); });
  return take(tile, offsets, [&](std::size_t begin, std::size_t end, std::uint64_t* out) {
    Chosen chosen;
    vectorized([&] {
      for (std::size_t row = begin; row < end; ++row) {
        const std::size_t first = tile.offsets[row];
        const std::size_t length = length_of(tile, row);
        if (length <= count) {
          std::iota(out, out + length, first);
          out += length;
          continue;
        }
        choose(order_at(first), length, count, chosen);
        for (const auto& [rank, at] : chosen) *out++ = first + at;
      }
    });
  });
}

}  // namespace

Tile top_per_row(const Tile& tile, const Values& scores, std::size_t count, bool largest) {
  Buffer<std::uint64_t> ranks = scores.type->number->best_first(scores);
  if (!largest) std::ranges::transform(ranks, ranks.begin(), std::bit_not<>());
  return take_top(tile, count, [&](std::size_t first) { return ByRank{ranks.data() + first}; });
}

Tile top_per_row(const Tile& tile, Best best) {
  const Tile all = with_entry_values(tile);
  Tile top = take_top(all, best.count,
                      [&](std::size_t first) { return ByValue{all.values.as<double>() + first, best.digits, NAN}; });
  if (best.digits == 0) return top;
  const auto rounded = [&](std::size_t at) { return round_to_digits(top.values.as<double>()[at], best.digits); };
  return top.with_values(erase(tabulate<double>(top.entries(), rounded)), Spread::by_entry);
}

std::size_t take_best(std::span<double> sums, std::uint32_t first, Best best, std::uint32_t* ids, double* values) {
  Chosen chosen;
  chosen.reserve(std::min(best.count, sums.size()));
  vectorized([&] { choose(ByValue{sums.data(), best.digits, 0}, sums.size(), best.count, chosen); });
  for (const auto& [rank, at] : chosen) {
    *ids++ = first + at;
    *values++ = sums[at];
  }
  std::ranges::fill(sums, 0);
  return chosen.size();
}

}  // namespace trivet::detail

// Scaling by an exact power of ten, and back, gives the double that the decimal reads as.
[[gnu::noinline]] double trivet::round_to_digits(double value, int digits) {
  using detail::powers_of_ten;
  const int binary_exponent = static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 0x7ff) - 1023;
  int shift = digits - 1 - (binary_exponent * 78913 >> 18);  // times log10(2), rounded down: right or one too many
  if (shift > 0 && shift < std::ssize(powers_of_ten)) {
    if (std::abs(value) * powers_of_ten[shift] >= powers_of_ten[digits]) --shift;
    return std::nearbyint(value * powers_of_ten[shift]) / powers_of_ten[shift];
  }
  std::array<char, 32> text;
  const char* const end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, digits - 1).ptr;
  std::from_chars(text.data(), end, value);
  return value;
}
