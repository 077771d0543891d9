// Whether the first line names the fields. The value field decides if there is one: text above numbers is a header.
// Otherwise the keys do: text above integers, or two of the usual names.

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <unordered_map>

#include "io/numbers.hpp"
#include "io/sample.hpp"

namespace trivet::detail {
namespace {

/// Such a value is no name. As data, it gets its own error.
bool is_damaged_number(std::string_view text) {
  const std::string_view bare = text.substr(std::min(text.find_first_not_of("+-.$"), text.size()));
  return looks_missing(bare) || bare.find_first_not_of('?') == std::string_view::npos ||
         std::isdigit(static_cast<unsigned char>(bare.front())) != 0 || (bare.starts_with('#') && bare.ends_with('!'));
}

bool is_integer(std::string_view text) { return plain_integer<std::int64_t>(text).has_value(); }

/// Whether the first of many lines is the only one whose two keys come nowhere else.
bool stands_apart(SampleLines records, std::span<const std::uint32_t> keys) {
  constexpr std::size_t many = 20;
  if (records.size() <= many || is_numeric(records[0]->field(keys[0]))) return false;
  std::unordered_map<std::string_view, int> uses;
  for (const SampleLine* line : records) {
    for (const std::uint32_t key : keys) ++uses[line->field(key)];
  }
  const auto is_alone = [&](const SampleLine* line) {
    return uses[line->field(keys[0])] + uses[line->field(keys[1])] == 2;
  };
  return is_alone(records[0]) && std::ranges::none_of(records.subspan(1), is_alone);
}

}  // namespace

bool is_usual_name(std::string_view text) {
  constexpr std::array<std::string_view, 15> names = {"source", "target", "src",   "dst",    "from",
                                                      "to",     "row",    "col",   "column", "user",
                                                      "item",   "node",   "node1", "node2",  "id"};
  return std::ranges::any_of(names, [&](std::string_view name) { return equal_ignoring_case(text, name); }) ||
         text.ends_with("_id") || text.ends_with("Id") || text.ends_with("ID");
}

bool is_numeric(std::string_view text) { return parse_double(text, '.') || parse_double(text, ','); }

bool is_header(std::string_view file, SampleLines records, std::span<const std::uint32_t> keys,
               std::optional<std::uint32_t> value, bool value_is_read) {
  const SampleLine& first = *records.front();
  const SampleLines below = records.subspan(1);
  const auto count_below = [&](std::uint32_t field, const auto& test) {
    return static_cast<std::size_t>(std::ranges::count_if(below, [&](auto* line) { return test(line->field(field)); }));
  };
  const auto doubt = [&](std::string_view cause) {
    return line_error(
        file, first.number,
        fmt::format("{}, so this line may be a header or data\n  say which with --header or --no-header", cause));
  };

  if (value) {
    if (is_numeric(first.field(*value)) || is_damaged_number(first.field(*value))) return false;
    if (2 * count_below(*value, is_numeric) >= below.size() && (value_is_read || !below.empty())) return true;
    if (value_is_read) return false;
  }

  std::vector<std::string_view> above_integers;
  for (const std::uint32_t key : keys) {
    const bool integers = !below.empty() && count_below(key, is_integer) == below.size();
    if (integers && !is_numeric(first.field(key))) above_integers.push_back(first.field(key));
  }
  if (above_integers.size() == 2) return true;
  if (above_integers.size() == 1) {
    if (is_usual_name(above_integers[0])) return true;
    if (keys.size() == 2) throw doubt(in_quotes(above_integers[0]) + " stands above integers");
  }

  if (keys.size() < 2) return false;
  if (!is_usual_name(first.field(keys[0])) || !is_usual_name(first.field(keys[1]))) {
    if (stands_apart(records, keys)) throw doubt("every other line shares a key with another");
    return false;
  }
  for (const std::uint32_t named : keys) {
    const auto is_the_name = [&](std::string_view text) { return text == first.field(named); };
    if (count_below(keys[0], is_the_name) + count_below(keys[1], is_the_name) > 0) {
      throw doubt(in_quotes(first.field(named)) + " comes again as a key");
    }
  }
  return true;
}

// A line that shares a text with a record below is itself a record, with a bad number.
bool is_header_of_records(SampleLines records, std::uint32_t number) {
  const SampleLine& first = *records.front();
  const auto shares_text = [&](const SampleLine* line) {
    for (std::size_t i = 0; i < first.fields.size() && is_numeric(line->field(number)); ++i) {
      if (!first.field(i).empty() && first.field(i) == line->field(i)) return true;
    }
    return false;
  };
  return is_header({}, records, {}, number, true) && std::ranges::none_of(records.subspan(1), shares_text);
}

}  // namespace trivet::detail
