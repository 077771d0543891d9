#include "cluster/replay_backend.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/machine.hpp"
#include "trivet/base/error.hpp"

namespace trivet::detail {
namespace {

std::string_view line_or_action(const std::vector<std::string>& plan, std::vector<std::string>::const_iterator line) {
  return line == plan.end() ? std::string_view("a call of once()") : *line;
}

}  // namespace

std::unique_ptr<Assignment> Assignment::receive() {
  if (environment(task_variable).empty()) return nullptr;
  Channel channel(File(task_descriptor, "the driver"));
  auto order = Decoder(channel.receive().bytes()).get<TaskOrder>();
  return std::make_unique<Assignment>(Assignment{std::move(channel), std::move(order)});
}

Dataset ReplayBackend::store(Step& barrier) {
  const Stage stage = Stage::before(barrier);
  return {std::vector<BlockRun>(barrier.partitions), Decoder(next_outcome(&stage)).get<Measures>()};
}

void ReplayBackend::deliver(Step& last, Receiver /*receive*/) {
  const Stage stage{last};
  next_outcome(&stage);
}

std::string ReplayBackend::once(FunctionRef<std::string()> /*action*/) { return next_outcome(nullptr); }

std::string ReplayBackend::next_outcome(const Stage* stage) {
  const LogEntry& entry = order_.log[next_++];
  const std::vector<std::string> plan = stage == nullptr ? std::vector<std::string>() : describe_stage(stage->last);
  if (plan != entry.plan) {
    const auto [logged, found] = std::ranges::mismatch(entry.plan, plan);
    differ(line_or_action(entry.plan, logged), line_or_action(plan, found));
  }
  if (stage != nullptr && next_ == order_.log.size()) run_ordered_task(*stage);
  if (entry.failed) throw Error(entry.outcome);
  return entry.outcome;
}

void ReplayBackend::run_ordered_task(const Stage& stage) {
  try {
    const std::vector<Step*> inputs = stage_inputs(stage.last);
    for (Frame frame; (frame = channel_.receive()).kind == Frame::Kind::block;) {
      const Step& input = *inputs[frame.input];
      input.result->partitions[frame.partition].push_back(blocks().keep(frame.block(input.decode), input.decode));
    }
    const auto send = [&](std::size_t destination, const BlockPtr& block) { channel_.send(*block, 0, destination); };
    answer(Frame::Kind::end, encoded(run_task(stage, order_.partition, blocks(), send)));
  } catch (const std::exception& error) {
    answer(Frame::Kind::error, error.what());
  }
}

void ReplayBackend::end_early(std::string_view cause) { differ(order_.log.back().plan.front(), cause); }

void ReplayBackend::differ(std::string_view logged, std::string_view found) {
  while (channel_.receive().kind != Frame::Kind::end) {  // the driver listens only after it has sent everything
  }
  answer(Frame::Kind::error,
         fmt::format("{}: the plan differs on replay, which has {}\n  a job must build the same plan "
                     "each time: pass clocks, seeds and side effects through job.once()",
                     logged, found));
}

void ReplayBackend::answer(Frame::Kind kind, std::string_view payload) {
  try {
    channel_.send(kind, payload);
  } catch (const Error&) {
    ::_exit(1);  // the driver has gone, and nobody is left to tell
  }
  ::_exit(0);
}

}  // namespace trivet::detail
