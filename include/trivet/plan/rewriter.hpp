#pragma once

#include <map>
#include <memory_resource>
#include <vector>

#include "trivet/plan/node.hpp"

namespace trivet::detail {

/// What a node does, as the rules of the layer that made it know it.
class Meaning {
 public:
  virtual ~Meaning() = default;
  /// A cheaper node with the same result, built on rewritten nodes alone; null where no rule applies.
  [[nodiscard]] virtual NodePtr rewrite(const NodePtr& node, Rewriter& rewriter) const = 0;
};

/// One pass of the rules over a plan, from its root down. Each node is rewritten once, so what was shared stays shared.
class Rewriter {
 public:
  /// A node with a stand-in counts as shared. Without `applies_rules`, nothing else is replaced.
  Rewriter(const Node& root, const StandIns& stand_ins, bool applies_rules, std::pmr::memory_resource& scratch);

  [[nodiscard]] NodePtr rewritten(const NodePtr& node);
  /// The same operation on other inputs.
  [[nodiscard]] static NodePtr with_inputs(const NodePtr& node, std::vector<NodePtr> inputs);
  /// Whether the plan as written reads the node more than once. A rule that dissolves such a node repeats its work.
  [[nodiscard]] bool is_shared(const Node& node) const;
  /// The node that `make` gave when it was first called with this description, so that equal nodes are computed once.
  [[nodiscard]] NodePtr shared(const std::vector<std::uintptr_t>& description, FunctionRef<NodePtr()> make);

 private:
  void count_readers(const Node& node);

  bool applies_rules_;
  std::pmr::map<const Node*, std::size_t> readers_;
  std::pmr::map<NodePtr, NodePtr> rewritten_;
  std::pmr::map<std::vector<std::uintptr_t>, NodePtr> shared_;
};

}  // namespace trivet::detail
