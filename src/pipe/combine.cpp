// Folding by key in hash tables: in each task before the shuffle, and once more after it.

#include <numeric>

#include "base/key_table.hpp"
#include "pipe/rules.hpp"
#include "pipe/shuffle.hpp"

namespace trivet::detail {
namespace {

/// From this many groups on, a table no longer fits the cache, and must earn its keep.
constexpr std::size_t cached_groups = std::size_t{1} << 16;

void combine_all(Task& task, Combiner& combiner, std::size_t most_groups) {
  KeyTable table;
  table.reserve(std::min(most_groups, cached_groups));
  task.read(0,
            [&](const BlockPtr& block) { combiner.add(table.add(Keyed::of(*block).keys), *Keyed::of(*block).values); });
  if (table.size() > 0) task.emit(std::make_shared<Keyed>(table.take_keys(), combiner.take()));
}

/// It starts afresh when it has used its share of memory. Where keys hardly repeat, it gives up on the table, and each
/// record becomes a state of its own.
void combine_what_pays(Task& task, Combiner& combiner) {
  KeyTable table;
  std::size_t records = 0;
  std::size_t bytes = 0;  // of the states when they were last measured, and of the values since
  bool pays = true;
  const auto flush = [&] {
    if (table.size() > 0) task.emit(std::make_shared<Keyed>(table.take_keys(), combiner.take()));
    records = bytes = 0;
  };
  task.read(0, [&](const BlockPtr& block) {
    const Keyed& keyed = Keyed::of(*block);
    if (!pays) {
      Buffer<std::uint32_t> own(keyed.size());
      std::ranges::iota(own, 0U);
      combiner.add(own, *keyed.values);
      task.emit(keyed.with(combiner.take()));
      return;
    }
    const std::size_t before = table.size();
    combiner.add(table.add(keyed.keys), *keyed.values);
    records += keyed.size();
    bytes += keyed.values->bytes();
    const bool has_doubled = std::bit_width(before) < std::bit_width(table.size());
    if (has_doubled || bytes > task.memory_share()) bytes = combiner.bytes();
    pays = !has_doubled || table.size() < cached_groups || 10 * table.size() < 9 * records;
    if (!pays || table.memory() + bytes > task.memory_share() * 3 / 4) {
      bytes = combiner.bytes();
      if (!pays || table.memory() + bytes > task.memory_share() / 2) flush();
    }
  });
  flush();
}

class NoStates final : public Combiner {
 public:
  void add(Positions groups, const Records& /*values*/) override {
    for (const std::uint32_t group : groups) count_ = std::max(count_, group + 1);
  }
  RecordsPtr take() override { return Batch<Unit>::with({Buffer<Unit>(std::exchange(count_, 0))}); }
  [[nodiscard]] std::size_t bytes() const override { return count_; }

 private:
  std::uint32_t count_ = 0;
};

}  // namespace

BlockPtr without_values(Texts keys) {
  const std::size_t count = keys.size();
  return std::make_shared<Keyed>(std::move(keys), Batch<Unit>::with({Buffer<Unit>(count)}));
}

Flow distinct_keys(const Flow& keyed, Where where) {
  const MakeCombiner make = [] { return std::make_unique<NoStates>(); };
  return combine_flow(keyed, where, &Keyed::decode<Unit>, make, make);
}

// A pair is its key, its value and the key's length: seven bits a byte, with the eighth set in all but the first.
Flow key_for_each_distinct(const Flow& keyed, Where where, Texts (*encode)(const Records&)) {
  constexpr std::size_t base = 128;
  const auto join = [encode](const BlockPtr& block, BlockSink out) {
    const Texts& keys = Keyed::of(*block).keys;
    const Texts values = encode(*Keyed::of(*block).values);
    Texts pairs;
    pairs.reserve(keys.size(), keys.joined().size() * 2 + values.joined().size() + keys.size());
    for (std::size_t i = 0; i < keys.size(); pairs.finish(), ++i) {
      char* end =
          copy_padded(values[i], copy_padded(keys[i], pairs.open().room(2 * keys[i].size() + values[i].size() + 1)));
      *end++ = static_cast<char>(keys[i].size() % base);
      for (std::size_t rest = keys[i].size() / base; rest > 0; rest /= base)
        *end++ = static_cast<char>(base + rest % base);
      pairs.open().end_at(end);
    }
    out(without_values(std::move(pairs)));
  };
  const auto cut = [](const BlockPtr& block, BlockSink out) {
    const Texts& pairs = Keyed::of(*block).keys;
    for (std::size_t first = 0; first < pairs.size(); first += batch_records) {
      Texts keys;
      keys.reserve_like(batch_records, pairs);
      for (std::size_t i = first; i < std::min(pairs.size(), first + batch_records); ++i) {
        std::size_t length = 0;
        for (std::size_t at = pairs[i].size(), digit = base; digit >= base;) {
          digit = static_cast<unsigned char>(pairs[i][--at]);
          length = length * base + digit % base;
        }
        keys.push_padded(pairs[i].substr(0, length));
      }
      out(without_values(std::move(keys)));
    }
  };
  constexpr Decode decode = &Keyed::decode<Unit>;
  const Flow pairs = distinct_keys(map_flow(keyed, "key by the pair", where, decode, true, Keys::other, join), where);
  return map_flow(pairs, "drop the values", where, decode, true, Keys::other, cut);
}

Flow combine_flow(const Flow& keyed, Where where, Decode states, MakeCombiner partial, MakeCombiner merge) {
  const auto lower = [=, partial = std::move(partial), merge = std::move(merge)](Planner& planner,
                                                                                 std::vector<StepPtr> inputs) {
    const bool is_in_place = inputs[0]->by_key;
    std::size_t tasks = inputs[0]->partitions;
    std::size_t records = 0;  // in each task
    if (!is_in_place) {
      if (merge) {
        inputs[0] = apply(std::move(inputs[0]), "combine in each task", where, states,
                          [partial](Task& task) { combine_what_pays(task, *partial()); });
      }
      std::vector<std::uint64_t> bytes;
      tasks = align_by_key(planner, inputs, bytes);
      records = planner.measure(inputs[0]).counters[shuffled_records] / tasks;
    }
    StepPtr step = apply(
        std::move(inputs[0]), "group by key", where, states,
        [records, make = is_in_place || !merge ? partial : merge](Task& task) { combine_all(task, *make(), records); });
    step->partitions = tasks;
    step->by_key = true;
    step->remark = is_in_place ? "shuffle dropped: the keys are in place" : "";
    return step;
  };
  return make_flow({keyed.node}, where, lower, yielding(states, true, true));
}

}  // namespace trivet::detail
