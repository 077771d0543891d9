#include "trivet/kernels/combine.hpp"

namespace trivet::detail {

Array<std::uint64_t> distinct_offsets(const Tile& sorted) {
  return offsets_from(sorted.offsets, [offsets = sorted.offsets.data(), ids = sorted.ids.data()](std::size_t row) {
    std::uint32_t repeats = 0;
    std::uint64_t distinct = offsets[row + 1] - offsets[row];
    constexpr std::size_t longest_run = std::size_t{1} << 31;  // counted in 32 bits, which vectorizes
    for (std::size_t begin = offsets[row] + 1; begin < offsets[row + 1]; begin += longest_run) {
      const std::size_t end = std::min(offsets[row + 1], begin + longest_run);
      for (std::size_t at = begin; at < end; ++at) repeats += ids[at] == ids[at - 1] ? 1 : 0;
      distinct -= std::exchange(repeats, 0);
    }
    return distinct;
  });
}

std::vector<Tile> unite_cells(const Tile& a, const Tile& b) {
  return strips_of_both(a, b, [&](std::size_t begin, std::size_t end) {
    Buffer<std::uint64_t> offsets(end - begin + 1);
    Buffer<std::uint32_t> ids(a.offsets[end] - a.offsets[begin] + b.offsets[end] - b.offsets[begin]);
    std::uint32_t* out = ids.data();
    const std::uint32_t* x = a.ids.data() + a.offsets[begin];
    const std::uint32_t* y = b.ids.data() + b.offsets[begin];
    offsets[0] = 0;
    for (std::size_t row = begin; row < end; ++row) {
      const std::uint32_t* const x_end = a.ids.data() + a.offsets[row + 1];
      const std::uint32_t* const y_end = b.ids.data() + b.offsets[row + 1];
      while (x < x_end && y < y_end) {
        const std::uint32_t least = *out++ = std::min(*x, *y);
        x += *x == least ? 1 : 0;
        y += *y == least ? 1 : 0;
      }
      while (x < x_end) *out++ = *x++;
      while (y < y_end) *out++ = *y++;
      offsets[row - begin + 1] = static_cast<std::uint64_t>(out - ids.data());
    }
    const std::size_t count = offsets.back();
    return Tile{
        a.rows,      a.cols,  static_cast<std::uint32_t>(begin), std::move(offsets), std::move(ids).fitted(count),
        Spread::one, a.values};
  });
}

}  // namespace trivet::detail
