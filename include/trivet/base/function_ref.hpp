#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

namespace trivet::detail {

template <class Signature>
class FunctionRef;

/// A borrowed callable: two pointers and no allocation. It must not outlive what it refers to.
template <class R, class... Args>
class FunctionRef<R(Args...)> {
 public:
  template <class F>
    requires(!std::same_as<F, FunctionRef> && std::is_invocable_r_v<R, const F&, Args...>)
  FunctionRef(const F& f)
      : target_(&f), call_([](const void* target, Args&&... args) -> R {
          return (*static_cast<const F*>(target))(std::forward<Args>(args)...);
        }) {}

  // NOLINTNEXTLINE(performance-unnecessary-value-param): they are forwarded
  R operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }

 private:
  const void* target_;
  R (*call_)(const void*, Args&&...);
};

}  // namespace trivet::detail
