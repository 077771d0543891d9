#pragma once

#include "trivet/job/job.hpp"

namespace trivet::detail {

/// The options that every job takes.
extern const std::vector<Option> job_options;

[[nodiscard]] std::string help_for(const std::string& program, const Usage& usage);
/// Throws `UsageError` for an option that neither `usage` nor every job has.
void require_known(const Args& args, const Usage& usage);
[[nodiscard]] JobOptions job_options_in(const Args& args);

}  // namespace trivet::detail
