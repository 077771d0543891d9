#pragma once

#include <array>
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

inline constexpr std::size_t longest_short_text = 16;
using SixteenBytes = unsigned char __attribute__((vector_size(longest_short_text)));

/// Copies a text of 1 to 16 bytes, which needs no slack, without a branch on its length. `out` needs room for 4.
/// Returns its bytes, some of them repeated.
inline SixteenBytes copy_short(std::string_view text, char* out) {
  using Words = std::uint32_t __attribute__((vector_size(longest_short_text)));
  const auto byte = [&](std::size_t i) { return std::uint32_t{static_cast<unsigned char>(text[i])}; };
  const std::size_t size = text.size();
  const std::uint32_t few = byte(0) | byte(size / 2) << 8 | byte(size - 1) * 0x01010000;
  const std::array<const char*, 2> sources = {reinterpret_cast<const char*>(&few), text.data()};
  const std::size_t has_four = (size + 12) / 16;  // a comparison would become a branch
  const char* const from = sources[has_four];
  const std::size_t last = has_four * (size - sizeof few);
  const auto copy = [&](std::size_t at) {
    std::uint32_t word = 0;
    std::memcpy(&word, from + at, sizeof word);
    std::memcpy(out + at, &word, sizeof word);
    return word;
  };
  const std::size_t second = size / 8 * 4;
  return reinterpret_cast<SixteenBytes>(Words{copy(0), copy(second), copy(last - second), copy(last)});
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
  std::string_view operator[](std::size_t i) const { return {bytes_.data() + start_of(i), ends_[i] - start_of(i)}; }
  /// Where text `i` starts in `joined()`; `i` may be `size()`.
  [[nodiscard]] std::uint64_t start_of(std::size_t i) const { return i == 0 ? 0 : ends_[i - 1]; }
  /// All texts, end to end.
  [[nodiscard]] std::string_view joined() const { return {bytes_.data(), bytes_.size()}; }
  [[nodiscard]] const Buffer<std::uint64_t>& ends() const { return ends_; }

  void push_back(std::string_view text) {
    char* const out = bytes_.room(text.size() + 1);
    bytes_.end_at(out + text.size());
    ends_.push_back(bytes_.size());
    text.size() - 1 < longest_short_text ? void(copy_short(text, out))
                                         : void(std::copy_n(text.data(), text.size(), out));
  }
  /// The same for a text that has slack behind it.
  void push_padded(std::string_view text) {
    bytes_.reserve(bytes_.size() + text.size() + 1);
    copy_padded(text, bytes_.extend(text.size()));
    ends_.push_back(bytes_.size());
  }
  /// Several, each with slack behind it or null.
  void push_padded(std::span<const std::string_view> texts);
  void append(const Texts& other) { append(other, 0, other.size()); }
  /// Those from `first` up to `last`.
  void append(const Texts& other, std::size_t first, std::size_t last) {
    const std::uint64_t start = other.start_of(first);
    const std::uint64_t shift = bytes_.size() - start;
    bytes_.append(other.bytes_.data() + start, other.start_of(last) - start);
    ensure_slack();
    std::transform(other.ends_.data() + first, other.ends_.data() + last, ends_.extend(last - first),
                   [shift](std::uint64_t end) { return shift + end; });
  }
  void reserve(std::size_t texts, std::size_t bytes) {
    ends_.reserve(texts);
    bytes_.reserve(bytes);
  }
  /// Room for `count` in all, which are a little longer than those of `model`.
  void reserve_like(std::size_t count, const Texts& model) {
    const std::size_t bytes = model.size() == 0 ? 0 : count * model.bytes_.size() / model.size();
    reserve(count, bytes + bytes / 16 + 16);
  }
  /// Appends `count` texts of one length, and returns their bytes, which are yet to be written.
  char* extend_evenly(std::size_t count, std::size_t length) {
    std::uint64_t end = bytes_.size();
    for (std::uint64_t& each : std::span(ends_.extend(count), count)) each = end += length;
    bytes_.reserve(end + 1);
    return bytes_.extend(count * length);
  }
  /// Appends those of `from` at `positions`.
  void gather(const Texts& from, std::span<const std::uint32_t> positions);
  /// All of `parts`, which it uses up, copied on all threads.
  [[nodiscard]] static Texts concatenate(std::span<Texts> parts);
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
