#include "trivet/kernels/sums.hpp"

namespace trivet::detail {

Shares share_rows(std::span<const Tile> strips) {
  constexpr std::size_t most_shares = 128;
  constexpr std::size_t entries_per_sum = 6;  // so that clearing and adding the arrays is a small part of the work
  std::size_t entries = 0;
  for (const Tile& strip : strips) entries += strip.entries();
  const std::size_t least = std::max(entries_per_sum * strips[0].cols->size(), 2 * light_grain);
  const std::size_t fewest = entries >= std::max(2 * strips[0].cols->size(), 4 * light_grain) ? 2 : 1;
  if (entries <= light_grain && strips.size() == 1) return {{{strips.data(), 0, strips[0].row_count()}}};
  Shares shares(std::bit_floor(std::clamp(entries / least, fewest, most_shares)));
  const std::size_t each = entries / shares.size() + 1;
  std::size_t done = 0;
  for (const Tile& strip : strips) {
    const Buffer<std::uint32_t> cuts = cut_rows(strip.offsets, light_grain);
    for (std::size_t i = 1; i < cuts.size(); ++i)
      shares[(done + strip.offsets[cuts[i - 1]]) / each].push_back({&strip, cuts[i - 1], cuts[i]});
    done += strip.entries();
  }
  return shares;
}

}  // namespace trivet::detail
