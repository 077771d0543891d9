#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trivet/base/counter.hpp"
#include "trivet/plan/node.hpp"

namespace trivet::detail {

struct Mocks;

/// What plans may depend on besides the data. The thread count is not among it.
struct Resources {
  std::size_t budget = 0;
  std::size_t least_partitions = 1;
  std::string temp_dir;
  bool optimize = true;
  Mocks* mocks = nullptr;  ///< while a job is tested

  // On a cluster.
  std::size_t workers = 0;      ///< how many tasks it runs at once
  std::string shared_dir = {};  ///< a folder that all of them reach

  /// The fewest tasks that should share so many bytes.
  [[nodiscard]] std::size_t least_tasks(std::uint64_t bytes) const {
    constexpr std::uint64_t worth_a_task = 1 << 20;
    return std::max(least_partitions, std::min<std::size_t>(workers, bytes / worth_a_task));
  }
  /// What one operator of one task may hold.
  [[nodiscard]] std::size_t share() const { return budget / 16; }
};

/// Pulls all blocks of a result, in order, into a sink.
using BlockStream = FunctionRef<void(BlockSink)>;
using Receiver = FunctionRef<void(BlockStream)>;

/// Who calls the tasks of a stage and who carries its blocks. The barriers that the stage reads have run.
class Backend {
 public:
  virtual ~Backend() = default;
  /// Runs the stage before `barrier`.
  virtual Dataset store(Step& barrier) = 0;
  /// Runs the stage that ends in `last` for `receive`, which is called in the driver only.
  virtual void deliver(Step& last, Receiver receive) = 0;
  /// The result of `action`, which runs in the driver only.
  virtual std::string once(FunctionRef<std::string()> action) = 0;
  /// The sums of users' counters so far.
  virtual CounterValues counters(bool reset) = 0;
  /// Whether other processes replay this one, and so need every fact that it learns.
  [[nodiscard]] virtual bool is_replayed() const = 0;
};

class Explanation;

/// Turns nodes into steps and has them run, a stage at a time, so that later choices rest on measured sizes.
class Planner {
 public:
  /// With an explanation, this is a dry run: stages are described there, and results are empty.
  Planner(Backend& backend, const Resources& resources, Explanation* explanation)
      : backend_(backend), resources_(resources), explanation_(explanation) {}

  [[nodiscard]] const Resources& resources() const { return resources_; }
  [[nodiscard]] bool is_dry() const { return explanation_ != nullptr; }

  /// Rewrites the plan, and lowers each node once. One with several readers is stored, so that it is also computed
  /// once.
  [[nodiscard]] StepPtr plan(const NodePtr& root);

  /// Runs a barrier if it has not run. A dry run measures nothing, and notes that `choice` waits for the size.
  Measures measure(const StepPtr& barrier, const char* choice = "");
  /// Says in a dry run what was chosen.
  void note(const std::string& choice);
  /// A planner that runs stages even during a dry run. It is for the sizes of results that are stored already.
  [[nodiscard]] Planner measuring() const { return {backend_, resources_, nullptr}; }
  /// Computes a node, and returns the barrier that holds it.
  [[nodiscard]] StepPtr materialize(const NodePtr& node);
  /// Streams a result to `receive` in the driver. `action` says what that does, for `explain`.
  void deliver(StepPtr last, std::string_view action, Receiver receive);
  [[nodiscard]] std::vector<BlockPtr> collect(const StepPtr& last);

  /// A fact about the world, such as the size of a file: found in the driver, and the same in every task.
  template <class F>
  auto once(const F& find) {
    using T = decltype(find());
    if constexpr (std::is_void_v<T>) {
      backend_.once([&] { return find(), std::string(); });
    } else {
      if (!backend_.is_replayed()) return find();
      return Decoder(backend_.once([&] { return encoded(find()); })).template get<T>();
    }
  }

  [[nodiscard]] CounterValues counters(bool reset) {
    return once([&] { return backend_.counters(reset && !is_dry()); });
  }

  // The state of one run of composed executions.
  StandIns stand_ins;
  std::map<std::weak_ptr<const void>, std::shared_ptr<void>, std::owner_less<>> results;

 private:
  void run_inputs(Step& last);
  void run_barrier(Step& barrier);

  Backend& backend_;
  const Resources& resources_;
  Explanation* explanation_;
};

}  // namespace trivet::detail
