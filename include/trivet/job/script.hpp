#pragma once

#include "trivet/job/job.hpp"
#include "trivet/job/phase.hpp"

namespace trivet {

/// A job of a mapper and perhaps a combiner and a reducer.
struct JobConf {
  std::string name = {};
  Phase mapper = {};    ///< default: each line as it is
  Phase combiner = {};  ///< needs a reducer
  Phase reducer = {};   ///< without one, nothing is sorted, and the output has the order of the input
  /// Lines that agree on so many fields go to one reducer task. Default: those of the reducer's key.
  std::size_t partition_fields = 0;
  /// Hadoop sorts by so many fields, as bytes; more than the key's give a secondary sort. A local run sorts by all.
  std::size_t sort_fields = 0;
  /// On Hadoop. Default: what the cluster's settings say.
  std::size_t reduce_tasks = 0;

  /// Runs it on an engine. `output` is a folder for parts, or `-`.
  Execution<void> run(InputPath input, std::string output,
                      std::source_location where = std::source_location::current()) const;
};

/// The whole of a script's `main`: `--map`, `--combine` or `--reduce` from standard input to standard output, or
/// `--run local IN OUT`, or `--run hadoop IN OUT`. It takes the options of `run_job` too.
int run_script(int argc, char** argv, const JobConf& conf);

/// The same for a script with options of its own, which reach every task on Hadoop too.
int run_script(int argc, char** argv, Usage usage, const std::function<JobConf(const Args&)>& configure);

}  // namespace trivet
