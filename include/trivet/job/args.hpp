#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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

  /// The options that nobody has asked for.
  [[nodiscard]] std::vector<std::string> unused() const;

 private:
  struct Option {
    std::vector<std::string> values;
    mutable bool used = false;
  };
  [[nodiscard]] const Option* find(const std::string& name) const;

  std::map<std::string, Option> options_;
};

/// The bytes in a size such as `256M`, `1.5G` or `2GiB`; units are powers of 1024. Throws `UsageError`.
[[nodiscard]] std::size_t parse_bytes(std::string_view size);

}  // namespace trivet
