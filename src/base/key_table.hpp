#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "trivet/base/buffer.hpp"
#include "trivet/base/texts.hpp"

namespace trivet::detail {

/// Numbers byte strings in the order of their first appearance. It is the hash table behind loading, grouping and
/// joining. Keys come in batches, so that their cache misses overlap; each must have slack behind it.
class KeyTable {
 public:
  static constexpr std::uint32_t absent = ~std::uint32_t{0};

  KeyTable();

  /// Makes room for so many keys in all.
  void reserve(std::size_t keys);
  /// Sets `ids[i]` to the number of `keys[i]`, adding the keys that are new.
  void add(std::span<const std::string_view> keys, std::uint32_t* ids);
  [[nodiscard]] Buffer<std::uint32_t> add(const Texts& keys);
  /// The number of each key, or `absent`. Several threads may call it at once.
  [[nodiscard]] Buffer<std::uint32_t> find(const Texts& keys);

  [[nodiscard]] std::size_t size() const { return keys_.size(); }
  [[nodiscard]] std::size_t memory() const { return keys_.memory() + slots_.size() * sizeof(Slot); }
  /// The keys by number. The table is empty afterwards.
  [[nodiscard]] Texts take_keys();

 private:
  /// A key of up to 11 bytes lies in `head` and `tail`, with its length. For a longer one, `head` has its place in the
  /// arena and `tail` a part of its hash.
  struct Slot {
    std::uint64_t head;
    std::uint32_t tail;
    std::uint32_t id;
  };
  struct Probe;

  void look_up(std::span<const std::string_view> keys, std::uint32_t* ids, bool insert);
  Buffer<std::uint32_t> look_up(const Texts& keys, bool insert);
  [[nodiscard]] bool holds(const Slot& slot, const Probe& probe, std::string_view key) const;
  void grow();
  void rehash(std::size_t count);

  Buffer<Slot> slots_;
  Texts keys_;
};

}  // namespace trivet::detail
