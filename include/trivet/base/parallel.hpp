#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "trivet/base/function_ref.hpp"

// Loops on the threads of the calling engine. Each is isolated: a thread that waits for it takes no outer work, so
// scratch indexed by `worker_index()` is safe. When bodies throw, the caller gets the exception of the lowest index,
// which is the one that a single thread would have met.

namespace trivet::detail {

[[nodiscard]] std::size_t worker_count();
/// Below `worker_count()`, and distinct among the threads that run at one time.
[[nodiscard]] std::size_t worker_index();

/// Throws `Interrupted` if the engine is asked to stop. The loops here call it before each of several bodies.
void check_interrupt();

void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body);

/// Calls `body(lane, index)`, starting the indices in order. Each of the `lanes` runs one body at a time.
void parallel_lanes(std::size_t count, std::size_t lanes, FunctionRef<void(std::size_t, std::size_t)> body);

/// How many threads may each hold so much scratch that cannot spill, within the engine's budget.
[[nodiscard]] std::size_t lanes_for(std::size_t bytes);

/// Elements per task in loops that do a few instructions for each: large enough to hide the scheduler.
inline constexpr std::size_t light_grain = std::size_t{1} << 15;

[[nodiscard]] constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

/// Calls `body(begin, end)` for each run of `grain` indices. The cuts do not depend on the thread count.
inline void parallel_ranges(std::size_t count, FunctionRef<void(std::size_t, std::size_t)> body,
                            std::size_t grain = light_grain) {
  parallel_for(divide_up(count, grain), [&](std::size_t i) { body(i * grain, std::min(count, (i + 1) * grain)); });
}

/// How many items `pipeline` has in flight at most.
[[nodiscard]] inline std::size_t pipeline_slots() { return 2 * worker_count(); }

/// Takes items through three steps: `claim` (serial; false ends the stream), `work` (parallel) and `finish` (serial,
/// in the order of claiming). Each gets the item's slot, below `pipeline_slots()`, in which the caller keeps its state.
void pipeline(FunctionRef<bool(std::size_t)> claim, FunctionRef<void(std::size_t)> work,
              FunctionRef<void(std::size_t)> finish, std::size_t most_slots = SIZE_MAX);

/// `use(make(i))` for `count` indices: `make` on all threads, and `use` in order.
template <class Make, class Use>
void make_in_order(std::size_t count, const Make& make, const Use& use, std::size_t most_slots = SIZE_MAX) {
  if (count <= 1) {
    if (count == 1) use(make(0));
    return;
  }
  std::vector<std::pair<std::size_t, decltype(make(0))>> slots(pipeline_slots());
  std::size_t next = 0;
  pipeline([&](std::size_t slot) { return (slots[slot].first = next++) < count; },
           [&](std::size_t slot) { slots[slot].second = make(slots[slot].first); },
           [&](std::size_t slot) { use(std::exchange(slots[slot].second, {})); }, most_slots);
}

}  // namespace trivet::detail
