// Operations that see each key's values in a row. They sort within each task, so a group need not fit in memory.

#include "pipe/rules.hpp"
#include "pipe/shuffle.hpp"
#include "pipe/sort.hpp"
#include "pipe/sorted_records.hpp"
#include "pipe/steps.hpp"
#include "trivet/pipe/stream.hpp"

namespace trivet::detail {
namespace {

/// An operator whose tasks each get all records of their keys. One input that lies so already is not even stored.
StepPtr by_whole_keys(Planner& planner, std::vector<StepPtr> inputs, const char* name, Where where, Decode decode,
                      Operator run) {
  const bool is_in_place = inputs.size() == 1 && inputs[0]->by_key;
  std::vector<std::uint64_t> bytes;
  const std::size_t tasks = is_in_place ? inputs[0]->partitions : align_by_key(planner, inputs, bytes);
  StepPtr step = source_step(name, where, tasks, 0, decode, std::move(run));
  step->inputs = std::move(inputs);
  step->by_key = true;
  step->remark = is_in_place ? "shuffle dropped: the keys are in place" : "";
  return step;
}

}  // namespace

void GroupSide::load() {
  block_ = source_();
  at_ = end_ = 0;
  keyed_ = block_ ? &Keyed::of(*block_) : nullptr;
}

void GroupSide::open(std::string_view key) {
  key_ = key;
  end_ = at_;
  while (keyed_ != nullptr && end_ < keyed_->size() && keyed_->keys[end_] == key) ++end_;
}

void GroupSide::refill() {
  if (at_ < keyed_->size()) return;
  if (!first_block_) first_block_ = block_;  // the key may lie in it
  load();
  open(key_);
}

bool Groups::next() {
  for (GroupSide& side : sides_) {
    while (!side.done()) {
      side.at_ = side.end_;
      side.refill();
    }
  }
  std::optional<std::string_view> least;
  for (GroupSide& side : sides_) {
    side.first_block_ = nullptr;
    if (side.keyed_ != nullptr && (!least || side.keyed_->keys[side.at_] < *least)) least = side.keyed_->keys[side.at_];
  }
  if (!least) return false;
  key_ = *least;
  for (GroupSide& side : sides_) side.open(key_);
  return true;
}

Flow order_groups(const Flow& ranked, Where where, Decode plain, std::size_t limit) {
  const Operator sort = [limit](Task& task) {
    SortedRecords sorted(task, 0, true);
    FirstOfEach firsts(limit);
    while (const BlockPtr block = sorted.next()) {
      const Keyed& all = Keyed::of(*block);
      const std::shared_ptr<Keyed> unranked = all.with(Keyed::of(*all.values).values);
      const Buffer<std::uint32_t> chosen = limit == SIZE_MAX ? Buffer<std::uint32_t>() : firsts.choose(all.keys);
      if (limit == SIZE_MAX || chosen.size() == all.size()) {
        task.emit(unranked);
      } else if (!chosen.empty()) {
        task.emit(unranked->at(chosen));
      }
    }
  };
  const auto lower = [=](Planner& planner, std::vector<StepPtr> inputs) {
    if (limit != SIZE_MAX) inputs[0] = drop_latecomers(std::move(inputs[0]), limit);
    return by_whole_keys(planner, std::move(inputs), "sort within each key", where, plain, sort);
  };
  return make_flow({ranked.node}, where, lower, yielding(plain, true, true));
}

// No rank starts with another, so inverting their bytes reverses their order.
Flow reverse_ranks(const Flow& ranked, Where where) {
  return map_flow(ranked, "reverse the order", where, ranked.decode, true, Keys::kept,
                  [](const BlockPtr& block, BlockSink out) {
                    const Keyed& inner = Keyed::of(*Keyed::of(*block).values);
                    const std::shared_ptr<Keyed> reversed = inner.with(inner.values);
                    for (char& byte : reversed->keys.open()) byte = static_cast<char>(~byte);
                    out(Keyed::of(*block).with(reversed));
                  });
}

Flow cogroup_flow(std::vector<Flow> inputs, const char* name, Where where, Decode decode,
                  std::function<void(Groups&, BlockSink)> use) {
  const Operator run = [count = inputs.size(),
                        use = std::make_shared<const decltype(use)>(std::move(use))](Task& task) {
    std::vector<GroupSide> sides;
    for (std::size_t input = 0; input < count; ++input)
      sides.emplace_back([sorted = std::make_shared<SortedRecords>(task, input, false)] { return sorted->next(); });
    Groups groups(std::move(sides));
    (*use)(groups, [&](const BlockPtr& block) { task.emit(block); });
  };
  std::vector<NodePtr> nodes;
  for (Flow& input : inputs) nodes.push_back(std::move(input.node));
  const auto lower = [=](Planner& planner, std::vector<StepPtr> steps) {
    return by_whole_keys(planner, std::move(steps), name, where, decode, run);
  };
  return make_flow(std::move(nodes), where, lower, yielding(decode, true, true));
}

}  // namespace trivet::detail
