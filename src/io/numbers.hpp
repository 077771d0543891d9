#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "trivet/io/fields.hpp"

namespace trivet::detail {

/// Returning an optional from a call takes as long as parsing a short number, so that is left to the inline function.
[[nodiscard]] double parse_double_or_nan(std::string_view text, char decimal);

/// The number that all of `text` spells, with `decimal` as its mark. `inf` is one; `nan` and what is out of a double's
/// range are not.
[[nodiscard]] inline std::optional<double> parse_double(std::string_view text, char decimal) {
  const double value = parse_double_or_nan(text, decimal);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

/// The whole number that `text` spells, also as `+7`, `7.0` or `7e3`.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text, char decimal);

}  // namespace trivet::detail
