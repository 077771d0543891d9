#pragma once

#include "trivet/pipe/operators.hpp"
#include "trivet/plan/rewriter.hpp"

namespace trivet::detail {

/// What the rules know of a pipe's node.
struct PipeMeaning final : Meaning {
  enum class Emptied : std::uint8_t { always, by_all_inputs, by_any_input };

  Decode decode = nullptr;
  Emptied emptied = Emptied::by_all_inputs;
  /// Whether each key's records come from that key's alone, so that a key may as well be dropped from every input.
  bool is_per_key = false;
  bool is_keyed = false;  ///< whether it yields `Keyed` blocks
  bool is_concat = false;
  std::function<bool(std::string_view)> key_test = {};  ///< of a filter on keys
  std::size_t taken = SIZE_MAX;                         ///< of a `take`
  /// Of a sort: the same sort of its rewritten input, if only so many records from its front are wanted.
  std::function<NodePtr(NodePtr, std::size_t)> front_only = {};

  [[nodiscard]] NodePtr rewrite(const NodePtr& node, Rewriter& rewriter) const override;
};

/// A node that yields blocks of `decode`, and nothing where all its inputs are empty.
[[nodiscard]] Flow make_flow(std::vector<NodePtr> inputs, Where where, Lowering lower, PipeMeaning meaning);
[[nodiscard]] PipeMeaning yielding(Decode decode, bool is_keyed = false, bool is_per_key = false);

}  // namespace trivet::detail
