#include "trivet/io/fields.hpp"

#include <fmt/core.h>

#include <charconv>

#include "io/numbers.hpp"
#include "io/small_integers.hpp"
#include "io/split_line.hpp"
#include "trivet/base/cpu.hpp"

namespace trivet::detail {
namespace {

/// Short ones, which are most, are converted side by side. `parse` takes each of the others.
template <class T, class Parse>
std::size_t parse_each(std::span<const std::string_view> texts, T* out, const Parse& parse) {
  std::array<std::int64_t, FieldBatch::capacity> whole;
  const auto has_nothing = [](std::string_view text) { return text.empty(); };
  texts = {texts.begin(), std::ranges::find_if(texts, has_nothing)};
  parse_short_integers(texts, whole.data());
  const auto is_left = [](std::int64_t value) {
    return std::is_unsigned_v<T> ? value < 0 : value == not_short_integer;
  };
  const bool any_left = vectorized([&] {
    std::copy_n(whole.data(), texts.size(), out);
    return std::count_if(whole.data(), whole.data() + texts.size(), is_left) > 0;
  });
  for (std::size_t i = 0; any_left && i < texts.size(); ++i) {
    if (is_left(whole[i]) && !parse(texts[i], out[i])) return i;
  }
  return texts.size();
}

template <class T>
bool parse_whole(std::string_view text, char decimal, T& out) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), out);
  if (error == std::errc{} && end == text.data() + text.size()) return true;
  const std::optional<std::int64_t> value = parse_integer(text, decimal);
  out = static_cast<T>(value.value_or(0));
  return value && std::in_range<T>(*value);
}

}  // namespace

std::size_t parse_numbers(std::span<const std::string_view> texts, char decimal, std::int64_t* out) {
  return parse_each(texts, out,
                    [decimal](std::string_view text, auto& value) { return parse_whole(text, decimal, value); });
}

std::size_t parse_numbers(std::span<const std::string_view> texts, char decimal, std::uint64_t* out) {
  return parse_each(texts, out,
                    [decimal](std::string_view text, auto& value) { return parse_whole(text, decimal, value); });
}

std::size_t parse_numbers(std::span<const std::string_view> texts, char decimal, double* out) {
  return parse_each(texts, out, [decimal](std::string_view text, double& value) {
    value = parse_double_or_nan(text, decimal);
    return !std::isnan(value) || equal_ignoring_case(text, "nan") || text == "-nan";
  });
}

std::string describe_field(std::size_t field, std::string_view text, const char* wanted) {
  return fmt::format("field {} is {}, not {}", field + 1, text.empty() ? "empty" : in_quotes(text), wanted);
}

std::optional<bool> parse_bool(std::string_view text) {
  if (text == "1" || equal_ignoring_case(text, "true")) return true;
  if (text == "0" || equal_ignoring_case(text, "false")) return false;
  return std::nullopt;
}

}  // namespace trivet::detail
