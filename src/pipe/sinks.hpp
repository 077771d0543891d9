#pragma once

#include "trivet/pipe/endpoints.hpp"
#include "trivet/plan/planner.hpp"

// What the sinks of pipes share.

namespace trivet::detail {

/// In a job's test, keeps the records in place of the sink of this name, and returns true.
bool captured(Planner& planner, const std::string& name, const Flow& records);

/// Writes `header` and then a step of texts, end to end, to a file or `-`.
void write_text_file(Planner& planner, StepPtr texts, const std::string& path, std::string_view header = {});
/// The same to a folder of parts. The texts may be `Keyed` by their subfolders.
void write_text_folder(Planner& planner, const StepPtr& texts, const std::string& path, const std::string& extension,
                       const std::string& header);

/// Fail now if `path` cannot be written.
void check_output(Planner& planner, const std::string& path);
void check_output_folder(Planner& planner, const std::string& path);

/// A line of names, or nothing if there are none.
[[nodiscard]] std::string header_line(const std::vector<std::string>& names, char separator);

/// A block of one text.
[[nodiscard]] std::shared_ptr<Batch<std::string>> text_block(Buffer<char> text);

}  // namespace trivet::detail
