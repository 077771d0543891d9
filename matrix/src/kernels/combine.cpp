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

Array<std::uint64_t> union_offsets(const Tile& a, const Tile& b) {
  return offsets_from(a.entries() >= b.entries() ? a.offsets : b.offsets, [&](std::size_t row) {
    std::size_t i = a.offsets[row];
    std::size_t j = b.offsets[row];
    const std::size_t a_end = a.offsets[row + 1];
    const std::size_t b_end = b.offsets[row + 1];
    std::uint64_t cells = 0;
    for (; i < a_end && j < b_end; ++cells) {
      const std::uint32_t left = a.ids[i];
      const std::uint32_t right = b.ids[j];
      i += left <= right ? 1 : 0;
      j += right <= left ? 1 : 0;
    }
    return cells + (a_end - i) + (b_end - j);
  });
}

}  // namespace trivet::detail
