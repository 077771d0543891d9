#pragma once

#include <chrono>
#include <string>

#include "trivet/io/input_path.hpp"

namespace trivet {

/// The time from `begin` up to `end`, and the zone whose calendar names it.
struct DateRange {
  std::chrono::sys_seconds begin;
  std::chrono::sys_seconds end;
  std::string zone = "UTC";
};

/// From the start of `first` to the end of `last`. Each is a year, a month, a day or an hour: `2024`, `2024-03`,
/// `2024-03-09`, `2024-03-09T17`. `zone` is a name such as `Europe/Paris`. Throws `UsageError`.
[[nodiscard]] DateRange date_range(const std::string& first, const std::string& last, const std::string& zone = "UTC");

/// The path for each period of the range, in order. `%Y`, `%m`, `%d` and `%H` in `pattern` stand for its year, month,
/// day and hour. Reading a period that is missing is an error. A range covers at most 200 years.
[[nodiscard]] InputPath dated_paths(const std::string& pattern, const DateRange& range);

}  // namespace trivet
