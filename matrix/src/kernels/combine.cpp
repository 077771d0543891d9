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

}  // namespace trivet::detail
