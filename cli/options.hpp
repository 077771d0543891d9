#pragma once

#include <algorithm>
#include <functional>

#include "request.hpp"

namespace CLI {
class App;
}

namespace trivet::cli {

/// Declares the options of one command. It keeps CLI11, which is slow to compile, out of the commands' own files.
class Options {
 public:
  explicit Options(CLI::App& command) : command_(command) {}

  void flag(const std::string& name, bool& target, const std::string& help);
  /// `set` gets the option's value, and may throw `UsageError`.
  void text(const std::string& name, const std::string& placeholder, std::function<void(const std::string&)> set,
            const std::string& help);
  /// One that takes any number of values.
  void texts(const std::string& name, const std::string& placeholder, std::vector<std::string>& target,
             const std::string& help);

  template <class T>
    requires(!std::invocable<T, std::string>)
  void text(const std::string& name, const std::string& placeholder, T& target, const std::string& help) {
    text(name, placeholder, [&target](const std::string& given) { target = given; }, help);
  }
  template <class T>
  void count(const std::string& name, T& target, std::size_t least, const std::string& help,
             std::size_t most = SIZE_MAX) {
    text(name, "N", [=, &target](const std::string& given) { target = parse_count(given, least, most); }, help);
  }
  template <class T>
  void real(const std::string& name, T& target, const std::string& help) {
    text(name, "X", [&target](const std::string& given) { target = parse_real(given); }, help);
  }
  template <class T>
  void choice(const std::string& name, T& target, const std::vector<std::pair<std::string, T>>& choices,
              const std::string& help) {
    std::vector<std::string> names(choices.size());
    std::ranges::transform(choices, names.begin(), [](const auto& each) { return each.first; });
    choice(name, names, [&target, choices](std::size_t i) { target = choices[i].second; }, help);
  }

  void require(const std::string& name);
  void refuse_together(const std::string& one, const std::string& other);
  void footer(const std::string& text);

  // The groups that commands share.
  void reading(ReadOptions& read);
  /// `top` is the help for `--top`; without it, there is no such option here.
  void writing(Request& request, const std::string& top);
  void running(Request& request);

  // These throw `UsageError`.
  static std::size_t parse_count(const std::string& given, std::size_t least, std::size_t most = SIZE_MAX);
  static double parse_real(const std::string& given);

 private:
  void choice(const std::string& name, const std::vector<std::string>& names, std::function<void(std::size_t)> choose,
              const std::string& help);

  CLI::App& command_;
};

}  // namespace trivet::cli
