#include "cluster/protocol.hpp"

#include <fmt/core.h>

namespace trivet::detail {
namespace {

void describe(const Step& step, std::vector<std::string>& lines) {
  lines.push_back(
      fmt::format("{}:{}: {} in {} partitions", step.where.file_name(), step.where.line(), step.name, step.partitions));
  if (step.is_barrier()) return;
  for (const StepPtr& input : step.inputs) describe(*input, lines);
}

using Shares = std::map<const Step*, std::set<std::size_t>>;

void find_shares(const Step& step, std::size_t partition, Shares& shares) {
  if (!shares[&step].insert(partition).second || step.is_barrier()) return;
  for (std::size_t input = 0; input < step.inputs.size(); ++input) {
    const auto [first, count] = share_of(step, input, partition);
    for (std::size_t p = first; p < first + count; ++p) find_shares(*step.inputs[input], p, shares);
  }
}

}  // namespace

Fault Fault::of(const std::exception& error) {
  return {error.what(), dynamic_cast<const UsageError*>(&error) != nullptr};
}

void Fault::raise() const {
  if (is_usage) throw UsageError(message);
  throw Error(message);
}

TaskOrder order_for(const Step& last, const Resources& resources) {
  return {describe_stage(last), resources.budget, resources.least_partitions, resources.workers, resources.optimize};
}

std::vector<std::string> describe_stage(const Step& last) {
  std::vector<std::string> lines;
  describe(last, lines);
  return lines;
}

std::vector<std::set<std::size_t>> partitions_read(Step& last, std::size_t partition) {
  Shares shares;
  find_shares(last, partition, shares);
  std::vector<std::set<std::size_t>> read;
  for (const Step* input : stage_inputs(last)) read.push_back(std::move(shares[input]));
  return read;
}

std::string Log::record(const Step* last, FunctionRef<std::string()> action) {
  LogEntry entry{last == nullptr ? std::vector<std::string>() : describe_stage(*last)};
  try {
    entry.outcome = action();
  } catch (const std::exception& error) {  // the job may catch it and go on, so replay must meet it too
    entry.fault = Fault::of(error);
    entries_.push_back(encoded(entry));
    throw;
  }
  entries_.push_back(encoded(entry));
  return std::move(entry.outcome);
}

}  // namespace trivet::detail
