#include "trivet/kernels/dictionary.hpp"

#include <numeric>

#include "base/hash.hpp"
#include "base/memory.hpp"
#include "base/sort_keys.hpp"
#include "trivet/base/cpu.hpp"
#include "trivet/base/error.hpp"
#include "trivet/kernels/tabulate.hpp"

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

/// Empty unless the first key could be compact.
std::string_view head_of(const Texts& keys) {
  const std::size_t width = keys.size() == 0 ? 0 : keys[0].size();
  return width < shortest_head + tail_bytes || width > longest_head + tail_bytes
             ? std::string_view()
             : keys[0].substr(0, width - tail_bytes);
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

bool append_tails(const Texts& keys, std::string_view head, Buffer<std::uint32_t>& tails) {
  const std::size_t count = keys.size();
  const std::size_t width = head.size() + tail_bytes;
  if (head.empty() || keys.joined().size() != count * width || (count > 0 && !keys[count - 1].starts_with(head)))
    return false;
  std::uint64_t wanted = 0;
  std::memcpy(&wanted, head.data(), head.size());
  const std::uint64_t mask = UINT64_MAX >> 8 * (longest_head - head.size());
  std::atomic<bool> all_fit = true;
  parallel_ranges(count,
                  [&, bytes = keys.joined().data(), out = tails.room(count)](std::size_t begin, std::size_t end) {
                    std::uint64_t differences = 0;
                    for (std::size_t i = begin; i < end; ++i) {
                      std::uint64_t first = 0;
                      std::memcpy(&first, bytes + i * width, sizeof first);
                      differences |= (keys.ends()[i] ^ (i + 1) * width) | ((first & mask) ^ wanted);
                      out[i] = tail_of(bytes + (i + 1) * width);
                    }
                    if (differences != 0) all_fit = false;
                  });
  if (all_fit) tails.extend(count);
  return all_fit;
}

Dictionary::Dictionary(Texts sorted_keys)
    : keys_(std::move(sorted_keys)), size_(keys_.size()), memory_(keys_.memory()) {
  check_size(size_);
  if (append_tails(keys_, head_of(keys_), tails_)) head_ = head_of(keys_);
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
  if (Buffer<std::uint32_t> tails; append_tails(keys, head_of(keys), tails)) return of(head_of(keys), std::move(tails));
  if (!ascends(keys)) return of_unsorted(keys);
  Buffer<std::uint32_t> ids(keys.size());
  parallel_ranges(ids.size(), [&](std::size_t begin, std::size_t end) {
    std::iota(&ids[begin], ids.data() + end, static_cast<std::uint32_t>(begin));
  });
  return {std::make_shared<Dictionary>(std::move(keys)), std::move(ids)};
}

// Tails from a narrow range index an array, and others are sorted.
Dictionary::Numbering Dictionary::of(std::string_view head, Buffer<std::uint32_t> tails) {
  check_size(tails.size());
  if (tails.empty()) return {compact(head, {}), Buffer<std::uint32_t>(0)};
  const auto [least, most] = vectorized([&] {
    std::pair range(tails[0], tails[0]);
    for (const std::uint32_t tail : tails) range = {std::min(range.first, tail), std::max(range.second, tail)};
    return range;
  });
  const auto shift = [](Buffer<std::uint32_t>& numbers, std::uint32_t by) {
    parallel_ranges(by == 0 ? 0 : numbers.size(), [&, by](std::size_t begin, std::size_t end) {
      for (std::uint32_t& number : std::span(&numbers[begin], end - begin)) number += by;
    });
  };
  if ((most - least) / 8 < tails.size()) {
    shift(tails, -least);
    Buffer<std::uint32_t> used = renumber(most - least + std::size_t{1}, tails);
    shift(used, least);
    return {compact(head, std::move(used)), std::move(tails)};
  }
  const Buffer<std::uint32_t> order =
      sort_numbers(tabulate<std::uint64_t>(tails.size(), [&](std::size_t i) { return tails[i]; }));
  Buffer<std::uint32_t> distinct;
  for (const std::uint32_t position : order) {
    if (distinct.empty() || distinct.back() != tails[position]) distinct.push_back(tails[position]);
    tails[position] = static_cast<std::uint32_t>(distinct.size() - 1);
  }
  return {compact(head, std::move(distinct)), std::move(tails)};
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
