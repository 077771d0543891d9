#pragma once

#include "trivet/pipe/operators.hpp"
#include "trivet/plan/planner.hpp"

namespace trivet::detail {

/// `Keyed` records in order, in ordered partitions. No key lies in two of them.
[[nodiscard]] StepPtr sort_keyed(Planner& planner, StepPtr keyed, bool is_ranked);

/// Drops most of the ranked records that cannot be among the first `count` of their key.
[[nodiscard]] StepPtr drop_latecomers(StepPtr ranked, std::size_t count);

/// The positions of the first `count` of each key, from a sorted stream.
class FirstOfEach {
 public:
  explicit FirstOfEach(std::size_t count) : count_(count) {}

  /// `order` is that of the next records of the stream; empty if they lie in order.
  [[nodiscard]] Buffer<std::uint32_t> choose(const Texts& keys, Positions order = {});
  /// Of those just chosen, the ones that filled their key's count.
  Buffer<std::uint32_t> lasts;

 private:
  std::size_t count_;
  std::string key_;
  std::size_t seen_ = 0;
};

/// Merges partitions of `Keyed` blocks that are each sorted, and keeps their values alone.
[[nodiscard]] StepPtr merge_sorted(StepPtr keyed, Decode values);

/// The values of `Keyed` blocks that are each sorted, in ordered partitions that begin at the keys `starts`.
[[nodiscard]] StepPtr sort_from(StepPtr keyed, std::vector<std::string> starts, Decode values);

}  // namespace trivet::detail
