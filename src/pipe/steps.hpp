#pragma once

#include "trivet/pipe/operators.hpp"
#include "trivet/plan/planner.hpp"

// Steps that several kinds of pipe share.

namespace trivet::detail {

/// Merges partitions of `Keyed` blocks that are each sorted, and keeps their values alone.
[[nodiscard]] StepPtr merge_sorted(StepPtr keyed, Decode values);

/// The first `count` records, in one partition.
[[nodiscard]] StepPtr take_first(StepPtr input, Where where, std::size_t count);

/// Writes `header` and then a step of texts, end to end, to a file or `-`.
void write_text_file(Planner& planner, const StepPtr& texts, const std::string& path, std::string_view header = {});

/// Fails now if `path` cannot be written.
void check_output(Planner& planner, const std::string& path);

/// Appends the first `count` records of `from` to `to`, which is created if it is null.
void append_records(std::shared_ptr<Records>& to, const Records& from, std::size_t count);

}  // namespace trivet::detail
