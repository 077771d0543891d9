#include "trivet/plan/rewriter.hpp"

namespace trivet::detail {

Rewriter::Rewriter(const Node& root, const StandIns& stand_ins, bool applies_rules, std::pmr::memory_resource& scratch)
    : applies_rules_(applies_rules),
      readers_(&scratch),
      rewritten_(stand_ins.begin(), stand_ins.end(), &scratch),
      shared_(&scratch) {
  count_readers(root);
  for (const auto& [node, other] : stand_ins) readers_[node.get()] += 2;
}

void Rewriter::count_readers(const Node& node) {
  if (readers_[&node]++ > 0) return;
  for (const NodePtr& input : node.inputs) count_readers(*input);
}

bool Rewriter::is_shared(const Node& node) const {
  const auto found = readers_.find(&node);
  return found != readers_.end() && found->second > 1;
}

NodePtr Rewriter::with_inputs(const NodePtr& node, std::vector<NodePtr> inputs) {
  if (inputs == node->inputs) return node;
  return make_node(std::move(inputs), {}, [node](Planner& planner, std::vector<StepPtr> steps) {
    return node->lower(planner, std::move(steps));
  });
}

NodePtr Rewriter::rewritten(const NodePtr& node) {
  if (const auto known = rewritten_.find(node); known != rewritten_.end()) return known->second;
  if (node->inputs.empty()) return node;
  NodePtr result = node->meaning && applies_rules_ ? node->meaning->rewrite(node, *this) : nullptr;
  if (!result) {
    std::vector<NodePtr> inputs = node->inputs;
    for (NodePtr& input : inputs) input = rewritten(input);
    result = with_inputs(node, std::move(inputs));
  }
  return rewritten_[node] = result;
}

NodePtr Rewriter::shared(const std::vector<std::uintptr_t>& description, FunctionRef<NodePtr()> make) {
  NodePtr& node = shared_[description];
  if (!node) node = make();
  return node;
}

}  // namespace trivet::detail
