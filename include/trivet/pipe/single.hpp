#pragma once

#include "trivet/pipe/sources.hpp"

namespace trivet {

/// At most one value, which is computed when something needs it. `Engine::run` returns it, and throws if there is none.
template <class T>
class Single {
  using Where = detail::Where;

 public:
  using value_type = T;

  /// No value.
  Single() = default;
  explicit Single(T value, Where where = Where::current()) : pipe_(from_values<T>({std::move(value)}, where)) {}
  /// `pipe` has at most one record.
  explicit Single(Pipe<T> pipe) : pipe_(std::move(pipe)) {}

  template <class F>
  [[nodiscard]] auto map(F f, Where where = Where::current()) const {
    return Single<detail::Owned<detail::Result<F, T>>>(pipe_.map(std::move(f), where));
  }
  template <class F>
  [[nodiscard]] Single filter(F keep, Where where = Where::current()) const {
    return Single(pipe_.filter(std::move(keep), where));
  }
  /// `f(value, other's value)`, if there are both.
  template <class U, class F>
  [[nodiscard]] auto combine(const Single<U>& other, F f, Where where = Where::current()) const {
    return Single<std::pair<T, U>>(pipe_.cross(other.pipe(), where))
        .map([f](const std::pair<T, U>& two) { return f(two.first, two.second); }, where);
  }
  [[nodiscard]] Single or_else(T otherwise, Where where = Where::current()) const {
    return Single(pipe_.concat(from_values<T>({std::move(otherwise)}, where), where).take(1, where));
  }

  /// Brings the value, if there is one, to the caller.
  Execution<std::optional<T>> get() const {
    return pipe_.collect().map(
        [](std::vector<T> all) { return all.empty() ? std::nullopt : std::optional<T>(std::move(all[0])); });
  }
  [[nodiscard]] const Pipe<T>& pipe() const { return pipe_; }

  T run_on(detail::Planner& planner) const {
    std::optional<T> value = get().run_on(planner);
    if (!value && !detail::is_dry(planner)) detail::throw_no_value({});
    return value ? *std::move(value) : T{};
  }

 private:
  Pipe<T> pipe_;
};

}  // namespace trivet
