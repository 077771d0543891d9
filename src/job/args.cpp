#include "trivet/job/args.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cctype>
#include <cmath>

#include "io/numbers.hpp"
#include "io/text.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/key.hpp"

namespace trivet {

Args::Args(std::span<const std::string> words) {
  std::string name;
  for (const std::string& word : words) {
    if (!word.starts_with("--") || word.size() == 2) {
      options_[name].values.push_back(word);
      continue;
    }
    const std::size_t equals = word.find('=');
    name = word.substr(0, equals).substr(2);
    Given& option = options_[name];
    if (equals != std::string::npos) option.values.push_back(word.substr(equals + 1));
  }
}

const Args::Given* Args::find(const std::string& name) const {
  const auto found = options_.find(name);
  if (found == options_.end()) return nullptr;
  std::atomic_ref(found->second.used).store(true, std::memory_order_relaxed);  // users' functions run concurrently
  return &found->second;
}

std::string Args::required(const std::string& name) const {
  if (auto value = optional(name)) return *std::move(value);
  throw UsageError(fmt::format("--{} is required", name));
}

std::optional<std::string> Args::optional(const std::string& name) const {
  const Given* option = find(name);
  if (option == nullptr) return std::nullopt;
  if (option->values.size() != 1)
    throw UsageError(fmt::format("--{} takes one value, and has {}", name, option->values.size()));
  return option->values[0];
}

std::vector<std::string> Args::list(const std::string& name) const {
  const Given* option = find(name);
  return option == nullptr ? std::vector<std::string>() : option->values;
}

bool Args::flag(const std::string& name) const {
  const Given* option = find(name);
  if (option != nullptr && !option->values.empty()) throw UsageError(fmt::format("--{} takes no value", name));
  return option != nullptr;
}

std::size_t Args::count(const std::string& name, std::size_t otherwise) const {
  const auto text = optional(name);
  if (!text) return otherwise;
  if (const auto number = detail::plain_integer<std::size_t>(*text)) return *number;
  throw UsageError(fmt::format("--{} takes a whole number, not {}", name, detail::in_quotes(*text)));
}

std::int64_t Args::integer(const std::string& name, std::int64_t otherwise) const {
  const auto text = optional(name);
  if (const auto number = text ? detail::parse_integer(*text, '.') : otherwise) return *number;
  throw UsageError(fmt::format("--{} takes a whole number, not {}", name, detail::in_quotes(text.value_or(""))));
}

double Args::real(const std::string& name, double otherwise) const {
  const auto text = optional(name);
  if (const auto number = text ? detail::parse_double(*text, '.') : otherwise) return *number;
  throw UsageError(fmt::format("--{} takes a number, not {}", name, detail::in_quotes(text.value_or(""))));
}

DateRange Args::dates(const std::string& name) const {
  const std::vector<std::string> ends = list(name);
  if (ends.empty() || ends.size() > 2)
    throw UsageError(
        fmt::format("--{0} takes a date, or the first and the last\n  as in: --{0} 2024-03-01 2024-03-09", name));
  return date_range(ends.front(), ends.back(), optional("tz").value_or("UTC"));
}

std::vector<std::string> Args::words_without(const std::vector<std::string>& names) const {
  std::vector<std::string> words;
  for (const auto& [name, option] : options_) {
    if (std::ranges::contains(names, name)) continue;
    if (option.values.empty()) words.push_back("--" + name);
    for (const std::string& value : option.values) words.push_back(fmt::format("--{}={}", name, value));
  }
  return words;
}

std::vector<std::string> Args::unused() const {
  std::vector<std::string> names;
  for (const auto& [name, option] : options_) {
    if (!option.used) names.push_back(name.empty() ? option.values[0] : "--" + name);
  }
  return names;
}

std::size_t parse_bytes(std::string_view size) {
  const std::size_t digits = std::min(size.find_first_not_of("0123456789."), size.size());
  std::string unit(size.substr(digits));
  for (char& c : unit) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const std::optional<double> number = detail::parse_double(size.substr(0, digits), '.');
  double scale = 1;
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    const bool named = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (named && number && *number * scale >= 1 && *number * scale < 0x1p62)
      return static_cast<std::size_t>(*number * scale);
    scale *= 1024;
  }
  throw UsageError(fmt::format("{} is not a size\n  write it like 256M or 4G", detail::in_quotes(size)));
}

}  // namespace trivet
