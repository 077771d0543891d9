#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "trivet/base/codec.hpp"

namespace trivet::detail {

class Dictionary;
using DictionaryPtr = std::shared_ptr<const Dictionary>;

inline constexpr std::uint32_t no_id = ~std::uint32_t{0};

/// Distinct encoded keys in order; a key's id is its position. So ids compare as keys do, within one dictionary.
///
/// Keys of one length, from 8 to 12 bytes, that differ only in their last four are *compact*, as are the integers from
/// 0 to 2^32. They are kept as one *head* and 32-bit *tails*, and spelled out only for code that asks for `keys()`.
class Dictionary {
 public:
  explicit Dictionary(Texts sorted_keys);
  /// From ascending tails.
  [[nodiscard]] static DictionaryPtr compact(std::string_view head, Buffer<std::uint32_t> tails);

  struct Numbering {
    DictionaryPtr dictionary;
    Buffer<std::uint32_t> ids;  ///< of the given keys
  };
  /// The dictionary of `keys`, which may be in any order and repeat.
  [[nodiscard]] static Numbering of(Texts keys);
  /// The same for compact keys.
  [[nodiscard]] static Numbering of(std::string_view head, Buffer<std::uint32_t> tails);
  /// The one key on the short side of a vector.
  [[nodiscard]] static const DictionaryPtr& unit();

  void encode(Encoder& out) const;
  /// One that was left on a shelf is read from there when its keys are first needed.
  [[nodiscard]] static DictionaryPtr decode(Decoder& in);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Of its keys when they are loaded and spelled out.
  [[nodiscard]] std::size_t memory() const { return memory_; }
  [[nodiscard]] const Texts& keys() const {
    if (!has_keys_.load(std::memory_order_acquire)) load(true);
    return keys_;
  }
  /// One key, without spelling out the others.
  [[nodiscard]] std::string key(std::size_t id) const;
  /// Both are empty unless it is compact.
  [[nodiscard]] std::string_view head() const { return head_; }
  [[nodiscard]] const Buffer<std::uint32_t>& tails() const {
    if (!has_tails_.load(std::memory_order_acquire)) load(false);
    return tails_;
  }
  /// The id of a key, or `no_id`.
  [[nodiscard]] std::uint32_t find(std::string_view key) const;
  /// By fingerprint, so it costs nothing, also after a shuffle.
  [[nodiscard]] bool equals(const Dictionary& other) const { return fingerprint_ == other.fingerprint_; }

  /// For each key here, how many keys of `other` are smaller or, if `inclusive`, not larger.
  [[nodiscard]] Buffer<std::uint32_t> places_in(const Dictionary& other, bool inclusive) const;

  /// As `ids_in` below, for the keys of a strip.
  [[nodiscard]] Array<std::uint32_t> ids_in(const Dictionary& other, std::size_t first, std::size_t count) const;

  // Loops align the same dictionaries at every step, so the last few answers of these three are remembered.

  /// For each key here, its id in `other`, or `no_id`.
  [[nodiscard]] Array<std::uint32_t> ids_in(const Dictionary& other) const { return align(other).ids; }
  [[nodiscard]] bool is_within(const Dictionary& other) const { return equals(other) || align(other).missing == 0; }
  /// The keys of both; one of the two if it has them all.
  friend DictionaryPtr unite(const DictionaryPtr& a, const DictionaryPtr& b);

 private:
  Dictionary() = default;
  void read(Decoder& in) const;
  void load(bool with_keys) const;

  struct Alignment {
    Fingerprint other;
    Array<std::uint32_t> ids;
    std::size_t missing = 0;                      ///< how many keys from here the other lacks
    std::weak_ptr<const Dictionary> united = {};  ///< weak, or each term of a long sum would keep a union alive
  };
  [[nodiscard]] Alignment aligned(const Dictionary& other, std::size_t first, std::size_t count) const;
  [[nodiscard]] Alignment align(const Dictionary& other) const;
  void remember(const Alignment& alignment) const;

  mutable Texts keys_;
  std::string head_;
  mutable Buffer<std::uint32_t> tails_;
  mutable std::atomic<bool> has_keys_ = true;
  mutable std::atomic<bool> has_tails_ = true;
  mutable std::mutex loading_;
  std::shared_ptr<const Shelved> shelved_;
  std::size_t size_ = 0;
  std::size_t memory_ = 0;
  Fingerprint fingerprint_ = {};
  mutable std::mutex mutex_;
  mutable std::vector<Alignment> remembered_;
};

DictionaryPtr unite(const DictionaryPtr& a, const DictionaryPtr& b);

/// Appends the tails of `keys`, and returns true, if each is `head` and four more bytes.
[[nodiscard]] bool append_tails(const Texts& keys, std::string_view head, Buffer<std::uint32_t>& tails);

/// Those of the ids below `count` that occur, in order. Each id becomes its place among them.
[[nodiscard]] Buffer<std::uint32_t> renumber(std::size_t count, Buffer<std::uint32_t>& ids);

/// The dictionary of some ascending ids.
[[nodiscard]] DictionaryPtr subset(const DictionaryPtr& all, std::span<const std::uint32_t> ids);
/// The dictionary of the keys that any `ids` use, which become its own.
[[nodiscard]] DictionaryPtr only_used(const DictionaryPtr& all, Buffer<std::uint32_t>& ids);

}  // namespace trivet::detail
