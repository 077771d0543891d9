#include "base/tally.hpp"

#include <utility>

#include "trivet/base/error.hpp"

namespace trivet {
namespace detail {
namespace {

thread_local Tally* current_tally = nullptr;

}  // namespace

Tally::Tally(Tally* parent) : parent_(parent), previous_(std::exchange(current_tally, this)) {}

Tally::~Tally() {
  current_tally = previous_;
  if (parent_ == nullptr || (recent_.empty() && settled_.empty())) return;
  const CounterValues own = take();
  const std::scoped_lock lock(parent_->mutex_);
  for (const auto& [name, amount] : own) parent_->settled_[name] += amount;
}

Tally* Tally::current() { return current_tally; }

void Tally::add(const std::shared_ptr<const CounterName>& name, std::int64_t amount) {
  for (auto& [known, sum] : recent_) {
    if (known != name) continue;
    sum += amount;
    return;
  }
  constexpr std::size_t most_recent = 16;  // a function may make a counter for each record
  if (recent_.size() == most_recent) {
    const std::scoped_lock lock(mutex_);
    settled_[*recent_.back().first] += recent_.back().second;
    recent_.pop_back();
  }
  recent_.emplace_back(name, amount);
}

CounterValues Tally::take() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, amount] : std::exchange(recent_, {})) settled_[*name] += amount;
  return std::exchange(settled_, {});
}

}  // namespace detail

void Counter::add(std::int64_t amount) const {
  if (detail::Tally::current() == nullptr)
    throw UsageError("the counter " + name_->second + " was used outside a task\n  add to it in a function of a pipe");
  detail::Tally::current()->add(name_, amount);
}

}  // namespace trivet
