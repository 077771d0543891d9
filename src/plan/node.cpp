#include "trivet/plan/node.hpp"

#include <fmt/core.h>

#include <mutex>

#include "trivet/base/error.hpp"
#include "trivet/plan/planner.hpp"

namespace trivet::detail {
namespace {

std::size_t depth_after(const std::vector<NodePtr>& inputs, std::source_location where) {
  std::size_t depth = 0;
  for (const NodePtr& input : inputs) depth = std::max(depth, input->depth + 1);
  if (depth > deepest_plan) {
    throw TooDeep(fmt::format("{}:{}: a chain of more than {} operations\n  in a loop, run materialize() at each step",
                              where.file_name(), where.line(), deepest_plan));
  }
  return depth;
}

class Persisted {
 public:
  explicit Persisted(NodePtr source) : source_(std::move(source)) {}

  StepPtr get(Planner& planner) {
    const std::scoped_lock lock(mutex_);
    if (!source_) return result_;
    StepPtr result = planner.materialize(source_);
    if (!planner.is_dry()) {
      result_ = result;
      source_.reset();
    }
    return result;
  }

 private:
  std::mutex mutex_;
  NodePtr source_;
  StepPtr result_;
};

}  // namespace

NodePtr make_node(std::vector<NodePtr> inputs, std::source_location where, Lowering lower,
                  std::shared_ptr<const Meaning> meaning) {
  const std::size_t depth = depth_after(inputs, where);
  return std::make_shared<Node>(Node{std::move(inputs), std::move(lower), depth, std::move(meaning)});
}

NodePtr stored_node(StepPtr barrier) {
  return make_node({}, {}, [barrier = std::move(barrier)](Planner&, const auto&) { return barrier; });
}

// The input is hidden from the planner, which would otherwise plan it, and so read its files, on every run.
NodePtr persisted_node(NodePtr input, std::source_location where) {
  const std::size_t depth = depth_after({input}, where);
  auto state = std::make_shared<Persisted>(std::move(input));
  return std::make_shared<Node>(
      Node{{}, [state](Planner& planner, const auto&) { return state->get(planner); }, depth});
}

}  // namespace trivet::detail
