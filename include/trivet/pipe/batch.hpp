#pragma once

#include <memory>

#include "trivet/pipe/column.hpp"
#include "trivet/plan/block.hpp"

namespace trivet::detail {

/// Records per block in a pipe: enough to hide a virtual call, few enough to stay in the cache.
inline constexpr std::size_t batch_records = 1024;

/// A block of records that untyped code can rearrange: this is all that shuffles, sorts and joins need of a type.
/// Whatever it takes records from, or gives them to, is a block of the same type.
class Records : public Block {
 public:
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// An empty block, with room for `expected` records like these.
  [[nodiscard]] virtual std::shared_ptr<Records> fresh(std::size_t expected) const = 0;
  virtual void append(const Records& from) = 0;
  virtual void append(const Records& from, Positions positions) = 0;
  /// Appends each record to the block that its destination names.
  virtual void scatter(const std::uint8_t* destinations, std::span<Records* const> to) const = 0;

  static const Records& of(const Block& block) { return static_cast<const Records&>(block); }
  [[nodiscard]] std::shared_ptr<Records> at(Positions positions) const {
    std::shared_ptr<Records> some = fresh(0);
    some->append(*this, positions);
    return some;
  }
};

using RecordsPtr = std::shared_ptr<const Records>;

template <class T>
class Batch final : public Records {
 public:
  Column<T> column;

  static const Column<T>& of(const Block& block) { return static_cast<const Batch&>(block).column; }
  static std::shared_ptr<Batch> with(Column<T> records) {
    auto batch = std::make_shared<Batch>();
    batch->column = std::move(records);
    return batch;
  }
  static BlockPtr decode(Decoder& in) { return with(Column<T>::decode(in)); }

  [[nodiscard]] std::size_t size() const override { return column.size(); }
  [[nodiscard]] std::size_t bytes() const override { return column.buffer_bytes() + column.heap_bytes(); }
  [[nodiscard]] std::size_t unaccounted_bytes() const override { return column.heap_bytes(); }
  void encode(Encoder& out) const override { column.encode(out); }
  [[nodiscard]] std::shared_ptr<Records> fresh(std::size_t expected) const override {
    auto batch = std::make_shared<Batch>();
    if (expected > 0) batch->column.reserve(expected, column);
    return batch;
  }
  void append(const Records& from) override { column.append(of(from)); }
  void append(const Records& from, Positions positions) override { gather(column, of(from), positions); }
  void scatter(const std::uint8_t* destinations, std::span<Records* const> to) const override {
    for (std::size_t i = 0, count = size(); i < count; ++i)
      static_cast<Batch*>(to[destinations[i]])->column.copy(column, i);
  }
};

/// Records with an encoded key each. In a *ranked* block the values are `Keyed` again, by their order within a key.
class Keyed final : public Records {
 public:
  Keyed(Texts encoded_keys, RecordsPtr records) : keys(std::move(encoded_keys)), values(std::move(records)) {}

  Texts keys;
  RecordsPtr values;

  static const Keyed& of(const Block& block) { return static_cast<const Keyed&>(block); }
  static BlockPtr decode_with(Decoder& in, Decode decode_values);
  template <class V>
  static BlockPtr decode(Decoder& in) {
    return decode_with(in, &Batch<V>::decode);
  }
  template <class V>
  static BlockPtr decode_ranked(Decoder& in) {
    return decode_with(in, &decode<V>);
  }

  [[nodiscard]] std::size_t size() const override { return keys.size(); }
  [[nodiscard]] std::size_t bytes() const override { return keys.memory() + values->bytes(); }
  [[nodiscard]] std::size_t unaccounted_bytes() const override { return values->unaccounted_bytes(); }
  void encode(Encoder& out) const override;
  // Only a block that came from `fresh` can take records.
  [[nodiscard]] std::shared_ptr<Records> fresh(std::size_t expected) const override;
  void append(const Records& from) override;
  void append(const Records& from, Positions positions) override;
  void scatter(const std::uint8_t* destinations, std::span<Records* const> to) const override;

  /// The same keys with other values.
  [[nodiscard]] std::shared_ptr<Keyed> with(RecordsPtr others) const;

 private:
  Records* growing_ = nullptr;
};

}  // namespace trivet::detail
