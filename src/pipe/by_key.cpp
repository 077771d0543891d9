// Group-by and join. Both shuffle `Keyed` blocks into a fixed number of hash buckets, and then measure them: each task
// of the next stage takes as many neighbouring buckets as suit its cache and its share of memory.

#include <bit>
#include <numeric>

#include "base/hash.hpp"
#include "base/key_table.hpp"
#include "pipe/steps.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t buckets = 256;
constexpr std::size_t bytes_per_task = std::size_t{2} << 20;
constexpr std::size_t routed_bytes = std::size_t{8} << 20;  // gathered before routing, so that each piece has some size

/// Positions in the order of their groups, stably, and where each group starts.
struct Grouping {
  Buffer<std::uint32_t> starts;
  Buffer<std::uint32_t> positions;

  Grouping(const Buffer<std::uint32_t>& groups, std::size_t count) : starts(count + 2, 0), positions(groups.size()) {
    for (const std::uint32_t group : groups) ++starts[group + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::uint32_t i = 0; i < groups.size(); ++i) positions[starts[groups[i] + 1]++] = i;
  }
  std::span<const std::uint32_t> operator[](std::size_t group) const {
    return {positions.data() + starts[group], starts[group + 1] - starts[group]};
  }
};

void route_by_key(const BlockPtr& block, RoutedSink send) {
  const Keyed& keyed = Keyed::of(*block);
  Buffer<std::uint32_t> destinations(keyed.size());
  for (std::size_t i = 0; i < keyed.size(); ++i) destinations[i] = part_of(keyed.keys[i], buckets);
  const Grouping grouping(destinations, buckets);
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    if (grouping[bucket].empty()) continue;
    const std::shared_ptr<Records> piece = keyed.fresh();
    piece->append(keyed, grouping[bucket]);
    send(bucket, piece);
  }
}

StepPtr shuffle_by_key(StepPtr keyed) { return shuffled(std::move(keyed), "shuffle by key", buckets, route_by_key); }

std::size_t tasks_for(const Planner& planner, std::uint64_t bytes) {
  const Resources& resources = planner.resources();
  const std::size_t each = std::clamp<std::size_t>(resources.share() / 4, 1, bytes_per_task);
  return std::min(buckets, std::bit_ceil(std::max(divide_up(bytes, each), resources.least_partitions)));
}

/// Folds the task's input by key. A partial fold starts afresh when it has used its share of memory.
void combine(Task& task, Combiner& combiner, bool partial) {
  KeyTable table;
  std::size_t value_bytes = 0;  // an estimate: each group is as large as the values that opened it
  const auto flush = [&] {
    if (table.size() > 0) task.emit(std::make_shared<Keyed>(table.take_keys(), combiner.take()));
    value_bytes = 0;
  };
  task.read(0, [&](const BlockPtr& block) {
    const Keyed& keyed = Keyed::of(*block);
    const std::size_t known = table.size();
    combiner.add(table.add(keyed.keys), *keyed.values);
    value_bytes += keyed.values->bytes() * (table.size() - known) / std::max<std::size_t>(keyed.size(), 1);
    if (partial && table.memory() + value_bytes > task.memory_share()) flush();
  });
  flush();
}

void gather_for_routing(Task& task) {
  std::shared_ptr<Records> gathered;
  std::size_t bytes = 0;
  task.read(0, [&](const BlockPtr& block) {
    append_records(gathered, Keyed::of(*block), Keyed::of(*block).size());
    bytes += block->bytes();
    if (bytes < std::min(routed_bytes, task.memory_share())) return;
    task.emit(std::exchange(gathered, nullptr));
    bytes = 0;
  });
  if (gathered) task.emit(gathered);
}

/// Holds input `held` in a hash table, and streams the other one past it.
void hash_join(Task& task, std::size_t held, const JoinFunction& join) {
  std::shared_ptr<Records> all;
  task.read(held, [&](const BlockPtr& block) { append_records(all, Keyed::of(*block), Keyed::of(*block).size()); });
  if (!all) return;
  const Keyed& table_side = Keyed::of(*all);
  KeyTable table;
  const Buffer<std::uint32_t> groups = table.add(table_side.keys);
  const Grouping matches(groups, table.size());

  std::array<Buffer<std::uint32_t>, 2> positions;
  task.read(1 - held, [&](const BlockPtr& block) {
    const Keyed& streamed = Keyed::of(*block);
    const auto flush = [&] {
      join(held == 0 ? table_side : streamed, positions[0], held == 0 ? streamed : table_side, positions[1],
           [&](const BlockPtr& out) { task.emit(out); });
      for (auto& side : positions) side.clear();
    };
    const Buffer<std::uint32_t> found = table.find(streamed.keys);
    for (std::uint32_t i = 0; i < found.size(); ++i) {
      if (found[i] == KeyTable::absent) continue;
      for (const std::uint32_t match : matches[found[i]]) {
        positions[held].push_back(match);
        positions[1 - held].push_back(i);
        if (positions[0].size() == batch_records) flush();
      }
    }
    flush();
  });
}

}  // namespace

NodePtr combine_node(NodePtr keyed, Where where, Decode keyed_states, MakeCombiner partial, MakeCombiner merge) {
  return make_node(
      {std::move(keyed)}, where,
      [=, partial = std::move(partial), merge = std::move(merge)](Planner& planner, std::vector<StepPtr> inputs) {
        StepPtr states = shuffle_by_key(apply(std::move(inputs[0]), "combine in each task", where, keyed_states,
                                              [partial](Task& task) { combine(task, *partial(), true); }));
        const std::size_t tasks = tasks_for(planner, planner.measure(states, "how many tasks group").bytes);
        StepPtr step = apply(std::move(states), "group by key", where, keyed_states,
                             [merge](Task& task) { combine(task, *merge(), false); });
        step->partitions = tasks;
        return step;
      });
}

NodePtr join_node(NodePtr left, NodePtr right, Where where, Decode decode, JoinFunction join) {
  return make_node(
      {std::move(left), std::move(right)}, where,
      [=, join = std::move(join)](Planner& planner, std::vector<StepPtr> inputs) {
        std::array<std::uint64_t, 2> bytes{};
        for (std::size_t side = 0; side < 2; ++side) {
          const Decode keyed = inputs[side]->decode;
          inputs[side] = shuffle_by_key(apply(std::move(inputs[side]), "gather", where, keyed, gather_for_routing));
          bytes[side] =
              planner.measure(inputs[side], side == 0 ? "" : "how many tasks join, and which side they hold").bytes;
        }
        const std::size_t held = bytes[0] < bytes[1] ? 0 : 1;
        return std::make_shared<Step>(Step{.name = "join by key",
                                           .where = where,
                                           .partitions = tasks_for(planner, bytes[0] + bytes[1]),
                                           .inputs = std::move(inputs),
                                           .decode = decode,
                                           .run = [held, join](Task& task) { hash_join(task, held, join); }});
      });
}

}  // namespace trivet::detail
