#include "plan/explanation.hpp"

#include <fmt/core.h>

namespace trivet::detail {
namespace {

/// As a string of the DOT language.
std::string as_label(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c == '&' ? "&amp;" : c == '\n' ? "\\n" : std::string(1, c);
  }
  return out + '"';
}

}  // namespace

std::size_t Explanation::add_stage(const Step& last, std::string_view ending) {
  const std::string title =
      fmt::format("stage {} ({} task{})", ++stages_, last.partitions, last.partitions == 1 ? "" : "s");
  text_ += fmt::format("{}: {}\n", title, ending);
  boxes_ += fmt::format("  subgraph cluster_{0} {{\n    label={1};\n    stage_{0} [label={2}, shape=cylinder];\n",
                        stages_, as_label(title), as_label(ending));
  add_step(last, 1, fmt::format("stage_{}", stages_));
  boxes_ += "  }\n";
  return stages_;
}

void Explanation::add_choice(std::string_view choice) {
  if (!choice.empty()) text_ += fmt::format("waits for a measured size: {}\n", choice);
}

void Explanation::add_note(std::string_view choice) { text_ += fmt::format("chosen: {}\n", choice); }

std::string Explanation::graph() const { return "digraph plan {\n  node [shape=box];\n" + boxes_ + arrows_ + "}\n"; }

void Explanation::add_step(const Step& step, std::size_t depth, const std::string& reader) {
  text_.append(2 * depth, ' ');
  if (step.is_barrier() && !step.result) {
    text_ += fmt::format("output of stage {}\n", step.explained_as);
    arrows_ += fmt::format("  stage_{} -> {};\n", step.explained_as, reader);
    return;
  }
  std::string label = step.result ? fmt::format("stored result of {} bytes", step.result->measures.bytes) : step.name;
  if (!step.result && *step.remark != '\0') label += fmt::format(" [{}]", step.remark);
  if (const std::string_view file = step.where.file_name(); !step.result && !file.empty())
    label += fmt::format("  ({}:{})", file.substr(file.rfind('/') + 1), step.where.line());
  const std::string name = fmt::format("step_{}", ++steps_);
  text_ += label + '\n';
  boxes_ += fmt::format("    {} [label={}];\n", name, as_label(label));
  arrows_ += fmt::format("  {} -> {};\n", name, reader);
  for (const StepPtr& input : step.inputs) add_step(*input, depth + 1, name);
}

}  // namespace trivet::detail
