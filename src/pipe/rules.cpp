// The rules for pipes. A filter on keys moves before the shuffles of those keys, empty inputs empty their readers, and
// a sort of which only the front is taken keeps only that. The planner does the rest as it lowers: it fuses maps, lets
// a union flow into its reader, and drops a shuffle of records that already lie by their key.

#include "pipe/rules.hpp"

namespace trivet::detail {
namespace {

const PipeMeaning* meaning_of(const NodePtr& node) { return dynamic_cast<const PipeMeaning*>(node->meaning.get()); }

bool is_empty(const NodePtr& node) {
  return meaning_of(node) != nullptr && meaning_of(node)->emptied == PipeMeaning::Emptied::always;
}

/// `node`, rewritten, without the keys that fail `test`; null if no `Keyed` node is reached to drop them from.
NodePtr with_keys_dropped(const NodePtr& node, const std::function<bool(std::string_view)>& test, Rewriter& rewriter) {
  const PipeMeaning* const meaning = meaning_of(node);
  if (meaning == nullptr) return nullptr;
  if (meaning->is_per_key && !rewriter.is_shared(*node)) {
    std::vector<NodePtr> inputs;
    for (const NodePtr& input : node->inputs) inputs.push_back(with_keys_dropped(input, test, rewriter));
    if (!std::ranges::contains(inputs, nullptr)) return Rewriter::with_inputs(node, std::move(inputs));
  }
  return meaning->is_keyed ? filter_keys({rewriter.rewritten(node), meaning->decode, true}, {}, test).node : nullptr;
}

}  // namespace

NodePtr PipeMeaning::rewrite(const NodePtr& node, Rewriter& rewriter) const {
  const NodePtr& first = node->inputs[0];
  if (NodePtr early = key_test ? with_keys_dropped(first, key_test, rewriter) : nullptr) return early;
  const PipeMeaning* const below = meaning_of(first);
  if (taken != SIZE_MAX && below != nullptr && below->front_only && !rewriter.is_shared(*first))
    return Rewriter::with_inputs(node, {below->front_only(rewriter.rewritten(first->inputs[0]), taken)});

  std::vector<NodePtr> inputs;
  for (const NodePtr& input : node->inputs) inputs.push_back(rewriter.rewritten(input));
  const auto empties = std::ranges::count_if(inputs, is_empty);
  if (empties == std::ssize(inputs) || (empties > 0 && emptied == Emptied::by_any_input)) return empty_node(decode);
  if (is_concat && empties > 0) return *std::ranges::find_if_not(inputs, is_empty);
  return Rewriter::with_inputs(node, std::move(inputs));
}

PipeMeaning yielding(Decode decode, bool is_keyed, bool is_per_key) {
  PipeMeaning meaning;
  meaning.decode = decode;
  meaning.is_keyed = is_keyed;
  meaning.is_per_key = is_per_key;
  return meaning;
}

Flow make_flow(std::vector<NodePtr> inputs, Where where, Lowering lower, PipeMeaning meaning) {
  Flow flow = {nullptr, meaning.decode, meaning.is_keyed};
  flow.node = make_node(std::move(inputs), where, std::move(lower), std::make_shared<PipeMeaning>(std::move(meaning)));
  return flow;
}

}  // namespace trivet::detail
