#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "trivet/base/counter.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/function_ref.hpp"
#include "trivet/base/key.hpp"

namespace trivet {

template <class T>
class Execution;

namespace detail {

class Planner;
struct Node;
using Nodes = std::vector<std::shared_ptr<const Node>>;

/// Runs `work`, during which each node that several of `roots` read is computed once.
void share_among(Planner& planner, const Nodes& roots, FunctionRef<void()> work);
/// The place for the result of an execution in this run. It is kept while that execution lives.
[[nodiscard]] std::shared_ptr<void>& result_in(Planner& planner, const std::shared_ptr<const void>& execution);
[[nodiscard]] bool is_dry(const Planner& planner);

/// `T`, or `Unit` for nothing.
template <class T>
using Outcome = std::conditional_t<std::is_void_v<T>, Unit, T>;

template <class F>
auto outcome_of(const F& f) {
  if constexpr (std::is_void_v<decltype(f())>) {
    f();
    return Unit{};
  } else {
    return f();
  }
}

}  // namespace detail

/// Work that has not run: a write, a `collect`, a `materialize`, or several of them. `Engine::run` does it and returns
/// its `T`. One that is a part of a run more than once runs once. Where `T` is `void`, functions take no argument.
template <class T>
class [[nodiscard]] Execution {
  using Planner = detail::Planner;

 public:
  using value_type = T;

  /// `roots` are the plans that `work` will run, as far as they are known.
  explicit Execution(std::function<T(Planner&)> work, detail::Nodes roots = {})
      : state_(std::make_shared<const State>(State{std::move(work), std::move(roots)})) {}

  /// Then `f(result)`.
  template <class F>
  auto map(F f) const {
    using U = decltype(then(f, std::declval<Planner&>()));
    return Execution<U>([self = *this, f = std::move(f)](Planner& planner) { return self.then(f, planner); },
                        state_->roots);
  }

  /// Then the execution that `f(result)` returns.
  template <class F>
  auto flat_map(F f) const {
    using U = typename decltype(then(f, std::declval<Planner&>()))::value_type;
    return Execution<U>(
        [self = *this, f = std::move(f)](Planner& planner) { return self.then(f, planner).run_once(planner); },
        state_->roots);
  }

  /// Both, planned together, so that what they share is computed once. The result is a pair, with `Unit` for `void`.
  /// They run in turn, each on all threads.
  template <class U>
  auto zip(const Execution<U>& other) const {
    using Both = std::pair<detail::Outcome<T>, detail::Outcome<U>>;
    detail::Nodes roots = state_->roots;
    roots.insert(roots.end(), other.roots().begin(), other.roots().end());
    const auto work = [self = *this, other, roots](Planner& planner) {
      std::optional<Both> both;
      detail::share_among(planner, roots, [&] {
        auto first = self.outcome(planner);
        both.emplace(std::move(first), other.outcome(planner));
      });
      return *std::move(both);
    };
    return Execution<Both>(work, roots);
  }

  /// If this fails, the execution that `f(const std::exception&)` returns instead. An interrupt is not caught.
  template <class F>
  Execution recover(F f) const {
    const auto work = [self = *this, f = std::move(f)](Planner& planner) -> T {
      try {
        return self.run_once(planner);
      } catch (const Interrupted&) {
        throw;
      } catch (const std::exception& error) {
        return f(error).run_once(planner);
      }
    };
    return Execution(work, state_->roots);
  }

  // For Trivet's own use.

  T run_on(Planner& planner) const { return state_->work(planner); }

  T run_once(Planner& planner) const {
    if constexpr (std::copy_constructible<detail::Outcome<T>>) {
      if (state_.use_count() > 1) {
        using Outcome = detail::Outcome<T>;
        std::shared_ptr<void>& known = detail::result_in(planner, state_);
        if (!known) known = std::make_shared<Outcome>(detail::outcome_of([&] { return run_on(planner); }));
        return static_cast<T>(*static_cast<const Outcome*>(known.get()));
      }
    }
    return run_on(planner);
  }
  detail::Outcome<T> outcome(Planner& planner) const {
    return detail::outcome_of([&] { return run_once(planner); });
  }
  [[nodiscard]] const detail::Nodes& roots() const { return state_->roots; }

 private:
  struct State {
    std::function<T(Planner&)> work;
    detail::Nodes roots;
  };

  template <class F>
  auto then(const F& f, Planner& planner) const {
    if constexpr (std::is_void_v<T>) {
      run_once(planner);
      return f();
    } else {
      return f(run_once(planner));
    }
  }

  std::shared_ptr<const State> state_;
};

/// An execution that gives `value`, or nothing, and does no work.
template <class T>
Execution<T> just(T value) {
  return Execution<T>([value = std::move(value)](detail::Planner&) { return value; });
}
inline Execution<void> just() {
  return Execution<void>([](detail::Planner&) {});
}

/// All of them, planned together as by `zip`.
template <class T>
Execution<std::vector<detail::Outcome<T>>> sequence(std::vector<Execution<T>> all) {
  using Outcomes = std::vector<detail::Outcome<T>>;
  detail::Nodes roots;
  for (const Execution<T>& each : all) roots.insert(roots.end(), each.roots().begin(), each.roots().end());
  const auto work = [all = std::move(all), roots](detail::Planner& planner) {
    Outcomes outcomes;
    detail::share_among(planner, roots, [&] {
      for (const Execution<T>& each : all) outcomes.push_back(each.outcome(planner));
    });
    return outcomes;
  };
  return Execution<Outcomes>(work, roots);
}

/// From `state`, runs the execution `step(state)` for the next state, until `is_done(state)`. `explain` shows one step.
template <class State, class IsDone, class Step>
Execution<State> repeat_until(State state, IsDone is_done, Step step) {
  return Execution<State>([=](detail::Planner& planner) {
    State now = state;
    for (bool goes_on = true; goes_on && !is_done(std::as_const(now)); goes_on = !detail::is_dry(planner))
      now = step(std::as_const(now)).run_once(planner);
    return now;
  });
}

/// The engine's counters so far. With `reset`, they start again from nothing.
Execution<CounterValues> get_counters(bool reset = false);

/// What an engine can run: an `Execution`, a `Single`, or a scalar of the matrix algebra.
template <class T>
concept Runnable = requires(const T& work, detail::Planner& planner) { work.run_on(planner); };

}  // namespace trivet
