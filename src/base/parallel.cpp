#include "trivet/base/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <exception>
#include <limits>
#include <mutex>
#include <numeric>
#include <optional>
#include <ranges>

#include "base/handover.hpp"
#include "base/memory.hpp"
#include "base/tally.hpp"
#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

/// Runs numbered pieces of work and keeps the exception of the lowest number. TBB never sees one: its cancellation
/// would let inner loops return with work undone.
class Attempts {
 public:
  Attempts() { start_.give(); }

  template <class F>
  void run(std::size_t index, const F& work) {
    start_.take();
    attempt(index, work);
    end_.give();
  }
  void rethrow() {
    end_.take();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  template <class F>
  void attempt(std::size_t index, const F& work) {
    if (index >= failed_) return;
    const Memory::Scope scope(memory_);
    std::optional<Tally> part;
    if (tally_ != nullptr) part.emplace(tally_);
    try {
      check_interrupt();
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (index < failed_) {
        failed_ = index;
        error_ = std::current_exception();
      }
    }
  }

  Handover start_, end_;
  Memory* memory_ = Memory::current();
  Tally* tally_ = Tally::current();
  std::atomic<std::size_t> failed_ = std::numeric_limits<std::size_t>::max();
  std::mutex mutex_;
  std::exception_ptr error_;
};

}  // namespace

void check_interrupt() {
  const Memory* const engine = Memory::current();
  if (engine != nullptr && engine->interrupt != nullptr && engine->interrupt->load()) throw Interrupted();
}

std::size_t worker_count() { return static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()); }

std::size_t worker_index() {
  return static_cast<std::size_t>(std::max(0, tbb::this_task_arena::current_thread_index()));
}

void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body) {
  if (count <= 1) {
    if (count == 1) body(0);
    return;
  }
  Attempts attempts;
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(
        std::size_t{0}, count, [&](std::size_t i) { attempts.run(i, [&] { body(i); }); }, tbb::simple_partitioner(),
        context);
  });
  attempts.rethrow();
}

void parallel_lanes(std::size_t count, std::size_t lanes, FunctionRef<void(std::size_t, std::size_t)> body) {
  if (count == 1) return body(0, 0);
  Attempts attempts;
  std::atomic<std::size_t> next = 0;
  parallel_for(std::min({lanes, count, worker_count()}), [&](std::size_t lane) {
    for (std::size_t i = 0; (i = next++) < count;) attempts.run(i, [&] { body(lane, i); });
  });
  attempts.rethrow();
}

std::size_t lanes_for(std::size_t bytes) {
  const Memory* const engine = Memory::current();
  const std::size_t fitting = engine == nullptr ? SIZE_MAX : engine->budget() / 4 / (bytes + 1);
  return std::min(std::max<std::size_t>(fitting, 2), worker_count());
}

// The slot that was freed last is used next, so a pipeline that few threads serve fills few slots.
void pipeline(FunctionRef<bool(std::size_t)> claim, FunctionRef<void(std::size_t)> work,
              FunctionRef<void(std::size_t)> finish, std::size_t most_slots) {
  struct Item {
    std::size_t number, slot;
  };
  const std::size_t slots = std::min(most_slots, pipeline_slots());
  std::vector<std::size_t> free(slots);
  std::ranges::iota(std::views::reverse(free), 0);
  std::mutex mutex;
  Attempts attempts;
  std::size_t claimed = 0;
  Handover claiming;
  Handover finishing;
  std::vector<Handover> in_slot(slots);
  claiming.give();
  const auto first = [&](tbb::flow_control& flow) {
    const Handover::Turn step(claiming);
    std::unique_lock lock(mutex);
    const Item item = {claimed++, free.back()};
    free.pop_back();
    lock.unlock();
    bool more = false;
    const Handover::Turn own(in_slot[item.slot]);
    attempts.run(item.number, [&] { more = claim(item.slot); });
    if (!more) flow.stop();
    return item;
  };
  const auto second = [&](Item item) {
    const Handover::Turn own(in_slot[item.slot]);
    attempts.run(item.number, [&] { work(item.slot); });
    return item;
  };
  const auto third = [&](Item item) {
    const Handover::Turn step(finishing);
    in_slot[item.slot].take();
    attempts.run(item.number, [&] { finish(item.slot); });
    const std::scoped_lock lock(mutex);
    free.push_back(item.slot);
  };
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_pipeline(slots,
                           tbb::make_filter<void, Item>(tbb::filter_mode::serial_in_order, first) &
                               tbb::make_filter<Item, Item>(tbb::filter_mode::parallel, second) &
                               tbb::make_filter<Item, void>(tbb::filter_mode::serial_in_order, third),
                           context);
  });
  claiming.take();
  finishing.take();
  attempts.rethrow();
}

}  // namespace trivet::detail
