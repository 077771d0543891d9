#include "plan/explanation.hpp"

#include <fmt/core.h>

namespace trivet::detail {

std::size_t Explanation::add_stage(const Step& last, std::string_view ending) {
  text_ +=
      fmt::format("stage {} ({} task{}): {}\n", ++stages_, last.partitions, last.partitions == 1 ? "" : "s", ending);
  add_step(last, 1);
  return stages_;
}

void Explanation::add_choice(std::string_view choice) {
  if (!choice.empty()) text_ += fmt::format("waits for a measured size: {}\n", choice);
}

void Explanation::add_note(std::string_view choice) { text_ += fmt::format("chosen: {}\n", choice); }

void Explanation::add_step(const Step& step, std::size_t depth) {
  text_.append(2 * depth, ' ');
  if (step.is_barrier()) {
    text_ += step.result ? fmt::format("stored result of {} bytes\n", step.result->measures.bytes)
                         : fmt::format("output of stage {}\n", step.explained_as);
    return;
  }
  text_ += step.name;
  if (*step.remark != '\0') text_ += fmt::format(" [{}]", step.remark);
  if (const std::string_view file = step.where.file_name(); !file.empty()) {
    text_ += fmt::format("  ({}:{})", file.substr(file.rfind('/') + 1), step.where.line());
  }
  text_ += '\n';
  for (const StepPtr& input : step.inputs) add_step(*input, depth + 1);
}

}  // namespace trivet::detail
