#include "trivet/kernels/product.hpp"

namespace trivet::detail {

ProductPlan::ProductPlan(const Tile& a, const Tile& b) {
  const bool aligned = a.cols->equals(*b.rows);
  if (!aligned) inner = a.cols->ids_in(*b.rows);
  partners = tabulate<Span>(a.cols->size(), [&](std::size_t col) {
    const std::size_t row = aligned ? col : inner[col];
    return row == no_id ? Span{0, 0} : Span{b.offsets[row], b.offsets[row + 1]};
  });
  const Buffer<std::uint32_t> lengths = tabulate<std::uint32_t>(partners.size(), [&](std::size_t col) {
    return static_cast<std::uint32_t>(partners[col].end - partners[col].begin);
  });
  work = offsets_from(a.offsets,
                      [length = lengths.data(), offsets = a.offsets.data(), ids = a.ids.data()](std::size_t row) {
                        std::uint64_t multiplications = 0;
                        for (std::size_t at = offsets[row]; at < offsets[row + 1]; ++at)
                          multiplications += length[ids[at]];
                        return multiplications;
                      });
  strips = cut_rows(work, strip_work);
  if (strips.size() == 1) strips.push_back(0U);
}

}  // namespace trivet::detail
