#pragma once

#include <array>

namespace testing {

/// 2 x 2 matrices modulo 3: exact, with many zeros, and their product does not commute.
struct TwoByTwo {
  using Value = std::array<int, 4>;
  static Value zero() { return {}; }
  static Value one() { return {1, 0, 0, 1}; }
  static Value plus(const Value& a, const Value& b) {
    return {(a[0] + b[0]) % 3, (a[1] + b[1]) % 3, (a[2] + b[2]) % 3, (a[3] + b[3]) % 3};
  }
  static Value times(const Value& a, const Value& b) {
    return {(a[0] * b[0] + a[1] * b[2]) % 3, (a[0] * b[1] + a[1] * b[3]) % 3, (a[2] * b[0] + a[3] * b[2]) % 3,
            (a[2] * b[1] + a[3] * b[3]) % 3};
  }
};

}  // namespace testing
