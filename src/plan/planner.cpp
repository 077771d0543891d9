#include "trivet/plan/planner.hpp"

#include <list>

#include "plan/explanation.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/progress.hpp"
#include "trivet/plan/rewriter.hpp"

namespace trivet::detail {
namespace {

/// One pass over a graph of nodes. It forgets a step when the last reader has it, so that data is freed early.
class Traversal {
 public:
  Traversal(Planner& planner, const Node& root, std::pmr::memory_resource& scratch)
      : planner_(planner), visits_(&scratch) {
    count_readers(root);
  }

  StepPtr lower(const Node& node) {
    Visit& visit = visits_[&node];
    if (!visit.step) {
      std::vector<StepPtr> inputs;
      inputs.reserve(node.inputs.size());
      for (const NodePtr& input : node.inputs) inputs.push_back(lower(*input));
      visit.step = node.lower(planner_, std::move(inputs));
      if (visit.readers > 1) visit.step = stored(std::move(visit.step));
    }
    return --visit.readers == 0 ? std::move(visit.step) : visit.step;
  }

 private:
  struct Visit {
    std::size_t readers = 0;
    StepPtr step;
  };

  void count_readers(const Node& node) {
    if (visits_[&node].readers++ > 0) return;
    for (const NodePtr& input : node.inputs) count_readers(*input);
  }

  Planner& planner_;
  std::pmr::map<const Node*, Visit> visits_;
};

/// One meter for all the text that a stage reads, so that its progress does not start anew with each task.
void hold_meters(const Step& step, std::list<Meter>& meters) {
  if (step.text_bytes) meters.emplace_back(Progress::bytes, *step.text_bytes);
  for (const StepPtr& input : step.inputs) hold_meters(*input, meters);
}

NodePtr optimized(const NodePtr& root, const StandIns& stand_ins, bool applies_rules,
                  std::pmr::memory_resource& scratch) {
  try {
    return Rewriter(*root, stand_ins, applies_rules, scratch).rewritten(root);
  } catch (const TooDeep&) {
    return root;  // rules may lengthen a chain, and must never prevent a result
  }
}

}  // namespace

StepPtr Planner::plan(const NodePtr& root) {
  std::array<std::byte, 1024> room;  // enough for the plan of a loop's step
  std::pmr::monotonic_buffer_resource scratch(room.data(), room.size());
  const NodePtr best = optimized(root, stand_ins, resources_.optimize, scratch);
  return Traversal(*this, *best, scratch).lower(*best);
}

void Planner::note(const std::string& choice) {
  if (is_dry()) explanation_->add_note(choice);
}

void Planner::run_inputs(Step& last) {
  for (Step* barrier : stage_inputs(last)) run_barrier(*barrier);
}

void Planner::run_barrier(Step& barrier) {
  if (barrier.result || (is_dry() && barrier.explained_as != 0)) return;
  if (barrier.inputs.empty()) throw UsageError("a result from inside explain() holds no data, and cannot be run");
  run_inputs(*barrier.inputs[0]);
  if (is_dry()) {
    barrier.explained_as = explanation_->add_stage(*barrier.inputs[0], barrier.name);
  } else {
    std::list<Meter> meters;
    hold_meters(barrier, meters);
    Step& last = *barrier.inputs[0];
    last.is_last_run = barrier.inputs[0].use_count() == 1;
    try {
      barrier.result = std::make_shared<Dataset>(backend_.store(barrier));
    } catch (...) {
      if (last.is_last_run) barrier.inputs.clear();
      throw;
    }
  }
  barrier.inputs.clear();
}

Measures Planner::measure(const StepPtr& barrier, const char* choice) {
  run_barrier(*barrier);
  if (barrier->result) return barrier->result->measures;
  explanation_->add_choice(choice);
  return {};
}

StepPtr Planner::materialize(const NodePtr& node) {
  if (is_dry() && explanation_->materialized.contains(node)) return explanation_->materialized[node];
  StepPtr barrier = stored(plan(node));
  run_barrier(*barrier);
  if (is_dry()) explanation_->materialized[node] = barrier;
  return barrier;
}

void Planner::deliver(StepPtr last, std::string_view action, Receiver receive) {
  run_inputs(*last);
  if (is_dry()) {
    explanation_->add_stage(*last, action);
  } else {
    std::list<Meter> meters;
    hold_meters(*last, meters);
    if (last.use_count() == 1) last->is_last_run = true;
    backend_.deliver(*last, receive);
  }
}

std::vector<BlockPtr> Planner::collect(const StepPtr& last) {
  std::vector<BlockPtr> blocks;
  deliver(last, "collect",
          [&](BlockStream stream) { stream([&](const BlockPtr& block) { blocks.push_back(block); }); });
  if (is_dry() || !backend_.is_replayed()) return blocks;

  const std::string fact = backend_.once([&] {
    Buffer<char> bytes;
    Encoder out(bytes);
    for (const BlockPtr& block : blocks) block->encode(out);
    return std::string(bytes.begin(), bytes.end());
  });
  blocks.clear();
  for (Decoder in(fact); !in.done();) blocks.push_back(last->decode(in));
  return blocks;
}

}  // namespace trivet::detail
