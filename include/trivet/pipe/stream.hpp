#pragma once

#include <functional>
#include <iterator>
#include <vector>

#include "trivet/pipe/emit.hpp"

namespace trivet {
namespace detail {

/// One input's place in its sorted records, within the values of the current key.
class GroupSide {
 public:
  /// `source` gives `Keyed` blocks in order, none of them empty, and then null.
  explicit GroupSide(std::function<BlockPtr()> source) : source_(std::move(source)) { load(); }

  [[nodiscard]] bool done() const { return at_ == end_; }
  template <class V>
  [[nodiscard]] Ref<V> value() const {
    return Batch<V>::of(*keyed_->values)[at_];
  }
  void advance() {
    if (++at_ == end_) refill();
  }

 private:
  friend class Groups;
  void load();
  void open(std::string_view key);
  void refill();

  std::function<BlockPtr()> source_;
  BlockPtr block_;
  BlockPtr first_block_;
  const Keyed* keyed_ = nullptr;
  std::size_t at_ = 0;
  std::size_t end_ = 0;
  std::string_view key_;
};

/// The keys of one task in order, each with its values from every input.
class Groups {
 public:
  explicit Groups(std::vector<GroupSide> sides) : sides_(std::move(sides)) {}

  /// Moves on to the next key, past any values that were not read. False at the end.
  bool next();
  [[nodiscard]] std::string_view key() const { return key_; }
  [[nodiscard]] GroupSide& side(std::size_t input) { return sides_[input]; }

 private:
  std::vector<GroupSide> sides_;
  std::string_view key_;
};

/// An input iterator over anything with `empty()`, `front()` and `pop()`.
template <class Source>
class OnePass {
 public:
  using value_type = std::remove_cvref_t<decltype(std::declval<const Source&>().front())>;
  using difference_type = std::ptrdiff_t;

  OnePass() = default;
  explicit OnePass(const Source& source) : source_(&source) {}

  decltype(auto) operator*() const { return source_->front(); }
  OnePass& operator++() {
    source_->pop();
    return *this;
  }
  void operator++(int) { source_->pop(); }
  bool operator==(std::default_sentinel_t) const { return source_->empty(); }

 private:
  const Source* source_ = nullptr;
};

}  // namespace detail

/// The values of one key: a range that can be read once, and need not fit in memory. A value is valid until the next.
template <class V>
class Stream {
 public:
  explicit Stream(detail::GroupSide& side) : side_(&side) {}

  [[nodiscard]] bool empty() const { return side_->done(); }
  [[nodiscard]] detail::Ref<V> front() const { return side_->template value<V>(); }
  void pop() const { side_->advance(); }

  [[nodiscard]] auto begin() const { return detail::OnePass<Stream>(*this); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  /// Copies of those that are left.
  [[nodiscard]] std::vector<V> to_vector() const {
    std::vector<V> all;
    for (; !empty(); pop()) all.emplace_back(front());
    return all;
  }

 private:
  detail::GroupSide* side_;
};

}  // namespace trivet
