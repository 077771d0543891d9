#pragma once

#include <functional>
#include <optional>

#include "trivet/engine/engine.hpp"

namespace trivet {

/// When an iteration ends.
struct Stopping {
  /// Stop when a step changes the result by no more than this. For scores, that is in the L1 norm.
  double tolerance = 1e-9;
  /// Stop unconverged after so many steps. Default: 1000, and on a small input up to 100,000.
  std::optional<std::size_t> max_steps = {};
  /// Take exactly this many steps instead.
  std::optional<std::size_t> steps = {};
};

/// How an iteration ended.
struct Convergence {
  std::size_t steps = 0;
  double change = 0;  ///< in the last step; infinite if the iteration diverged
  bool converged = false;
};

/// Calls `step`, which returns how much it changed, until `stopping` says or that is not finite. It reports progress.
/// `size` is about how many entries a step handles, and sets the default for `max_steps`.
Convergence iterate(Engine& engine, const Stopping& stopping, double size, const std::function<double()>& step);

}  // namespace trivet
