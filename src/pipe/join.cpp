// Joins hold one side in a hash table, and stream the other past it. The side that looks smaller is measured first. If
// it is small, every task gets all of it, and the other side is neither stored nor shuffled. Otherwise both are
// shuffled, and each task holds its share of the smaller.

#include "base/key_table.hpp"
#include "pipe/grouping.hpp"
#include "pipe/rules.hpp"
#include "pipe/shuffle.hpp"
#include "pipe/steps.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t most_broadcast_bytes = std::size_t{48} << 20;

/// One side of a join, by key.
struct Held {
  std::shared_ptr<const Records> all;
  KeyTable table;
  Grouping matches;  ///< empty where each key has one record, whose position is then its number

  explicit Held(std::shared_ptr<const Records> records) : all(std::move(records)) {
    if (!all) return;
    table.reserve(all->size());
    const Buffer<std::uint32_t> groups = table.add(Keyed::of(*all).keys);
    if (table.size() < groups.size()) matches = Grouping(groups, table.size());
  }
};

class Prober {
 public:
  Prober(Task& task, const Join& join, Held& held, std::size_t held_side)
      : task_(task), join_(join), held_(held), side_(held_side) {}

  void run(std::size_t streamed_input) {
    if (join_.keeps_unmatched[side_] && held_.all) is_matched_ = Buffer<bool>(held_.all->size(), false);
    task_.read(streamed_input, [&](const BlockPtr& block) { probe(Keyed::of(*block)); });
    for (std::uint32_t i = 0; i < is_matched_.size(); ++i) {
      if (!is_matched_[i]) add(nullptr, no_partner, i);
    }
    flush(nullptr);
  }

 private:
  void probe(const Keyed& streamed) {
    const Buffer<std::uint32_t> found = held_.table.find(streamed.keys);
    for (std::uint32_t i = 0; i < found.size(); ++i) {
      if (found[i] == KeyTable::absent) {
        if (join_.keeps_unmatched[1 - side_]) add(&streamed, i, no_partner);
        continue;
      }
      for (const std::uint32_t match :
           held_.matches.starts.empty() ? Positions(&found[i], 1) : held_.matches[found[i]]) {
        if (!is_matched_.empty()) is_matched_[match] = true;
        add(&streamed, i, match);
      }
    }
    flush(&streamed);
  }

  void add(const Keyed* streamed, std::uint32_t own, std::uint32_t match) {
    positions_[1 - side_][count_] = own;
    positions_[side_][count_] = match;
    if (++count_ == batch_records) flush(streamed);
  }

  void flush(const Keyed* streamed) {
    if (count_ == 0) return;
    Matched matched = {{}, {}, {Positions(positions_[0].data(), count_), Positions(positions_[1].data(), count_)}};
    const Keyed* const held = held_.all ? &Keyed::of(*held_.all) : nullptr;
    matched.values[side_] = held == nullptr ? nullptr : held->values.get();
    matched.values[1 - side_] = streamed == nullptr ? nullptr : streamed->values.get();
    streamed != nullptr ? matched.keys.gather(streamed->keys, matched.positions[1 - side_])
                        : matched.keys.gather(Keyed::of(*held_.all).keys, matched.positions[side_]);
    count_ = 0;
    task_.emit(join_.pair_up(matched));
  }

  Task& task_;
  const Join& join_;
  Held& held_;
  std::size_t side_;
  Buffer<bool> is_matched_;
  std::array<std::array<std::uint32_t, batch_records>, 2> positions_{};
  std::size_t count_ = 0;
};

StepPtr broadcast_join(std::vector<StepPtr> inputs, std::size_t held, const Join& join, Where where) {
  const bool stays_by_key = inputs[1 - held]->by_key;
  StepPtr step =
      with_broadcast(std::move(inputs[1 - held]), std::move(inputs[held]), "join by key", where, join.decode,
                     [join, held, table = std::make_shared<Once<Held>>()](Task& task) {
                       Prober(task, join, table->get([&] { return Held(read_whole(task, 1)); }), held).run(0);
                     });
  step->remark = held == 0 ? "the left side goes to every task" : "the right side goes to every task";
  step->by_key = stays_by_key;
  return step;
}

StepPtr shuffled_join(Planner& planner, std::vector<StepPtr> inputs, const Join& join, Where where) {
  std::vector<std::uint64_t> bytes;
  const std::size_t tasks = align_by_key(planner, inputs, bytes);
  const std::size_t held = bytes[0] < bytes[1] ? 0 : 1;
  StepPtr step = source_step("join by key", where, tasks, 0, join.decode, [join, held](Task& task) {
    // A heavy key may be on the side that is smaller elsewhere. On both sides, it would give an enormous result anyway.
    for (const auto& [side, most_bytes] :
         {std::pair(held, task.memory_share()), {1 - held, task.memory_share()}, {held, SIZE_MAX}}) {
      if (const auto records = read_at_most(task, side, most_bytes)) {
        Held table(*records);
        return Prober(task, join, table, side).run(1 - side);
      }
    }
  });
  step->inputs = std::move(inputs);
  step->by_key = true;
  return step;
}

StepPtr measured_join(Planner& planner, std::vector<StepPtr> inputs, const Join& join, Where where) {
  const Resources& resources = planner.resources();
  const std::size_t smaller = input_bytes(*inputs[0]) < input_bytes(*inputs[1]) ? 0 : 1;
  if (!join.keeps_unmatched[smaller] && !(inputs[0]->by_key && inputs[1]->by_key)) {
    const std::uint64_t guess = input_bytes(*inputs[smaller]);
    inputs[smaller] = by_key(std::move(inputs[smaller]));
    const std::uint64_t bytes = planner.measure(inputs[smaller], "whether the smaller side goes to every task").bytes;
    if ((planner.is_dry() ? std::max(bytes, guess) : bytes) <= std::min(most_broadcast_bytes, resources.share() / 2))
      return broadcast_join(std::move(inputs), smaller, join, where);
  }
  return shuffled_join(planner, std::move(inputs), join, where);
}

/// The records whose key `keys` has or, unless `has`, lacks.
StepPtr with_keys_among(const StepPtr& keyed, const std::shared_ptr<KeyTable>& keys, bool has) {
  return map_blocks(keyed, has ? "keep the heavy keys" : "keep the other keys", keyed->where, keyed->decode,
                    [keys, has](const BlockPtr& block, BlockSink out) {
                      const Buffer<std::uint32_t> found = keys->find(Keyed::of(*block).keys);
                      Buffer<std::uint32_t> positions;
                      for (std::uint32_t i = 0; i < found.size(); ++i) {
                        if ((found[i] != KeyTable::absent) == has) positions.push_back(i);
                      }
                      emit_chosen(block, positions, out);
                    });
}

/// A key is heavy if it alone would fill a bucket. Its left records stay where they are, and its right ones go to all.
StepPtr skewed_join(Planner& planner, std::vector<StepPtr> inputs, const Join& join, Where where) {
  constexpr std::size_t per_bucket = 16;
  for (StepPtr& input : inputs) input = stored(std::move(input));
  const std::vector<std::string> sample = sample_keys(planner, inputs[0], per_bucket * most_buckets);
  Texts heavy;
  for (std::size_t i = per_bucket; i < sample.size(); ++i) {
    if (sample[i] == sample[i - per_bucket]) heavy.push_back(sample[i]);
  }
  const auto keys = std::make_shared<KeyTable>();
  static_cast<void>(keys->add(heavy));
  const auto part = [&](bool is_heavy) {
    return std::vector{with_keys_among(inputs[0], keys, is_heavy), with_keys_among(inputs[1], keys, is_heavy)};
  };
  return concatenated({broadcast_join(part(true), 1, join, where), shuffled_join(planner, part(false), join, where)},
                      where);
}

}  // namespace

NodePtr join_node(const Flow& left, const Flow& right, Where where, Join join) {
  PipeMeaning meaning = yielding(join.decode, false, true);
  if (!join.keeps_unmatched[0] && !join.keeps_unmatched[1]) meaning.emptied = PipeMeaning::Emptied::by_any_input;
  const auto lower = [where, join](Planner& planner, std::vector<StepPtr> inputs) {
    if (join.method == JoinMethod::broadcast) return broadcast_join(std::move(inputs), 1, join, where);
    return (join.method == JoinMethod::skewed ? skewed_join : measured_join)(planner, std::move(inputs), join, where);
  };
  return make_flow({left.node, right.node}, where, lower, std::move(meaning)).node;
}

}  // namespace trivet::detail
