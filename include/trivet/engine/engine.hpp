#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "trivet/base/function_ref.hpp"
#include "trivet/base/progress.hpp"
#include "trivet/plan/execution.hpp"

namespace trivet {

struct EngineOptions {
  /// 0: as many as the process may use. More than that takes a `ThreadLimit`. Results do not depend on it.
  std::size_t threads = 0;
  /// The budget in bytes; past it, data spills to disk. 0: three quarters of what the process may use.
  std::size_t memory = 0;
  /// Where spilled data goes. Empty: `TMPDIR`, or /tmp.
  std::string temp_dir = {};
  /// Cut data into at least this many partitions, however small it is: 16 gives every matrix a 4 x 4 grid.
  /// 0: `TRIVET_TEST_PARTITIONS`, or 1.
  std::size_t partitions = 0;
  /// For tests: send every block through its encoding and the disk. `TRIVET_TEST_SPILL` sets it too.
  bool spill_everything = false;
  /// False computes every formula as it is written.
  bool optimize = true;
  /// While this is true, runs stop soon and throw `Interrupted`. Another thread or a signal handler may set it.
  const std::atomic<bool>* interrupt = nullptr;
  /// Hears of text read, of multiplications in products of matrices, and of the steps of iterations.
  ProgressCallback progress = {};
};

/// Totals since the engine started.
struct EngineStats {
  std::uint64_t stages = 0;
  std::uint64_t tasks = 0;
  std::uint64_t bytes_between_stages = 0;  ///< on a cluster, these are shuffled
  std::uint64_t bytes_spilled = 0;
  std::uint64_t peak_bytes = 0;  ///< the most that was charged to the budget at one time
};

enum class PlanFormat : std::uint8_t { text, graphviz };

namespace detail {
struct EngineState;
}

/// Runs pipes and matrix formulas on its own threads and memory budget. Engines share nothing, and any thread may call
/// `run`. Materialized results stay valid after their engine is gone.
class Engine {
 public:
  explicit Engine(const EngineOptions& options = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Does the work and returns its result. An exception from a user's function arrives here with its own type; it
  /// leaves existing files whole and the engine usable.
  template <Runnable Work>
  auto run(const Work& work) {
    using T = decltype(work.run_on(std::declval<detail::Planner&>()));
    if constexpr (std::is_void_v<T>) {
      enter([&](detail::Planner& planner) { work.run_on(planner); });
    } else {
      std::optional<T> result;
      enter([&](detail::Planner& planner) { result.emplace(work.run_on(planner)); });
      return T(*std::move(result));
    }
  }

  /// The stages that `run` would take. It looks at the heads of input files and the sizes of stored results, and
  /// computes and writes nothing else.
  template <Runnable Work>
  [[nodiscard]] std::string explain(const Work& work, PlanFormat format = PlanFormat::text) {
    return explain_all([&] { static_cast<void>(run(work)); }, format);
  }
  /// The stages of all runs that `program` starts on this engine. They return zeros and empty results meanwhile, so no
  /// other thread may use the engine.
  [[nodiscard]] std::string explain_all(detail::FunctionRef<void()> program, PlanFormat format = PlanFormat::text);

  [[nodiscard]] EngineStats stats() const;
  /// The sums of all `Counter`s so far.
  [[nodiscard]] CounterValues counters() { return run(get_counters()); }
  /// For reporting work that spans several runs, such as a loop.
  [[nodiscard]] Meter meter(Progress::Unit unit, std::uint64_t total);

 private:
  friend class Job;
  void enter(detail::FunctionRef<void(detail::Planner&)> work);

  std::unique_ptr<detail::EngineState> state_;
};

/// Lets the whole process use `threads` threads while it lives, even on fewer cores. It is for `main`, not libraries.
class ThreadLimit {
 public:
  explicit ThreadLimit(std::size_t threads);

 private:
  std::shared_ptr<void> control_;
};

}  // namespace trivet
