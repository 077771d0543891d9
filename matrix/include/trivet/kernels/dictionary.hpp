#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "trivet/base/codec.hpp"

namespace trivet::detail {

class Dictionary;
using DictionaryPtr = std::shared_ptr<const Dictionary>;

inline constexpr std::uint32_t no_id = ~std::uint32_t{0};

/// Distinct encoded keys in order; a key's id is its position. So ids compare as keys do, within one dictionary.
class Dictionary {
 public:
  explicit Dictionary(Texts sorted_keys);

  struct Numbering {
    DictionaryPtr dictionary;
    Buffer<std::uint32_t> ids;  ///< of the given keys
  };
  /// The dictionary of `keys`, which may be in any order and repeat.
  [[nodiscard]] static Numbering of(const Texts& keys);
  [[nodiscard]] static Numbering of(Texts&& keys);
  /// The one key on the short side of a vector.
  [[nodiscard]] static const DictionaryPtr& unit();

  void encode(Encoder& out) const;
  /// One that was left on a shelf is read from there when its keys are first needed.
  [[nodiscard]] static DictionaryPtr decode(Decoder& in);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Of its keys, whether they are loaded or not.
  [[nodiscard]] std::size_t memory() const { return memory_; }
  [[nodiscard]] const Texts& keys() const {
    if (!is_loaded_.load(std::memory_order_acquire)) load();
    return keys_;
  }
  /// The id of a key, or `no_id`.
  [[nodiscard]] std::uint32_t find(std::string_view key) const;
  /// By fingerprint, so it costs nothing, also after a shuffle.
  [[nodiscard]] bool equals(const Dictionary& other) const { return fingerprint_ == other.fingerprint_; }

  /// For each key here, how many keys of `other` are smaller or, if `inclusive`, not larger.
  [[nodiscard]] Buffer<std::uint32_t> places_in(const Dictionary& other, bool inclusive) const;

  // Loops align the same dictionaries at every step, so the last few answers of these three are remembered.

  /// For each key here, its id in `other`, or `no_id`.
  [[nodiscard]] Array<std::uint32_t> ids_in(const Dictionary& other) const;
  [[nodiscard]] bool is_within(const Dictionary& other) const { return equals(other) || align(other).missing == 0; }
  /// The keys of both; one of the two if it has them all.
  friend DictionaryPtr unite(const DictionaryPtr& a, const DictionaryPtr& b);

 private:
  Dictionary() = default;
  void load() const;

  struct Alignment {
    Fingerprint other;
    Array<std::uint32_t> ids;
    std::size_t missing = 0;                      ///< how many keys from here the other lacks
    std::weak_ptr<const Dictionary> united = {};  ///< weak, or each term of a long sum would keep a union alive
  };
  [[nodiscard]] Alignment align(const Dictionary& other) const;
  void remember(const Alignment& alignment) const;

  mutable Texts keys_;
  mutable std::atomic<bool> is_loaded_ = true;
  std::shared_ptr<const Shelved> shelved_;
  std::size_t size_ = 0;
  std::size_t memory_ = 0;
  Fingerprint fingerprint_ = {};
  mutable std::mutex mutex_;
  mutable std::vector<Alignment> remembered_;
};

DictionaryPtr unite(const DictionaryPtr& a, const DictionaryPtr& b);

/// The dictionary of some ascending ids.
[[nodiscard]] DictionaryPtr subset(const DictionaryPtr& all, std::span<const std::uint32_t> ids);

}  // namespace trivet::detail
