#pragma once

#include <mutex>
#include <vector>

#include "trivet/base/counter.hpp"

namespace trivet::detail {

/// Takes what `Counter`s add on this thread while it lives.
class Tally {
 public:
  /// What it has taken goes to `parent` at the end, if there is one. That may be another thread's.
  explicit Tally(Tally* parent = nullptr);
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally();

  /// Null outside a task.
  [[nodiscard]] static Tally* current();

  void add(const std::shared_ptr<const CounterName>& name, std::int64_t amount);
  /// It starts from nothing afterwards.
  [[nodiscard]] CounterValues take();

 private:
  Tally* parent_;
  Tally* previous_;
  std::vector<std::pair<std::shared_ptr<const CounterName>, std::int64_t>> recent_;  ///< found by address
  std::mutex mutex_;
  CounterValues settled_;
};

}  // namespace trivet::detail
