#pragma once

#include <mutex>
#include <optional>

#include "trivet/pipe/operators.hpp"
#include "trivet/plan/planner.hpp"

// Moving `Keyed` records to the tasks that need them. A shuffle has a fixed number of buckets, and is then measured:
// each task of the next stage takes as many neighbouring buckets as suit its cache and its share of memory.
// Where even one bucket is too large for that, a second shuffle cuts each again.

namespace trivet::detail {

inline constexpr std::size_t most_buckets = 256;
/// The counter of a shuffle's records.
inline constexpr const char* shuffled_records = "records";

/// Writes the bucket of each key before `end`.
using BucketsOf = std::function<void(const Texts& keys, std::size_t end, std::uint8_t* out)>;
[[nodiscard]] StepPtr scattered(StepPtr keyed, const char* name, std::size_t buckets, const BucketsOf& buckets_of);

/// A barrier in which each key lies in one partition: a shuffle, unless the records lie so already.
[[nodiscard]] StepPtr by_key(StepPtr keyed);

/// How many tasks should share so many bytes: a power of two.
[[nodiscard]] std::size_t tasks_for(const Planner& planner, std::uint64_t bytes);

/// Makes each input such a barrier, with a multiple of the number of tasks that it returns, and gives their sizes.
std::size_t align_by_key(Planner& planner, std::vector<StepPtr>& inputs, std::vector<std::uint64_t>& bytes);

/// About `count` keys from all over a barrier that has run, in order.
[[nodiscard]] std::vector<std::string> sample_keys(Planner& planner, const StepPtr& barrier, std::size_t count);

/// Brings the texts of a step to the driver, and sorts them.
[[nodiscard]] std::vector<std::string> sorted_texts(Planner& planner, const StepPtr& texts);

/// An operator in which each task reads its own partition of `input`, and as input 1 all of `small`.
[[nodiscard]] StepPtr with_broadcast(StepPtr input, StepPtr small, std::string name, Where where, Decode decode,
                                     Operator run);

/// All of an input, which is a barrier, as one block; null if it has no record.
[[nodiscard]] std::shared_ptr<Records> read_whole(Task& task, std::size_t input);
/// The same, unless it is too large. It can then be read again.
[[nodiscard]] std::optional<std::shared_ptr<Records>> read_at_most(Task& task, std::size_t input,
                                                                   std::size_t most_bytes);

/// What every task of a stage would make alike from a broadcast. The first in a process makes it for all.
template <class T>
class Once {
 public:
  template <class Make>
  T& get(const Make& make) {
    const std::scoped_lock lock(mutex_);
    if (!value_) value_.emplace(make());
    return *value_;
  }

 private:
  std::mutex mutex_;
  std::optional<T> value_;
};

}  // namespace trivet::detail
