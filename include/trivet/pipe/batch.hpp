#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "trivet/plan/block.hpp"

namespace trivet::detail {

/// Records per block in a pipe: enough to hide a virtual call, few enough to stay in the cache.
inline constexpr std::size_t batch_records = 1024;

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
  [[nodiscard]] std::size_t buffer_bytes() const { return first.buffer_bytes() + second.buffer_bytes(); }
  [[nodiscard]] std::size_t heap_bytes() const { return first.heap_bytes() + second.heap_bytes(); }
  void encode(Encoder& out) const {
    first.encode(out);
    second.encode(out);
  }
  static Column decode(Decoder& in) { return {Column<A>::decode(in), Column<B>::decode(in)}; }
};

/// A block of records that untyped code can rearrange: this is all that shuffles, sorts and joins need of a type.
class Records : public Block {
 public:
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// An empty block of the same type.
  [[nodiscard]] virtual std::shared_ptr<Records> fresh() const = 0;
  /// Appends the records of `from`, a block of the same type, at `positions`.
  virtual void append(const Records& from, std::span<const std::uint32_t> positions) = 0;
};

template <class T>
class Batch final : public Records {
 public:
  Column<T> column;

  static const Column<T>& of(const Block& block) { return static_cast<const Batch&>(block).column; }
  static BlockPtr decode(Decoder& in) {
    auto batch = std::make_shared<Batch>();
    batch->column = Column<T>::decode(in);
    return batch;
  }

  [[nodiscard]] std::size_t size() const override { return column.size(); }
  [[nodiscard]] std::size_t bytes() const override { return column.buffer_bytes() + column.heap_bytes(); }
  [[nodiscard]] std::size_t unaccounted_bytes() const override { return column.heap_bytes(); }
  void encode(Encoder& out) const override { column.encode(out); }
  [[nodiscard]] std::shared_ptr<Records> fresh() const override { return std::make_shared<Batch>(); }
  void append(const Records& from, std::span<const std::uint32_t> positions) override {
    const Column<T>& source = of(from);
    for (const std::uint32_t position : positions) column.push(source[position]);
  }
};

/// Records with an encoded key each.
class Keyed final : public Records {
 public:
  Keyed(Texts encoded_keys, std::shared_ptr<const Records> records)
      : keys(std::move(encoded_keys)), values(std::move(records)) {}

  Texts keys;
  std::shared_ptr<const Records> values;

  static const Keyed& of(const Block& block) { return static_cast<const Keyed&>(block); }
  static BlockPtr decode_with(Decoder& in, Decode decode_values);
  template <class V>
  static BlockPtr decode(Decoder& in) {
    return decode_with(in, &Batch<V>::decode);
  }

  [[nodiscard]] std::size_t size() const override { return keys.size(); }
  [[nodiscard]] std::size_t bytes() const override { return keys.memory() + values->bytes(); }
  [[nodiscard]] std::size_t unaccounted_bytes() const override { return values->unaccounted_bytes(); }
  void encode(Encoder& out) const override;
  [[nodiscard]] std::shared_ptr<Records> fresh() const override;
  /// Only on a block that came from `fresh`.
  void append(const Records& from, std::span<const std::uint32_t> positions) override;

 private:
  Records* growing_ = nullptr;
};

}  // namespace trivet::detail
