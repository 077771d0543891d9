#include "trivet/kernels/masked_product.hpp"

#include "base/sort_keys.hpp"
#include "trivet/kernels/sums.hpp"

namespace trivet::detail {

SumPlaces::SumPlaces(const Tile& right, std::uint64_t multiplications) : of_entry(right.ids) {
  constexpr std::size_t cached_width = std::size_t{1} << 13;  // up to here, all sums stay in the L1 cache
  constexpr std::size_t least_reuse = 32;
  const std::size_t width = right.cols->size();
  if (width <= cached_width || multiplications < least_reuse * (right.entries() + width)) return;
  const Tile cells = right.with_values(single(1.0), Spread::one);
  const Values sizes = col_sums<PlusTimes<double>>({&cells, 1});
  const Buffer<std::uint32_t> order = sort_numbers(sizes.type->number->best_first(sizes));
  Buffer<std::uint32_t> places(width);
  for (std::uint32_t place = 0; place < width; ++place) places[order[place]] = place;
  of_entry = translate(right.ids, places.data());
  of_col = std::move(places);
}

}  // namespace trivet::detail
