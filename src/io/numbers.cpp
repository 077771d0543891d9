#include "io/numbers.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/split_line.hpp"

namespace trivet::detail {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

}  // namespace

double parse_double_or_nan(std::string_view text, char decimal) {
  text = without_plus(text);
  double value = 0;
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const auto [end, error] = fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options);
  if (error != std::errc{} || end != text.data() + text.size()) return NAN;
  if (std::isinf(value) || value == 0) {  // out of range, unless the text says so itself
    const std::string_view digits = text.substr(0, text.find_first_of("eE"));
    if (digits.find_first_of("123456789") != std::string_view::npos) return NAN;
  }
  return value;
}

std::optional<std::int64_t> parse_integer(std::string_view text, char decimal) {
  text = without_plus(text);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size()) return value;
  const std::optional<double> real = parse_double(text, decimal);
  if (!real || std::abs(*real) >= 0x1p53 || std::trunc(*real) != *real) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

bool looks_missing(std::string_view text) {
  constexpr std::array<std::string_view, 9> spellings = {"", "NA", "N/A", "#N/A", "nan", "-nan", "null", "None", "\\N"};
  return std::ranges::any_of(spellings, [&](std::string_view missing) { return equal_ignoring_case(text, missing); });
}

}  // namespace trivet::detail
