#pragma once

#include <map>
#include <string>

#include "trivet/plan/node.hpp"

namespace trivet::detail {

/// What a dry run builds. As text it has one paragraph a stage, with each operator above those that feed it. For
/// Graphviz it has a box for each stage.
class Explanation {
 public:
  /// Returns the stage's number. `ending` says where its output goes.
  std::size_t add_stage(const Step& last, std::string_view ending);
  void add_choice(std::string_view choice);
  void add_note(std::string_view choice);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string graph() const;

  /// Stand-ins for stored results, so that a persisted node is described once.
  std::map<NodePtr, StepPtr> materialized;

 private:
  /// `reader` is the name in the graph of what it feeds.
  void add_step(const Step& step, std::size_t depth, const std::string& reader);

  std::string text_;
  std::string boxes_;
  std::string arrows_;
  std::size_t stages_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace trivet::detail
