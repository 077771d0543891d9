// An external merge sort on encoded keys. Each task sorts its partition, in runs that may spill; one task merges.

#include <algorithm>

#include "base/sort_keys.hpp"
#include "pipe/steps.hpp"

namespace trivet::detail {
namespace {

/// A merge holds one block of each run, so blocks stay small.
constexpr std::size_t merged_block_bytes = std::size_t{1} << 18;

/// A position in a sorted run.
class Cursor {
 public:
  explicit Cursor(const BlockRun& run) : run_(&run) { settle(); }

  [[nodiscard]] bool done() const { return block_ == nullptr; }
  [[nodiscard]] std::string_view key() const { return block().keys[position_]; }
  [[nodiscard]] const Keyed& block() const { return Keyed::of(*block_); }

  /// Appends the current record to `out`, and returns about how many bytes it has.
  std::size_t move_to(Records& out) {
    out.append(block(), {&position_, 1});
    const std::size_t bytes = record_bytes_;
    ++position_;
    settle();
    return bytes;
  }

 private:
  void settle() {
    while (done() || position_ == block().size()) {
      block_ = next_ == run_->size() ? nullptr : (*run_)[next_++]->load();
      position_ = 0;
      if (done()) return;
      record_bytes_ = block_->bytes() / std::max<std::size_t>(block().size(), 1);
    }
  }

  const BlockRun* run_;
  std::size_t next_ = 0;
  BlockPtr block_;
  std::uint32_t position_ = 0;
  std::size_t record_bytes_ = 0;
};

void merge_runs(std::span<const BlockRun> runs, BlockSink emit) {
  std::vector<Cursor> cursors(runs.begin(), runs.end());
  std::vector<Cursor*> heap;
  for (Cursor& cursor : cursors) {
    if (!cursor.done()) heap.push_back(&cursor);
  }
  const auto later = [](const Cursor* a, const Cursor* b) {
    const int order = a->key().compare(b->key());
    return order != 0 ? order > 0 : a > b;
  };
  std::ranges::make_heap(heap, later);
  while (!heap.empty()) {
    const std::shared_ptr<Records> out = heap.front()->block().fresh();
    for (std::size_t bytes = 0; !heap.empty() && bytes < merged_block_bytes;) {
      std::ranges::pop_heap(heap, later);
      bytes += heap.back()->move_to(*out);
      if (heap.back()->done()) {
        heap.pop_back();
      } else {
        std::ranges::push_heap(heap, later);
      }
    }
    emit(out);
  }
}

void emit_in_order(const Keyed& keyed, std::size_t bytes, BlockSink emit) {
  const Buffer<std::uint32_t> order = sort_keys(keyed.keys);
  const std::size_t step =
      std::max<std::size_t>(1, order.size() * merged_block_bytes / std::max<std::size_t>(bytes, 1));
  for (std::size_t first = 0; first < order.size(); first += step) {
    const std::shared_ptr<Records> out = keyed.fresh();
    out->append(keyed, {order.data() + first, std::min(step, order.size() - first)});
    emit(out);
  }
}

void sort_partition(Task& task) {
  constexpr std::size_t longest_run_bytes = std::size_t{1} << 30;  // keeps positions within 32 bits
  std::vector<BlockRun> runs;
  std::shared_ptr<Records> waiting;
  std::size_t bytes = 0;
  const auto end_run = [&] {
    BlockRun& run = runs.emplace_back();
    emit_in_order(Keyed::of(*waiting), bytes, [&](const BlockPtr& block) { run.push_back(task.keep(block)); });
    waiting = nullptr;
    bytes = 0;
  };
  task.read(0, [&](const BlockPtr& block) {
    if (bytes > std::min(task.memory_share(), longest_run_bytes)) end_run();
    append_records(waiting, Keyed::of(*block), Keyed::of(*block).size());
    bytes += block->bytes();
  });
  const auto emit = [&](const BlockPtr& block) { task.emit(block); };
  if (!runs.empty()) {
    end_run();
    merge_runs(runs, emit);
  } else if (waiting) {
    emit_in_order(Keyed::of(*waiting), bytes, emit);
  }
}

}  // namespace

StepPtr merge_sorted(StepPtr keyed, Decode values) {
  const Where where = keyed->where;
  const bool single = keyed->partitions == 1;
  StepPtr step = apply(single ? std::move(keyed) : stored(std::move(keyed)), "merge in key order", where, values,
                       [single](Task& task) {
                         const auto emit = [&](const BlockPtr& block) { task.emit(Keyed::of(*block).values); };
                         single ? task.read(0, emit) : merge_runs(task.runs(0), emit);
                       });
  step->partitions = 1;
  step->remark = single ? "one run, so it streams" : "";
  return step;
}

NodePtr sort_node(NodePtr keyed, Where where, Decode values) {
  return make_node({std::move(keyed)}, where, [=](Planner&, std::vector<StepPtr> inputs) {
    const Decode decode = inputs[0]->decode;
    return merge_sorted(apply(std::move(inputs[0]), "sort each partition", where, decode, sort_partition), values);
  });
}

}  // namespace trivet::detail
