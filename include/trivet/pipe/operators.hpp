#pragma once

#include <functional>
#include <string>
#include <vector>

#include "trivet/pipe/batch.hpp"
#include "trivet/plan/execution.hpp"
#include "trivet/plan/node.hpp"

// The untyped operations behind `Pipe` and `Grouped`, compiled once. Typed code comes in as a loop over one block.

namespace trivet::detail {

using Where = std::source_location;
using BlockFunction = std::function<void(const BlockPtr&, BlockSink)>;

/// What the planner may assume of the keys after a function on blocks.
enum class Keys : std::uint8_t {
  other,
  /// Both sides are pairs or `Keyed`, and a record's key is that of the one that it came from, or encodes it.
  kept,
};

/// An untyped pipe.
struct Flow {
  NodePtr node;
  Decode decode;
  bool is_keyed = false;  ///< whether its blocks are `Keyed`
};

// Record by record.

[[nodiscard]] NodePtr empty_node(Decode decode);
[[nodiscard]] NodePtr map_node(NodePtr input, std::string name, Where where, Decode decode, BlockFunction transform);
[[nodiscard]] Flow map_flow(const Flow& input, std::string name, Where where, Decode decode, bool is_keyed, Keys keys,
                            BlockFunction transform);
/// The same blocks, each of which is shown to `look`.
[[nodiscard]] NodePtr inspect_node(const Flow& input, std::string name, Where where,
                                   std::function<void(const Records&)> look);
/// The records at the positions that `choose` appends.
[[nodiscard]] Flow filter_flow(const Flow& input, const char* name, Where where,
                               std::function<void(const Records&, Buffer<std::uint32_t>&)> choose);
/// The same, where that depends on the encoded key alone, as `test` does. It may then run before a shuffle.
[[nodiscard]] Flow filter_keys(const Flow& input, Where where, std::function<bool(std::string_view)> test,
                               std::function<void(const Records&, Buffer<std::uint32_t>&)> choose = {});
[[nodiscard]] NodePtr concat_node(const Flow& first, const Flow& second, Where where);
[[nodiscard]] NodePtr take_node(const Flow& input, Where where, std::size_t count);
[[nodiscard]] NodePtr sample_node(NodePtr input, Where where, double share, std::uint64_t seed);
[[nodiscard]] NodePtr shard_node(NodePtr input, Where where, std::size_t partitions);

/// `use` gets each block of `input`, and all of `small` as one block: null if it has no record.
[[nodiscard]] NodePtr beside_node(NodePtr input, NodePtr small, const char* name, Where where, Decode decode,
                                  std::function<void(const BlockPtr&, const Records*, BlockSink)> use);

[[noreturn]] void throw_no_value(Where where);

// By key. Inputs and results are `Keyed`.

[[nodiscard]] Flow under_one_key(const Flow& records, Where where, Decode keyed);
/// Keys whose values are `Unit`.
[[nodiscard]] BlockPtr without_values(Texts keys);
[[nodiscard]] Flow distinct_keys(const Flow& keyed, Where where);

/// A key with `Unit` for each distinct value of it. `encode` gives the values of a block as keys.
[[nodiscard]] Flow key_for_each_distinct(const Flow& keyed, Where where, Texts (*encode)(const Records&));

/// The states of the groups in one task, by number.
class Combiner {
 public:
  virtual ~Combiner() = default;
  /// Folds each value into its group. A group's first value comes when its number is the count of groups so far.
  virtual void add(Positions groups, const Records& values) = 0;
  /// The states, in order. None is left.
  virtual RecordsPtr take() = 0;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};
using MakeCombiner = std::function<std::unique_ptr<Combiner>()>;

/// Folds by key: with `partial` before the shuffle, and with `merge` on the partial states after it. Without a `merge`,
/// the records are shuffled as they are, and `partial` folds all of a key's.
[[nodiscard]] Flow combine_flow(const Flow& keyed, Where where, Decode states, MakeCombiner partial,
                                MakeCombiner merge);

/// The first `limit` values of each key of a ranked flow, together and in order, without their ranks.
[[nodiscard]] Flow order_groups(const Flow& ranked, Where where, Decode plain, std::size_t limit = SIZE_MAX);
/// A ranked flow in the opposite order. Ties stay as they are.
[[nodiscard]] Flow reverse_ranks(const Flow& ranked, Where where);

class Groups;
/// `use` gets the keys of a task in order, each with its values from every input.
[[nodiscard]] Flow cogroup_flow(std::vector<Flow> inputs, const char* name, Where where, Decode decode,
                                std::function<void(Groups&, BlockSink)> use);

inline constexpr std::uint32_t no_partner = ~std::uint32_t{0};

/// Some matches of a join: for each, the key, and a position in a block of values on either side or `no_partner`.
struct Matched {
  Texts keys;
  std::array<const Records*, 2> values;
  std::array<Positions, 2> positions;
};

enum class JoinMethod : std::uint8_t { measured, broadcast, skewed };

struct Join {
  std::array<bool, 2> keeps_unmatched;
  JoinMethod method;
  Decode decode;  ///< of the pairs that `pair_up` makes
  BlockPtr (*pair_up)(Matched&);
};
[[nodiscard]] NodePtr join_node(const Flow& left, const Flow& right, Where where, Join join);

/// The values of `Keyed` blocks in the order of their keys, in ordered partitions. Equal keys keep their order.
/// `ranked` decodes those blocks under one more key.
[[nodiscard]] NodePtr sort_node(const Flow& keyed, Where where, Decode values, Decode ranked);

// Results.

[[nodiscard]] std::vector<BlockPtr> collect_blocks(Planner& planner, const NodePtr& node);
[[nodiscard]] NodePtr materialize_node(Planner& planner, const NodePtr& node);

}  // namespace trivet::detail
