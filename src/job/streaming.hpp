#pragma once

#include "trivet/job/script.hpp"

// What the ways to run a `JobConf` share.

namespace trivet::detail {

/// Without the tab behind them. `count` is at least 1.
[[nodiscard]] std::string_view first_fields(std::string_view line, std::size_t count);
/// With spaces for its line ends.
[[nodiscard]] std::string on_one_line(std::string_view text, std::string_view also_replaced = {});

/// Runs a phase to its end. `place` names a line for an error, given its number. `counts` are as for `LineInput`.
void run_phase(const Phase& phase, FunctionRef<std::string_view()> more, Collector& out,
               FunctionRef<std::string(std::uint64_t)> place, const std::uint64_t* counts = nullptr);

/// With its defaults filled in. Throws `UsageError` if its parts do not fit together.
[[nodiscard]] JobConf settled(JobConf conf);

/// From standard input to standard output, with counters and status on standard error.
void stream_phase(const Phase& phase);

/// The words of the `mapred streaming` command for a settled job. `options` go to every task.
[[nodiscard]] std::vector<std::string> hadoop_command(const JobConf& conf, const std::vector<std::string>& inputs,
                                                      const std::string& output,
                                                      const std::vector<std::string>& options,
                                                      const std::vector<std::string>& settings);

/// Hadoop cuts a task's command at spaces, and expands variables in it. So each word behind this one is
/// percent-encoded.
inline constexpr std::string_view encoded_mark = "--percent-encoded";

}  // namespace trivet::detail
