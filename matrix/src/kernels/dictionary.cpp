#include "trivet/kernels/dictionary.hpp"

#include <numeric>

#include "base/hash.hpp"
#include "base/memory.hpp"
#include "base/sort_keys.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t tail_bytes = sizeof(std::uint32_t);
constexpr std::size_t shortest_head = 4;
constexpr std::size_t longest_head = 8;

void check_size(std::size_t keys) {
  if (keys >= no_id / 2) throw Error("one tile has more than 2 billion keys\n  lower --memory, so that the grid grows");
}

bool ascends(const Texts& keys) {
  std::atomic<bool> all = true;
  parallel_ranges(keys.size(), [&](std::size_t begin, std::size_t end) {
    std::size_t i = std::max<std::size_t>(begin, 1);
    while (i < end && compare_keys(keys[i - 1], keys[i]) < 0) ++i;
    if (i < end) all = false;
  });
  return all;
}

Dictionary::Numbering of_unsorted(const Texts& keys) {
  constexpr std::size_t ahead = 16;
  const Buffer<std::uint32_t> order = sort_keys(keys);
  std::vector<Texts> distinct(divide_up(order.size(), light_grain));
  Buffer<std::uint32_t> counts(order.size());  // of the distinct keys that start in its run, up to here
  parallel_ranges(order.size(), [&](std::size_t begin, std::size_t end) {
    Texts own;
    own.reserve_like(end - begin, keys);
    for (std::size_t i = begin; i < end; ++i) {
      if (i + 2 * ahead < order.size()) {
        __builtin_prefetch(&keys.ends()[order[i + 2 * ahead]]);
        __builtin_prefetch(keys[order[i + ahead]].data());
      }
      if (i == 0 || compare_keys(keys[order[i]], keys[order[i - 1]]) != 0) own.push_padded(keys[order[i]]);
      counts[i] = static_cast<std::uint32_t>(own.size());
    }
    distinct[begin / light_grain] = std::move(own);
  });
  std::vector<std::uint32_t> before = {0};
  for (const Texts& some : distinct) before.push_back(before.back() + static_cast<std::uint32_t>(some.size()));
  Buffer<std::uint32_t> ids(keys.size());
  parallel_ranges(order.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) ids[order[i]] = before[begin / light_grain] + counts[i] - 1;
  });
  return {std::make_shared<Dictionary>(Texts::concatenate(distinct)), std::move(ids)};
}

/// From `of_range(begin, end)` for fixed runs of `count` keys.
template <class OfRange>
Fingerprint fingerprint_of(std::size_t count, std::string_view head, const OfRange& of_range) {
  Buffer<XXH128_hash_t> parts(divide_up(count, light_grain));
  parallel_ranges(count,
                  [&](std::size_t begin, std::size_t end) { parts[begin / light_grain] = of_range(begin, end); });
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(parts.data(), parts.size() * sizeof(XXH128_hash_t), hash_bytes(head));
  return {hash.low64, hash.high64};
}

Fingerprint fingerprint_of(const Texts& keys) {
  return fingerprint_of(keys.size(), {}, [&](std::size_t begin, std::size_t end) {
    const std::string_view ends(reinterpret_cast<const char*>(&keys.ends()[begin]),
                                (end - begin) * sizeof(std::uint64_t));
    const std::uint64_t start = keys.start_of(begin);
    return XXH3_128bits_withSeed(keys.joined().data() + start, keys.start_of(end) - start, hash_bytes(ends));
  });
}

Fingerprint fingerprint_of(std::string_view head, const Buffer<std::uint32_t>& tails) {
  return fingerprint_of(tails.size(), head, [&](std::size_t begin, std::size_t end) {
    return XXH3_128bits(&tails[begin], (end - begin) * tail_bytes);
  });
}

std::uint32_t tail_of(const char* key_end) {
  std::uint32_t tail = 0;
  std::memcpy(&tail, key_end - tail_bytes, tail_bytes);
  return big_endian(tail);
}

/// Empty unless the sorted keys are compact.
Buffer<std::uint32_t> tails_of(const Texts& keys) {
  const std::size_t count = keys.size();
  const std::size_t width = count == 0 ? 0 : keys[0].size();
  if (width < shortest_head + tail_bytes || width > longest_head + tail_bytes ||
      keys.joined().size() != count * width || !keys[count - 1].starts_with(keys[0].substr(0, width - tail_bytes)))
    return {};
  Buffer<std::uint32_t> tails(count);
  std::atomic<bool> are_even = true;
  parallel_ranges(count, [&, bytes = keys.joined().data(), out = tails.data()](std::size_t begin, std::size_t end) {
    std::uint64_t uneven = 0;
    for (std::size_t i = begin; i < end; ++i) {
      uneven |= keys.ends()[i] ^ (i + 1) * width;
      out[i] = tail_of(bytes + (i + 1) * width);
    }
    if (uneven != 0) are_even = false;
  });
  return are_even ? std::move(tails) : Buffer<std::uint32_t>();
}

Texts spelled(std::string_view head, std::span<const std::uint32_t> tails) {
  const std::size_t width = head.size() + tail_bytes;
  std::array<char, longest_head> padded{};
  std::ranges::copy(head, padded.begin());
  Buffer<char> bytes(tails.size() * width);
  Buffer<std::uint64_t> ends(tails.size());
  parallel_ranges(tails.size(), [=, out = bytes.data(), stops = ends.data()](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const std::uint32_t tail = big_endian(tails[i]);
      std::memcpy(out + i * width, padded.data(), padded.size());
      std::memcpy(out + (i + 1) * width - tail_bytes, &tail, tail_bytes);
      stops[i] = (i + 1) * width;
    }
  });
  return {std::move(bytes), std::move(ends)};
}

}  // namespace

Dictionary::Dictionary(Texts sorted_keys)
    : keys_(std::move(sorted_keys)), tails_(tails_of(keys_)), size_(keys_.size()), memory_(keys_.memory()) {
  check_size(size_);
  if (!tails_.empty()) head_ = keys_[0].substr(0, keys_[0].size() - tail_bytes);
  fingerprint_ = tails_.empty() ? fingerprint_of(keys_) : fingerprint_of(head_, tails_);
}

DictionaryPtr Dictionary::compact(std::string_view head, Buffer<std::uint32_t> tails) {
  if (tails.empty()) return std::make_shared<Dictionary>(Texts());
  check_size(tails.size());
  const std::shared_ptr<Dictionary> all(new Dictionary);
  all->head_ = head;
  all->size_ = tails.size();
  all->memory_ = tails.size() * (head.size() + tail_bytes + sizeof(std::uint64_t));
  all->fingerprint_ = fingerprint_of(head, tails);
  all->tails_ = std::move(tails);
  all->has_keys_ = false;
  return all;
}

Dictionary::Numbering Dictionary::of(Texts keys) {
  check_size(keys.size());
  if (!ascends(keys)) return of_unsorted(keys);
  Buffer<std::uint32_t> ids(keys.size());
  parallel_ranges(ids.size(), [&](std::size_t begin, std::size_t end) {
    std::iota(&ids[begin], ids.data() + end, static_cast<std::uint32_t>(begin));
  });
  return {std::make_shared<Dictionary>(std::move(keys)), std::move(ids)};
}

const DictionaryPtr& Dictionary::unit() {
  static const DictionaryPtr only = [] {
    const Memory::Scope no_engine(nullptr);
    Texts key;
    key.push_back({});
    return std::make_shared<Dictionary>(std::move(key));
  }();
  return only;
}

// One that came from a shelf is not read again for this, unless the new block's shelf lacks it.
void Dictionary::encode(Encoder& out) const {
  const auto put_keys = [&](Encoder& to) {
    if (shelved_) {
      const Buffer<char> bytes = shelved_->read();
      to.put_bytes(bytes.data(), bytes.size());
    } else {
      head_.empty() ? put_texts(to, keys_) : put_array(to, tails_.data(), size_);
    }
  };
  const auto on_their_own = [&] {
    Buffer<char> bytes;
    bytes.reserve(head_.empty() ? memory_ : size_ * tail_bytes + sizeof size_);
    Encoder own(bytes);
    put_keys(own);
    return bytes;
  };
  const bool is_shelved = out.shelf() != nullptr && out.shelf()->put(fingerprint_, memory_, on_their_own);
  out.put(std::tuple(fingerprint_, size_, memory_, head_, is_shelved));
  if (!is_shelved) put_keys(out);
}

DictionaryPtr Dictionary::decode(Decoder& in) {
  const std::shared_ptr<Dictionary> all(new Dictionary);
  bool is_shelved = false;
  std::tie(all->fingerprint_, all->size_, all->memory_, all->head_, is_shelved) =
      in.get<std::tuple<Fingerprint, std::size_t, std::size_t, std::string, bool>>();
  all->has_keys_ = false;
  all->has_tails_ = all->head_.empty();
  is_shelved ? void(all->shelved_ = in.shelf()->get(all->fingerprint_)) : all->read(in);
  return all;
}

void Dictionary::read(Decoder& in) const {
  head_.empty() ? void(keys_ = get_texts(in)) : void(tails_ = get_array<std::uint32_t>(in));
  (head_.empty() ? has_keys_ : has_tails_).store(true, std::memory_order_release);
}

// An allocation here may spill a block with this very dictionary, which is why `encode` takes no lock.
void Dictionary::load(bool with_keys) const {
  const std::scoped_lock lock(loading_);
  if (!(head_.empty() ? has_keys_ : has_tails_)) {
    const Buffer<char> bytes = shelved_->read();
    Decoder in({bytes.data(), bytes.size()});
    read(in);
  }
  if (!with_keys || has_keys_) return;
  keys_ = spelled(head_, tails_);
  has_keys_.store(true, std::memory_order_release);
}

std::string Dictionary::key(std::size_t id) const {
  if (head_.empty()) return std::string(keys()[id]);
  const std::uint32_t tail = big_endian(tails()[id]);
  return std::string(head_).append(reinterpret_cast<const char*>(&tail), tail_bytes);
}

std::uint32_t Dictionary::find(std::string_view key) const {
  const auto search = [&](const auto& all, auto wanted) {
    const std::size_t id = count_below(all, wanted);
    return id < size() && all[id] == wanted ? static_cast<std::uint32_t>(id) : no_id;
  };
  if (head_.empty()) return search(keys(), key);
  if (key.size() != head_.size() + tail_bytes || !key.starts_with(head_)) return no_id;
  return search(tails(), tail_of(key.data() + key.size()));
}

}  // namespace trivet::detail
