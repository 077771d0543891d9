#pragma once

// A product at the cells of a mask only. Each row of the right factor is matched against the mask's row before anything
// is multiplied, so the memory is that of the mask, and rows that the mask lacks cost nothing.

#include <memory>

#include "trivet/kernels/matching.hpp"
#include "trivet/kernels/product.hpp"

namespace trivet::detail {

template <Semiring S>
Tile multiply_masked(const Tile& a, const Tile& right, const Tile& mask) {
  using V = typename S::Value;
  const Tile b = with_own_values(right);
  const ProductPlan plan(a, b);
  const EntryValues<V> rights(b, 0);
  Buffer<V> sums(mask.entries());
  std::vector<std::unique_ptr<MaskRow>> scratch(worker_count());
  parallel_for(plan.strips.size() - 1, [&](std::size_t strip) {
    std::unique_ptr<MaskRow>& wanted = scratch[worker_index()];
    if (!wanted) wanted = std::make_unique<MaskRow>(b.cols->size());
    for (std::size_t row = plan.strips[strip]; row < plan.strips[strip + 1]; ++row) {
      const std::size_t cells = mask.offsets[row + 1] - mask.offsets[row];
      if (cells == 0) continue;
      V* const out = sums.data() + mask.offsets[row];
      std::fill_n(out, cells, S::zero());
      wanted->set({mask.ids.data() + mask.offsets[row], cells});
      for (std::size_t at = a.offsets[row]; at < a.offsets[row + 1]; ++at) {
        plan.prefetch<V>(a, b, at, nullptr);
        const auto [begin, end] = plan.partners[a.ids[at]];
        const V left = a.values.as<V>()[a.value_index(row, at)];
        for (const std::uint32_t hit : wanted->match({b.ids.data() + begin, end - begin})) {
          V& sum = out[wanted->slot(b.ids[begin + hit])];
          sum = S::plus(std::move(sum), S::times(left, rights[begin + hit]));
        }
      }
    }
  });
  return without_zeros<S>(mask.with_values(erase(std::move(sums)), Spread::by_entry));
}

}  // namespace trivet::detail
