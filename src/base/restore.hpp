#pragma once

#include <utility>

namespace trivet::detail {

/// Gives a variable its present value back when this ends.
template <class T>
class Restore {
 public:
  explicit Restore(T& variable) : variable_(variable), value_(variable) {}
  Restore(const Restore&) = delete;
  Restore& operator=(const Restore&) = delete;
  ~Restore() { variable_ = std::move(value_); }

 private:
  T& variable_;
  T value_;
};

}  // namespace trivet::detail
