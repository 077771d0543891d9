#include "trivet/plan/step.hpp"

#include <algorithm>

namespace trivet::detail {
namespace {

StepPtr following(StepPtr input, std::string name) {
  auto step = std::make_shared<Step>(Step{.name = std::move(name),
                                          .where = input->where,
                                          .partitions = input->partitions,
                                          .decode = input->decode,
                                          .layout = input->layout});
  step->inputs.push_back(std::move(input));
  return step;
}

void find_barriers(Step& step, std::vector<Step*>& found) {
  if (!step.is_barrier()) {
    for (const StepPtr& input : step.inputs) find_barriers(*input, found);
  } else if (!std::ranges::contains(found, &step)) {
    found.push_back(&step);
  }
}

}  // namespace

StepPtr source_step(std::string name, std::source_location where, std::size_t partitions, std::uint64_t bytes,
                    Decode decode, Operator run) {
  return std::make_shared<Step>(Step{.name = std::move(name),
                                     .where = where,
                                     .partitions = std::max<std::size_t>(partitions, 1),
                                     .decode = decode,
                                     .run = partitions == 0 ? [](Task&) {} : std::move(run),
                                     .source_bytes = bytes});
}

StepPtr apply(StepPtr input, std::string name, std::source_location where, Decode decode, Operator run) {
  StepPtr step = following(std::move(input), std::move(name));
  step->where = where;
  step->decode = decode;
  step->run = std::move(run);
  return step;
}

StepPtr stored(StepPtr input) {
  if (input->is_barrier()) return input;
  StepPtr step = following(std::move(input), "store");
  step->by_key = step->inputs[0]->by_key;
  return step;
}

StepPtr shuffled(StepPtr input, const char* name, std::size_t partitions, Router route) {
  StepPtr step = following(std::move(input), name);
  step->partitions = partitions;
  step->route = std::move(route);
  return step;
}

std::pair<std::size_t, std::size_t> share_of(const Step& reader, std::size_t input, std::size_t partition) {
  const std::size_t all = reader.inputs[input]->partitions;
  if (reader.reading == Reading::in_turn) {
    std::size_t first = 0;
    for (std::size_t i = 0; i < input; ++i) first += reader.inputs[i]->partitions;
    return partition >= first && partition < first + all ? std::pair(partition - first, 1)
                                                         : std::pair(std::size_t{0}, 0);
  }
  if (reader.reading == Reading::broadcast && input > 0) return {0, all};
  return {partition * (all / reader.partitions), all / reader.partitions};
}

std::uint64_t input_bytes(const Step& step) {
  if (step.result) return step.result->measures.bytes;
  std::uint64_t bytes = step.source_bytes;
  for (const StepPtr& input : step.inputs) bytes += input_bytes(*input);
  return bytes;
}

void release_inputs(Step& last, std::size_t partition) {
  if (last.is_barrier()) {
    if (last.result.use_count() == 1) last.result->partitions[partition].clear();
    return;
  }
  for (std::size_t input = 0; input < last.inputs.size(); ++input) {
    if (last.inputs[input].use_count() > 1 || (last.reading == Reading::broadcast && input > 0)) continue;
    const auto [first, count] = share_of(last, input, partition);
    for (std::size_t i = 0; i < count; ++i) release_inputs(*last.inputs[input], first + i);
  }
}

std::vector<Step*> stage_inputs(Step& last) {
  std::vector<Step*> found;
  find_barriers(last, found);
  return found;
}

}  // namespace trivet::detail
