#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "trivet/base/buffer.hpp"

namespace trivet::detail {

/// Copies `text` to `out`, 32 bytes at once, and returns its end. Both sides need slack behind them.
inline char* copy_padded(std::string_view text, char* out) {
  constexpr std::size_t step = 32;
  std::memcpy(out, text.data(), step);
  if (text.size() > step) std::memcpy(out + step, text.data() + step, text.size() - step);
  return out + text.size();
}

/// A list of byte strings in one arena. Each has slack behind it.
class Texts {
 public:
  Texts() = default;
  /// `ends[i]` is where text `i` stops in `bytes`.
  Texts(Buffer<char> bytes, Buffer<std::uint64_t> ends) : bytes_(std::move(bytes)), ends_(std::move(ends)) {
    ensure_slack();
  }

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] std::size_t memory() const { return bytes_.size() + ends_.size() * sizeof(std::uint64_t); }
  std::string_view operator[](std::size_t i) const {
    const std::uint64_t begin = i == 0 ? 0 : ends_[i - 1];
    return {bytes_.data() + begin, ends_[i] - begin};
  }
  /// All texts, end to end.
  [[nodiscard]] std::string_view joined() const { return {bytes_.data(), bytes_.size()}; }
  [[nodiscard]] const Buffer<std::uint64_t>& ends() const { return ends_; }

  void push_back(std::string_view text) {
    bytes_.append(text.data(), text.size());
    finish();
  }
  void append(const Texts& other) {
    const std::uint64_t base = bytes_.size();
    bytes_.append(other.bytes_.data(), other.bytes_.size());
    ensure_slack();
    std::ranges::transform(other.ends_, ends_.extend(other.size()), [base](std::uint64_t end) { return base + end; });
  }
  /// The arena, for building the next text in place; `finish` closes it.
  Buffer<char>& open() { return bytes_; }
  void finish() {
    ensure_slack();
    ends_.push_back(bytes_.size());
  }
  void clear() {
    bytes_.clear();
    ends_.clear();
  }

 private:
  void ensure_slack() { bytes_.reserve(1); }  // even where all texts are empty
  Buffer<char> bytes_;
  Buffer<std::uint64_t> ends_;
};

}  // namespace trivet::detail
