#include "trivet/algorithms/iteration.hpp"

#include <algorithm>
#include <cmath>

#include "trivet/base/error.hpp"

namespace trivet {

Convergence iterate(Engine& engine, const Stopping& stopping, double size, const std::function<double()>& step) {
  if (!(stopping.tolerance >= 0)) throw UsageError("the tolerance must not be negative");
  constexpr double usual_work = 5e8;  // a second or two: a long cycle needs many steps, and they are cheap
  const auto usual_steps = static_cast<std::size_t>(std::clamp(usual_work / (size + 1), 1e3, 1e5));
  const std::size_t limit = stopping.steps.value_or(stopping.max_steps.value_or(usual_steps));
  const Meter meter = engine.meter(Progress::steps, stopping.steps.value_or(0));
  Convergence result;
  while (result.steps < limit && std::isfinite(result.change) && (stopping.steps || !result.converged)) {
    const double change = step();
    result = {result.steps + 1, change, change <= stopping.tolerance};
    meter.advance(1, change);
  }
  return result;
}

}  // namespace trivet
