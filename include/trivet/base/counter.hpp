#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace trivet {

/// A counter's group and name.
using CounterName = std::pair<std::string, std::string>;
using CounterValues = std::map<CounterName, std::int64_t>;

/// A number that the functions of a pipe, a matrix or a mapper add to. Copy it into them. The engine sums it over all
/// tasks that succeed; counters of one name are one.
class Counter {
 public:
  Counter(std::string group, std::string name)
      : name_(std::make_shared<const CounterName>(std::move(group), std::move(name))) {}

  /// Throws `UsageError` outside a task.
  void add(std::int64_t amount = 1) const;

  [[nodiscard]] const CounterName& name() const { return *name_; }

 private:
  std::shared_ptr<const CounterName> name_;
};

}  // namespace trivet
