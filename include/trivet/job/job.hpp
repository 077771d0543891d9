#pragma once

#include <functional>
#include <string>

#include "trivet/engine/engine.hpp"
#include "trivet/job/args.hpp"
#include "trivet/plan/planner.hpp"

namespace trivet {

/// Where and with how much a job runs: what `run_job` reads from the command line.
struct JobOptions {
  EngineOptions engine = {};
  /// A master such as `yarn`. Then `engine.memory` is the budget of each task, 2 GiB by default.
  std::string spark = {};
  std::vector<std::string> spark_settings = {};  ///< as `NAME=VALUE`
  std::optional<PlanFormat> explain = {};
  std::string stats = {};  ///< a file for times, peak memory and bytes spilled, as JSON
};

namespace detail {
struct JobStarter;
}

class Job;
using JobFunction = std::function<void(Job&)>;

/// A program's engine and arguments.
///
/// Where tasks run in other processes, each of them runs the job function again, with every earlier `run` answered
/// from the driver's log. So the function must build the same plans each time, and leave clocks, random seeds and side
/// effects to `once`.
class Job {
 public:
  [[nodiscard]] const Args& args() const { return args_; }
  [[nodiscard]] Engine& engine() { return engine_; }

  /// As `Engine::run`. With `--explain`, the first run that has stages prints them and ends the job.
  template <Runnable Work>
  auto run(const Work& work) {
    if constexpr (std::is_void_v<decltype(engine_.run(work))>) {
      engine_.run(work);
      end_if_explained();
    } else {
      auto result = engine_.run(work);
      end_if_explained();
      return result;
    }
  }

  /// Calls `action` in the driver alone. Every process gets its result, which must be encodable.
  template <class F>
  auto once(const F& action) {
    return engine_.run(Execution<decltype(action())>([&](detail::Planner& planner) { return planner.once(action); }));
  }

 private:
  struct Explained {};
  friend class JobTest;
  friend struct detail::JobStarter;

  Job(const EngineOptions& options, Args args, bool explaining)
      : engine_(options), args_(std::move(args)), explaining_(explaining) {}
  [[nodiscard]] detail::EngineState& state() const { return *engine_.state_; }
  void end_if_explained() const;

  Engine engine_;
  Args args_;
  bool explaining_;
};

/// The whole of a job's `main`. It takes `--threads`, `--memory`, `--temp-dir`, `--spark`, `--explain`, `--stats` and
/// `--help`, calls `function`, and reports what that throws, and the counters. Returns 0, 1 for bad data or I/O, or 2
/// for wrong usage.
int run_job(int argc, char** argv, const JobFunction& function);

/// The same, for a program that declares its own options.
int run_job(int argc, char** argv, const Usage& usage, const JobFunction& function);

/// The same, for a program that parses its own command line. `Job::args` is empty.
int run_job(int argc, char** argv, const JobOptions& options, const JobFunction& function);

}  // namespace trivet
