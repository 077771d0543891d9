#pragma once

#include <chrono>

#include "request.hpp"

namespace trivet::cli {

/// One line on standard error, which shows while work goes on and is wiped when it ends.
class ProgressBar {
 public:
  /// Empty where standard error is no terminal, or the request is quiet.
  static ProgressCallback for_request(const Request& request);

  void operator()(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  ProgressBar(double tolerance, bool shows_products) : tolerance_(tolerance), shows_products_(shows_products) {}
  [[nodiscard]] std::optional<double> share_done(const Progress& progress) const;

  double tolerance_;
  bool shows_products_;
  std::optional<double> first_change_;  ///< while an iteration runs
  bool is_drawn_ = false;
  Clock::time_point last_ = Clock::now();
};

/// Whether the result goes to a terminal, where its lines would run into the bar.
[[nodiscard]] bool writes_to_terminal(const Request& request);

}  // namespace trivet::cli
