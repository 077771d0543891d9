#pragma once

#include <map>
#include <string>

#include "trivet/plan/node.hpp"

namespace trivet::detail {

/// The text that a dry run builds: one paragraph a stage, with each operator above those that feed it.
class Explanation {
 public:
  /// Returns the stage's number. `ending` says where its output goes.
  std::size_t add_stage(const Step& last, std::string_view ending);
  void add_choice(std::string_view choice);
  void add_note(std::string_view choice);

  [[nodiscard]] const std::string& text() const { return text_; }

  /// Stand-ins for stored results, so that a persisted node is described once.
  std::map<NodePtr, StepPtr> materialized;

 private:
  void add_step(const Step& step, std::size_t depth);

  std::string text_;
  std::size_t stages_ = 0;
};

}  // namespace trivet::detail
