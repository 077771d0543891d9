#pragma once

#include <functional>
#include <memory>
#include <source_location>
#include <vector>

#include "trivet/base/error.hpp"
#include "trivet/plan/step.hpp"

namespace trivet::detail {

class Meaning;
class Planner;
class Rewriter;
struct Node;
using NodePtr = std::shared_ptr<const Node>;

/// Turns the steps of a node's inputs into the node's own. It may ask the planner to run and measure them first.
using Lowering = std::function<StepPtr(Planner&, std::vector<StepPtr> inputs)>;

/// The logical plan: an immutable, untyped description of one operation. Pipes and matrices are handles on nodes.
struct Node {
  std::vector<NodePtr> inputs;
  Lowering lower;
  std::size_t depth = 0;                        ///< the longest chain of unevaluated operations that ends here
  std::shared_ptr<const Meaning> meaning = {};  ///< null where no rule knows the operation
};

/// For some nodes, others with the same result that are to be planned in their place.
using StandIns = std::map<NodePtr, NodePtr>;

/// Planning and running recurse along a chain, so its length has a limit.
inline constexpr std::size_t deepest_plan = 1000;

class TooDeep : public UsageError {
 public:
  using UsageError::UsageError;
};

/// Throws `TooDeep`, naming `where`, past `deepest_plan`.
[[nodiscard]] NodePtr make_node(std::vector<NodePtr> inputs, std::source_location where, Lowering lower,
                                std::shared_ptr<const Meaning> meaning = {});

/// A node for a barrier that has run.
[[nodiscard]] NodePtr stored_node(StepPtr barrier);

/// A node that computes `input` when it is first needed, and keeps the result for as long as it lives.
[[nodiscard]] NodePtr persisted_node(NodePtr input, std::source_location where);

}  // namespace trivet::detail
