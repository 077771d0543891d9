#pragma once

#include <functional>
#include <string>
#include <vector>

#include "trivet/io/input_path.hpp"
#include "trivet/pipe/batch.hpp"
#include "trivet/plan/execution.hpp"
#include "trivet/plan/node.hpp"

// The untyped operations behind `Pipe` and `Grouped`, compiled once. Typed code comes in as a loop over one block.

namespace trivet::detail {

using Where = std::source_location;
using BlockFunction = std::function<void(const BlockPtr&, BlockSink)>;
using RangeFunction = std::function<void(std::size_t begin, std::size_t end, BlockSink)>;

/// A source of `count` records that `produce` makes by position.
[[nodiscard]] NodePtr range_node(std::size_t count, Where where, Decode decode, RangeFunction produce);
[[nodiscard]] NodePtr lines_node(InputPath path, Where where);

[[nodiscard]] StepPtr map_blocks(StepPtr input, const char* name, Where where, Decode decode, BlockFunction transform);
[[nodiscard]] NodePtr map_node(NodePtr input, const char* name, Where where, Decode decode, BlockFunction transform);

/// The states of the groups in one task, by number.
class Combiner {
 public:
  virtual ~Combiner() = default;
  /// Folds each value into its group. A group's first value comes when its number is the count of groups so far.
  virtual void add(std::span<const std::uint32_t> groups, const Records& values) = 0;
  /// The states, in order. None is left.
  virtual std::shared_ptr<const Records> take() = 0;
};
using MakeCombiner = std::function<std::unique_ptr<Combiner>()>;

/// Folds `Keyed` blocks by key: with `partial` before the shuffle, and with `merge` on the partial states after it.
[[nodiscard]] NodePtr combine_node(NodePtr keyed, Where where, Decode keyed_states, MakeCombiner partial,
                                   MakeCombiner merge);

/// Gets the matches of a join: pairs of positions in a left and a right block.
using JoinFunction = std::function<void(const Keyed& left, std::span<const std::uint32_t> left_positions,
                                        const Keyed& right, std::span<const std::uint32_t> right_positions, BlockSink)>;
[[nodiscard]] NodePtr join_node(NodePtr left, NodePtr right, Where where, Decode decode, JoinFunction join);

/// The values of `Keyed` blocks, in the order of their keys, in one partition. Equal keys keep their order.
[[nodiscard]] NodePtr sort_node(NodePtr keyed, Where where, Decode values);

[[nodiscard]] NodePtr take_node(NodePtr input, Where where, std::size_t count);

/// Writes a pipe of texts, end to end. `tabular` refuses a name that promises another format than tab-separated text.
[[nodiscard]] Execution<void> write_texts(NodePtr texts, std::string path, bool tabular);

[[nodiscard]] std::vector<BlockPtr> collect_blocks(Planner& planner, const NodePtr& node);
[[nodiscard]] NodePtr materialize_node(Planner& planner, const NodePtr& node);

}  // namespace trivet::detail
