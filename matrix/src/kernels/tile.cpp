#include "trivet/kernels/tile.hpp"

#include <numeric>
#include <ranges>

namespace trivet::detail {

bool has_nought(std::span<const double> values) {
  return vectorized([values] {
    std::int64_t noughts = 0;
    for (const double value : values) noughts |= value == 0 ? -1 : 0;
    return noughts != 0;
  });
}

Array<std::uint64_t> even_offsets(std::size_t rows, std::size_t length) {
  return tabulate<std::uint64_t>(rows + 1, [length](std::size_t row) { return row * length; });
}

Buffer<std::uint32_t> cut_rows(const Array<std::uint64_t>& offsets, std::size_t grain) {
  const auto rows = static_cast<std::uint32_t>(offsets.size() - 1);
  Buffer<std::uint32_t> cuts(1, 0);
  while (cuts.back() < rows) {
    const std::uint64_t goal = offsets[cuts.back()] + cuts.back() + grain;  // a row counts as one more entry
    const auto later = std::views::iota(cuts.back() + 1, rows);
    const auto end = std::ranges::partition_point(later, [&](std::uint32_t row) { return offsets[row] + row < goal; });
    cuts.push_back(cuts.back() + 1 + static_cast<std::uint32_t>(end - later.begin()));
  }
  return cuts;
}

void parallel_rows(const Array<std::uint64_t>& offsets, FunctionRef<void(std::size_t, std::size_t)> body,
                   std::size_t grain) {
  const std::size_t rows = offsets.size() - 1;
  if (offsets[rows] + rows <= grain) {
    body(0, rows);
    return;
  }
  const Buffer<std::uint32_t> cuts = cut_rows(offsets, grain);
  parallel_for(cuts.size() - 1, [&](std::size_t i) { body(cuts[i], cuts[i + 1]); });
}

Buffer<std::uint32_t> cut_evenly(std::size_t rows) {
  Buffer<std::uint32_t> cuts(1, 0);
  while (cuts.back() < rows) cuts.push_back(static_cast<std::uint32_t>(std::min(rows, cuts.back() + light_grain)));
  return cuts;
}

Array<std::uint64_t> offsets_from_runs(std::span<const std::uint32_t> cuts,
                                       FunctionRef<void(std::size_t, std::size_t, std::uint64_t*)> lengths) {
  Buffer<std::uint64_t> offsets(cuts.back() + std::size_t{1});
  offsets[0] = 0;
  std::uint64_t* const ends = offsets.data() + 1;
  Buffer<std::uint64_t> totals(cuts.size() - 1);
  parallel_for(totals.size(), [&](std::size_t i) {
    lengths(cuts[i], cuts[i + 1], ends + cuts[i]);
    totals[i] = std::partial_sum(ends + cuts[i], ends + cuts[i + 1], ends + cuts[i])[-1];
  });
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
  parallel_for(totals.size(), [&](std::size_t i) {
    if (i > 0)
      std::for_each(ends + cuts[i], ends + cuts[i + 1], [before = totals[i - 1]](auto& end) { end += before; });
  });
  return offsets;
}

}  // namespace trivet::detail
