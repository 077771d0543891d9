#include "engine/task.hpp"

#include "base/tally.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

/// Runs one operator. Reading an input runs the operators upstream, with the reader's callback as their output.
class OperatorRun final : public Task {
 public:
  OperatorRun(const Step& step, std::size_t partition, BlockStore& store, Counters& counters, BlockSink output)
      : step_(step), partition_(partition), store_(store), counters_(counters), output_(output) {}

  void run() {
    if (!step_.is_barrier()) {
      step_.run(*this);
      return;
    }
    for (const auto& block : step_.result->partitions[partition_]) output_(block->load());
  }

  [[nodiscard]] std::size_t partition() const override { return partition_; }
  [[nodiscard]] std::size_t memory_share() const override { return store_.resources().share(); }

  void read(std::size_t input, BlockSink consume) override {
    const Step& source = *step_.inputs[input];
    const auto [first, count] = share_of(step_, input, partition_);
    for (std::size_t i = 0; i < count; ++i) OperatorRun(source, first + i, store_, counters_, consume).run();
  }

  std::span<const BlockRun> runs(std::size_t input) override {
    const Step& source = *step_.inputs[input];
    const auto [first, count] = share_of(step_, input, partition_);
    return std::span(source.result->partitions).subspan(first, count);
  }

  void emit(const BlockPtr& block) override {
    check_interrupt();
    output_(store_.spills_everything() ? store_.keep(block, step_.decode)->load() : block);
  }
  BlockRun::value_type keep(std::size_t input, const BlockPtr& block) override {
    return store_.keep(block, step_.inputs[input]->decode);
  }
  void count(const std::string& counter, std::uint64_t amount) override { counters_[counter] += amount; }

 private:
  const Step& step_;
  std::size_t partition_;
  BlockStore& store_;
  Counters& counters_;
  BlockSink output_;
};

}  // namespace

Counts run_task(const Stage& stage, std::size_t partition, BlockStore& store, RoutedSink output) {
  Counters counters;
  Tally tally;
  const auto send = [&](const BlockPtr& block) {
    stage.route == nullptr ? output(partition, block) : (*stage.route)(block, output);
  };
  OperatorRun(stage.last, partition, store, counters, send).run();
  return {std::move(counters), tally.take()};
}

}  // namespace trivet::detail
