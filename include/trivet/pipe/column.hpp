#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "trivet/base/codec.hpp"

namespace trivet::detail {

/// Values of one type, side by side. `Ref` is how a user's function sees one.
template <class T>
struct Column {
  using Ref = const T&;
  Buffer<T> values;

  [[nodiscard]] std::size_t size() const { return values.size(); }
  Ref operator[](std::size_t i) const { return values[i]; }
  template <class U>
  void push(U&& value) {
    values.push_back(std::forward<U>(value));
  }
  void copy(const Column& from, std::size_t i) { values.push_back(from[i]); }
  void append(const Column& from) { values.append(from.values.data(), from.size()); }
  /// Room for `count` in all, which are about as large as those of `model`.
  void reserve(std::size_t count, const Column& /*model*/) { values.reserve(count); }

  [[nodiscard]] std::size_t buffer_bytes() const { return size() * sizeof(T); }
  [[nodiscard]] std::size_t heap_bytes() const {
    std::size_t total = 0;
    for (const T& value : values) total += owned_bytes(value);
    return total;
  }
  void encode(Encoder& out) const { put_array(out, values.data(), size()); }
  static Column decode(Decoder& in) { return {get_array<T>(in)}; }
};

/// Text lies in one arena, not in an allocation per record.
template <>
struct Column<std::string> {
  using Ref = std::string_view;
  Texts texts;

  [[nodiscard]] std::size_t size() const { return texts.size(); }
  Ref operator[](std::size_t i) const { return texts[i]; }
  void push(std::string_view text) { texts.push_back(text); }
  void copy(const Column& from, std::size_t i) { texts.push_padded(from[i]); }
  void append(const Column& from) { texts.append(from.texts); }
  void reserve(std::size_t count, const Column& model) { texts.reserve_like(count, model.texts); }

  [[nodiscard]] std::size_t buffer_bytes() const { return texts.memory(); }
  [[nodiscard]] static std::size_t heap_bytes() { return 0; }
  void encode(Encoder& out) const { put_texts(out, texts); }
  static Column decode(Decoder& in) { return {get_texts(in)}; }
};

template <class A, class B>
struct Column<std::pair<A, B>> {
  using Ref = std::pair<typename Column<A>::Ref, typename Column<B>::Ref>;
  Column<A> first;
  Column<B> second;

  [[nodiscard]] std::size_t size() const { return first.size(); }
  Ref operator[](std::size_t i) const { return {first[i], second[i]}; }
  template <class P>
  void push(P&& pair) {
    first.push(std::forward<P>(pair).first);
    second.push(std::forward<P>(pair).second);  // NOLINT(bugprone-use-after-move): each half moves once
  }
  void copy(const Column& from, std::size_t i) {
    first.copy(from.first, i);
    second.copy(from.second, i);
  }
  void append(const Column& from) {
    first.append(from.first);
    second.append(from.second);
  }
  void reserve(std::size_t count, const Column& model) {
    first.reserve(count, model.first);
    second.reserve(count, model.second);
  }

  [[nodiscard]] std::size_t buffer_bytes() const { return first.buffer_bytes() + second.buffer_bytes(); }
  [[nodiscard]] std::size_t heap_bytes() const { return first.heap_bytes() + second.heap_bytes(); }
  void encode(Encoder& out) const {
    first.encode(out);
    second.encode(out);
  }
  static Column decode(Decoder& in) { return {Column<A>::decode(in), Column<B>::decode(in)}; }
};

template <class T>
inline constexpr bool is_pair = false;
template <class A, class B>
inline constexpr bool is_pair<std::pair<A, B>> = true;

using Positions = std::span<const std::uint32_t>;

/// Appends the values of `from` at `positions`.
template <class T>
void gather(Column<T>& to, const Column<T>& from, Positions positions) {
  if constexpr (is_pair<T>) {
    gather(to.first, from.first, positions);
    gather(to.second, from.second, positions);
  } else if constexpr (std::same_as<T, std::string>) {
    to.texts.gather(from.texts, positions);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    T* out = to.values.extend(positions.size());
    for (const T* const in = from.values.data(); const std::uint32_t position : positions) *out++ = in[position];
  } else {
    to.values.reserve(to.size() + positions.size());
    for (const std::uint32_t position : positions) to.copy(from, position);
  }
}

/// Appends `key_at(i)` for `count` keys, as `encode_key` does.
template <class K, class KeyAt>
void encode_keys(std::size_t count, const KeyAt& key_at, Texts& keys) {
  if constexpr (Number<K>) {
    char* const out = keys.extend_evenly(count, sizeof(K));
    for (std::size_t i = 0; i < count; ++i) {
      const auto bits = big_endian(key_bits<K>(key_at(i)));
      std::memcpy(out + i * sizeof bits, &bits, sizeof bits);
    }
  } else {
    keys.reserve(keys.size() + count, keys.joined().size() + 16 * count);
    for (std::size_t i = 0; i < count; ++i) encode_key<K>(key_at(i), keys);
  }
}

template <class K>
Texts encoded_keys(const Column<K>& column) {
  Texts keys;
  if constexpr (std::same_as<K, std::string>) {
    keys.append(column.texts);
  } else {
    encode_keys<K>(column.size(), [&](std::size_t i) -> decltype(auto) { return column[i]; }, keys);
  }
  return keys;
}

template <class K, class Keys>
Column<K> decoded_keys(Keys&& keys) {
  Column<K> column;
  if constexpr (std::same_as<K, std::string> && std::same_as<Keys, Texts>) {
    column.texts = std::forward<Keys>(keys);
  } else if constexpr (std::same_as<K, std::string>) {
    column.texts.append(keys);
  } else {
    column.reserve(keys.size(), {});
    for (std::size_t i = 0; i < keys.size(); ++i) column.push(decode_key<K>(keys[i]));
  }
  return column;
}

}  // namespace trivet::detail
