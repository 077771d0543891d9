#pragma once

#include <numeric>

#include "trivet/pipe/column.hpp"

namespace trivet::detail {

/// Positions in the order of their groups, stably, and where each group starts.
struct Grouping {
  Buffer<std::uint32_t> starts;
  Buffer<std::uint32_t> positions;

  Grouping() = default;
  Grouping(Positions groups, std::size_t count) : starts(count + 2, 0), positions(groups.size()) {
    for (const std::uint32_t group : groups) ++starts[group + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::uint32_t i = 0; i < groups.size(); ++i) positions[starts[groups[i] + 1]++] = i;
  }
  Positions operator[](std::size_t group) const {
    return {positions.data() + starts[group], starts[group + 1] - starts[group]};
  }
};

}  // namespace trivet::detail
