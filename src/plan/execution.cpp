#include "trivet/plan/execution.hpp"

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "base/restore.hpp"
#include "trivet/plan/planner.hpp"

namespace trivet {
namespace detail {
namespace {

void list_inputs_first(const NodePtr& node, std::unordered_set<const Node*>& seen, Nodes& list) {
  if (!seen.insert(node.get()).second) return;
  for (const NodePtr& input : node->inputs) list_inputs_first(input, seen, list);
  list.push_back(node);
}

/// The nodes that several plans read. Each root is a plan, and so is each such meeting.
Nodes meetings(const Nodes& roots) {
  constexpr std::size_t several = SIZE_MAX;
  std::unordered_map<const Node*, std::size_t> plans;
  const auto read = [&](const NodePtr& node, std::size_t plan) {
    if (std::size_t& first = plans.try_emplace(node.get(), plan).first->second; first != plan) first = several;
  };
  std::unordered_set<const Node*> seen;
  Nodes all;
  for (std::size_t root = 0; root < roots.size(); ++root) {
    read(roots[root], root);
    list_inputs_first(roots[root], seen, all);
  }
  Nodes found;
  for (const NodePtr& node : std::views::reverse(all)) {
    const std::size_t own = plans.at(node.get());
    if (own == several) found.push_back(node);
    for (const NodePtr& input : node->inputs) read(input, own == several ? roots.size() + found.size() : own);
  }
  return found;
}

}  // namespace

void share_among(Planner& planner, const Nodes& roots, FunctionRef<void()> work) {
  const Restore outer(planner.stand_ins);
  for (const NodePtr& node : meetings(roots)) {
    if (!planner.stand_ins.contains(node)) planner.stand_ins[node] = persisted_node(std::make_shared<Node>(*node), {});
  }
  work();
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
