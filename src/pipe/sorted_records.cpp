#include "pipe/sorted_records.hpp"

#include <algorithm>

#include "base/sort_keys.hpp"

namespace trivet::detail {
namespace {

/// A merge holds one block of each run, so blocks stay small.
constexpr std::size_t sorted_block_bytes = std::size_t{1} << 16;
constexpr std::size_t longest_run_bytes = std::size_t{1} << 30;  // keeps positions within 32 bits

}  // namespace

Buffer<std::uint32_t> order_of(const Keyed& records, bool is_ranked) {
  return sort_keys(records.keys, is_ranked ? &Keyed::of(*records.values).keys : nullptr);
}

/// A position in a sorted run.
class RunMerger::Cursor {
 public:
  Cursor(const BlockRun& run, bool is_ranked) : run_(&run), is_ranked_(is_ranked) { settle(); }

  [[nodiscard]] bool done() const { return block_ == nullptr; }
  [[nodiscard]] const Keyed& block() const { return Keyed::of(*block_); }

  /// Cursors lie in the order of their runs.
  static bool is_later(const Cursor* a, const Cursor* b) {
    int order = a->block().keys[a->position_].compare(b->block().keys[b->position_]);
    if (order == 0 && a->is_ranked_) order = a->rank().compare(b->rank());
    return order != 0 ? order > 0 : a > b;
  }

  /// Appends the current record to `out`, and returns about how many bytes it has.
  std::size_t move_to(Records& out) {
    out.append(block(), {&position_, 1});
    const std::size_t bytes = record_bytes_;
    ++position_;
    settle();
    return bytes;
  }

 private:
  [[nodiscard]] std::string_view rank() const { return Keyed::of(*block().values).keys[position_]; }

  void settle() {
    while (done() || position_ == block().size()) {
      block_ = next_ == run_->size() ? nullptr : (*run_)[next_++]->load();
      position_ = 0;
      if (done()) return;
      record_bytes_ = block_->bytes() / std::max<std::size_t>(block().size(), 1);
    }
  }

  const BlockRun* run_;
  bool is_ranked_;
  std::size_t next_ = 0;
  BlockPtr block_;
  std::uint32_t position_ = 0;
  std::size_t record_bytes_ = 0;
};

RunMerger::RunMerger(std::span<const BlockRun> runs, bool is_ranked) {
  for (const BlockRun& run : runs) cursors_.emplace_back(run, is_ranked);
  for (Cursor& cursor : cursors_) {
    if (!cursor.done()) heap_.push_back(&cursor);
  }
  std::ranges::make_heap(heap_, Cursor::is_later);
}

RunMerger::~RunMerger() = default;

BlockPtr RunMerger::next() {
  if (heap_.empty()) return nullptr;
  const auto is_later = [](const Cursor* a, const Cursor* b) { return Cursor::is_later(a, b); };
  std::shared_ptr<Records> out = heap_.front()->block().fresh(0);
  for (std::size_t bytes = 0; !heap_.empty() && bytes < sorted_block_bytes;) {
    std::ranges::pop_heap(heap_, is_later);
    bytes += heap_.back()->move_to(*out);
    if (heap_.back()->done()) {
      heap_.pop_back();
    } else {
      std::ranges::push_heap(heap_, is_later);
    }
  }
  return out;
}

SortedRecords::SortedRecords(Task& task, std::size_t input, bool is_ranked) {
  std::vector<BlockPtr> waiting;
  std::size_t bytes = 0;
  const auto end_run = [&] {
    sort(waiting, std::exchange(bytes, 0), is_ranked);
    BlockRun& run = runs_.emplace_back();
    while (const BlockPtr block = next_in_memory()) run.push_back(task.keep(input, block));
  };
  task.read(input, [&](const BlockPtr& block) {
    if (Records::of(*block).size() == 0) return;
    if (bytes > std::min(task.memory_share(), longest_run_bytes)) end_run();
    waiting.push_back(block);
    bytes += block->bytes();
  });
  if (!runs_.empty()) {
    end_run();
    merger_ = std::make_unique<RunMerger>(runs_, is_ranked);
  } else if (!waiting.empty()) {
    sort(waiting, bytes, is_ranked);
  }
}

void SortedRecords::sort(std::vector<BlockPtr>& blocks, std::size_t bytes, bool is_ranked) {
  std::size_t count = 0;
  for (const BlockPtr& block : blocks) count += Records::of(*block).size();
  all_ = Records::of(*blocks[0]).fresh(count);
  for (const BlockPtr& block : std::exchange(blocks, {})) all_->append(Records::of(*block));
  order_ = order_of(Keyed::of(*all_), is_ranked);
  done_ = 0;
  per_block_ = std::max<std::size_t>(1, count * sorted_block_bytes / bytes);
}

BlockPtr SortedRecords::next_in_memory() {
  const std::size_t count = std::min(per_block_, order_.size() - done_);
  if (count == 0) return all_ = nullptr;
  done_ += count;
  return all_->at({order_.data() + done_ - count, count});
}

BlockPtr SortedRecords::next() { return merger_ ? merger_->next() : next_in_memory(); }

}  // namespace trivet::detail
