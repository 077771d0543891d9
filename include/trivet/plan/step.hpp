#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

#include "trivet/plan/block.hpp"

// The physical plan. Operators that feed each other directly form a stage, and run fused in one task per partition.
// A barrier ends a stage: it stores the output, perhaps routed to new partitions.

namespace trivet::detail {

using Counters = std::map<std::string, std::uint64_t>;

/// All that an operator may touch. An operator that keeps to it is a pure function of its partition and its input
/// blocks, and can run in any process.
class Task {
 public:
  [[nodiscard]] virtual std::size_t partition() const = 0;
  /// How much an operator may hold before it should emit or spill. It depends on the budget alone.
  [[nodiscard]] virtual std::size_t memory_share() const = 0;

  /// Streams this task's share of an input, in order. An input that is no barrier can be read once.
  virtual void read(std::size_t input, BlockSink consume) = 0;
  /// The same share, as one run for each partition of the input, which must be a barrier.
  [[nodiscard]] virtual std::span<const BlockRun> runs(std::size_t input) = 0;

  virtual void emit(const BlockPtr& block) = 0;
  /// Puts aside a block of an input's type, on disk if memory is short.
  [[nodiscard]] virtual BlockRun::value_type keep(std::size_t input, const BlockPtr& block) = 0;
  virtual void count(const std::string& counter, std::uint64_t amount) = 0;

 protected:
  ~Task() = default;
};

using Operator = std::function<void(Task&)>;
using RoutedSink = FunctionRef<void(std::size_t, const BlockPtr&)>;
/// Cuts a block into pieces, and names the partition of each.
using Router = std::function<void(const BlockPtr&, RoutedSink)>;

/// What is measured when a stage has run.
struct Measures {
  std::uint64_t bytes = 0;
  Counters counters;
};

/// The stored output of a stage.
struct Dataset {
  std::vector<BlockRun> partitions;
  Measures measures;
  std::shared_ptr<const std::uint64_t> remote = {};  ///< its number on a cluster, which then holds the blocks
};

/// Where records lie, by the hash bands of up to two keys: bands (i, j) are in partition
/// `i * strides[0] + j * strides[1]`. It holds only if the step has `bands[0] * bands[1]` partitions.
struct Layout {
  std::array<std::uint32_t, 2> bands = {1, 1};
  std::array<std::uint32_t, 2> strides = {0, 0};
  bool may_outgrow = false;  ///< whether the bands were chosen for much less data
};

struct Step;
using StepPtr = std::shared_ptr<Step>;

/// Which partitions of its inputs each task of a step reads.
enum class Reading : std::uint8_t {
  /// Its own. An input may have a multiple of the step's partitions, and each task then reads a range of them.
  evenly,
  in_turn,    ///< one of one input: the step has all partitions of the first, then those of the second
  broadcast,  ///< evenly of the first input, and all of the others, which are barriers
};

struct Step {
  std::string name;
  const char* remark = "";  ///< what the planner decided here, for `explain`
  std::source_location where = {};
  std::size_t partitions = 1;
  std::vector<StepPtr> inputs = {};
  Decode decode = nullptr;
  Layout layout = {};
  Operator run = {};  ///< empty for a barrier
  Reading reading = Reading::evenly;
  bool by_key = false;             ///< whether its records lie in the partitions that their keys hash to
  std::uint64_t source_bytes = 0;  ///< what a source reads, where that is known
  bool is_light = false;           ///< whether its work is a few instructions for each byte that it reads

  std::optional<std::uint64_t> text_bytes = {};  ///< the total for the progress of a source of text; 0 if unknown
  bool is_last_run = false;  ///< set by the planner when it starts a stage that ends here, and that nothing can repeat

  // Barriers only. One has a single input until its stage has run, and a result afterwards.
  Router route = {};
  std::shared_ptr<Dataset> result = {};
  std::size_t explained_as = 0;  ///< the number of its stage in a dry run, which leaves no result

  [[nodiscard]] bool is_barrier() const { return !run; }
};

/// An operator without inputs. `bytes` is what it reads, where that is known.
[[nodiscard]] StepPtr source_step(std::string name, std::source_location where, std::size_t partitions,
                                  std::uint64_t bytes, Decode decode, Operator run);

/// An operator on one input, with that input's partitions and layout.
[[nodiscard]] StepPtr apply(StepPtr input, std::string name, std::source_location where, Decode decode, Operator run);

/// A barrier that keeps the partitions, so that `input` is computed once however often it is read.
[[nodiscard]] StepPtr stored(StepPtr input);

/// A barrier that sends blocks to new partitions. Each gets them in the order of their producers.
[[nodiscard]] StepPtr shuffled(StepPtr input, const char* name, std::size_t partitions, Router route);

/// The partitions of an input that a task reads: the first, and how many.
[[nodiscard]] std::pair<std::size_t, std::size_t> share_of(const Step& reader, std::size_t input,
                                                           std::size_t partition);

/// What a step reads from files and stored results: a guess at its size before it has run.
[[nodiscard]] std::uint64_t input_bytes(const Step& step);

/// Frees the stored blocks that only this task of a last run was to read.
void release_inputs(Step& last, std::size_t partition);

/// The barriers that the stage ending in `last` reads, each once, in the order of traversal.
[[nodiscard]] std::vector<Step*> stage_inputs(Step& last);

}  // namespace trivet::detail
