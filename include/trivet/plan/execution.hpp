#pragma once

#include <functional>
#include <utility>

namespace trivet {

namespace detail {
class Planner;
}

/// Work that has not run: a write, a `collect`, a `materialize`. `Engine::run` does it and returns its `T`.
template <class T>
class [[nodiscard]] Execution {
 public:
  explicit Execution(std::function<T(detail::Planner&)> work) : work_(std::move(work)) {}

  T run_on(detail::Planner& planner) const { return work_(planner); }

 private:
  std::function<T(detail::Planner&)> work_;
};

/// What an engine can run: an `Execution`, or a scalar of the matrix algebra.
template <class T>
concept Runnable = requires(const T& work, detail::Planner& planner) { work.run_on(planner); };

}  // namespace trivet
