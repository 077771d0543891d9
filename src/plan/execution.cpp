#include "trivet/plan/execution.hpp"

#include <unordered_map>

#include "trivet/plan/planner.hpp"

namespace trivet {
namespace detail {
namespace {

/// Finds the nodes at which the plans of several roots meet.
class Meetings {
 public:
  explicit Meetings(const Nodes& roots) {
    for (std::size_t root = 0; root < roots.size(); ++root) visit(roots[root], root);
  }

  Nodes found;

 private:
  /// It stops at what an earlier root has reached. So all below a meeting is read through it, or is one too.
  void visit(const NodePtr& node, std::size_t root) {
    const auto [first, is_new] = first_roots_.emplace(node.get(), root);
    if (!is_new && first->second != root) found.push_back(node);
    for (std::size_t i = 0; is_new && i < node->inputs.size(); ++i) visit(node->inputs[i], root);
  }

  std::unordered_map<const Node*, std::size_t> first_roots_;
};

}  // namespace

void share_among(Planner& planner, const Nodes& roots, FunctionRef<void()> work) {
  const StandIns outer = planner.stand_ins;
  for (const NodePtr& node : Meetings(roots).found) {
    if (!planner.stand_ins.contains(node)) planner.stand_ins[node] = persisted_node(std::make_shared<Node>(*node), {});
  }
  try {
    work();
  } catch (...) {
    planner.stand_ins = outer;
    throw;
  }
  planner.stand_ins = outer;
}

std::shared_ptr<void>& result_in(Planner& planner, const std::shared_ptr<const void>& execution) {
  std::erase_if(planner.results, [](const auto& known) { return known.first.expired(); });
  return planner.results[execution];
}

bool is_dry(const Planner& planner) { return planner.is_dry(); }

}  // namespace detail

Execution<CounterValues> get_counters(bool reset) {
  return Execution<CounterValues>([reset](detail::Planner& planner) { return planner.counters(reset); });
}

}  // namespace trivet
