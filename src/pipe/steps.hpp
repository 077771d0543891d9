#pragma once

#include "trivet/pipe/endpoints.hpp"
#include "trivet/plan/planner.hpp"

// Steps that several kinds of pipe share.

namespace trivet::detail {

[[nodiscard]] StepPtr map_blocks(StepPtr input, std::string name, Where where, Decode decode, BlockFunction transform);
/// All partitions of each in turn.
[[nodiscard]] StepPtr concatenated(std::vector<StepPtr> inputs, Where where);

/// The first `count` records, in one partition.
[[nodiscard]] StepPtr take_first(StepPtr input, Where where, std::size_t count);

/// Passes on the records at ascending `positions`, if there are any.
void emit_chosen(const BlockPtr& block, Positions positions, BlockSink out);

}  // namespace trivet::detail
