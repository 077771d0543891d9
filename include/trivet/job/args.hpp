#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trivet/job/dates.hpp"

namespace trivet {

/// A command line of the form `word ... --name value ... --name=value`. Names are given without their dashes.
/// A missing or malformed value throws `UsageError`.
class Args {
 public:
  Args() = default;
  explicit Args(std::span<const std::string> words);

  [[nodiscard]] std::string required(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> optional(const std::string& name) const;
  /// All values of the option. The name "" has the words before the first option.
  [[nodiscard]] std::vector<std::string> list(const std::string& name) const;
  /// Whether the option, which takes no value, was given.
  [[nodiscard]] bool flag(const std::string& name) const;
  /// A whole number that is not negative.
  [[nodiscard]] std::size_t count(const std::string& name, std::size_t otherwise) const;

  [[nodiscard]] std::int64_t integer(const std::string& name, std::int64_t otherwise) const;
  [[nodiscard]] double real(const std::string& name, double otherwise) const;
  /// The `date_range` of `--name FIRST [LAST]`, in the zone of `--tz`, or UTC.
  [[nodiscard]] DateRange dates(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const { return find(name) != nullptr; }

  /// A command line with the same options, but for those named.
  [[nodiscard]] std::vector<std::string> words_without(const std::vector<std::string>& names) const;
  /// The options that nobody has asked for.
  [[nodiscard]] std::vector<std::string> unused() const;

 private:
  struct Given {
    std::vector<std::string> values;
    mutable bool used = false;
  };
  [[nodiscard]] const Given* find(const std::string& name) const;

  std::map<std::string, Given> options_;
};

/// An option that a program declares.
struct Option {
  std::string name;
  std::string value;  ///< how its help shows the value, such as `FILE`; empty for a flag
  std::string help;
};

/// What `--help` says of a program. An option that is not among these is refused.
struct Usage {
  std::string summary;
  std::vector<Option> options = {};
};

/// The bytes in a size such as `256M`, `1.5G` or `2GiB`; units are powers of 1024. Throws `UsageError`.
[[nodiscard]] std::size_t parse_bytes(std::string_view size);

}  // namespace trivet
