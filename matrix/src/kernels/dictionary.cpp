#include "trivet/kernels/dictionary.hpp"

#include <atomic>
#include <numeric>
#include <ranges>

#include "base/hash.hpp"
#include "base/memory.hpp"
#include "base/sort_keys.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t alignments_remembered = 3;

/// As `a.compare(b)`, for keys with slack behind them; most are told apart without a call.
int compare(std::string_view a, std::string_view b) {
  const std::size_t common = std::min(a.size(), b.size());
  for (std::size_t at = 0; at < common; at += 8) {
    std::uint64_t x = 0;
    std::uint64_t y = 0;
    std::memcpy(&x, a.data() + at, 8);
    std::memcpy(&y, b.data() + at, 8);
    if (x == y) continue;
    if (at + static_cast<std::size_t>(std::countr_zero(x ^ y)) / 8 >= common) break;
    return big_endian(x) < big_endian(y) ? -1 : 1;
  }
  return a.size() == b.size() ? 0 : a.size() < b.size() ? -1 : 1;
}

std::size_t lower_bound(const Texts& keys, std::string_view key) {
  const auto ids = std::views::iota(std::size_t{0}, keys.size());
  return static_cast<std::size_t>(std::ranges::partition_point(ids, [&](std::size_t id) { return keys[id] < key; }) -
                                  ids.begin());
}

/// The rows and columns of a graph share long runs of keys, which are compared at once.
constexpr std::size_t run_length = 32;

bool share_run(const Texts& a, std::size_t i, const Texts& b, std::size_t j) {
  const std::uint64_t x = a.start_of(i);
  const std::uint64_t y = b.start_of(j);
  std::uint64_t differences = 0;
  for (std::size_t k = 0; k < run_length; ++k) differences |= (a.ends()[i + k] - x) ^ (b.ends()[j + k] - y);
  return differences == 0 &&
         std::memcmp(a.joined().data() + x, b.joined().data() + y, a.start_of(i + run_length) - x) == 0;
}

void check_size(std::size_t keys) {
  if (keys >= no_id / 2) throw Error("one tile has more than 2 billion keys\n  lower --memory, so that the grid grows");
}

bool ascends(const Texts& keys) {
  for (std::size_t i = 1; i < keys.size(); ++i) {
    if (compare(keys[i - 1], keys[i]) >= 0) return false;
  }
  return true;
}

Dictionary::Numbering of_unsorted(const Texts& keys) {
  constexpr std::size_t ahead = 16;
  Texts distinct;
  Buffer<std::uint32_t> ids(keys.size());
  const Buffer<std::uint32_t> order = sort_keys(keys);
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i + 2 * ahead < order.size()) {
      __builtin_prefetch(&keys.ends()[order[i + 2 * ahead]]);
      __builtin_prefetch(keys[order[i + ahead]].data());
    }
    const std::string_view key = keys[order[i]];
    if (i == 0 || compare(key, keys[order[i - 1]]) != 0) distinct.push_back(key);
    ids[order[i]] = static_cast<std::uint32_t>(distinct.size() - 1);
  }
  return {std::make_shared<Dictionary>(std::move(distinct)), std::move(ids)};
}

}  // namespace

Dictionary::Dictionary(Texts sorted_keys)
    : keys_(std::move(sorted_keys)), size_(keys_.size()), memory_(keys_.memory()) {
  check_size(size());
  const std::string_view ends(reinterpret_cast<const char*>(keys_.ends().data()), size() * sizeof(std::uint64_t));
  const XXH128_hash_t hash = XXH3_128bits_withSeed(keys_.joined().data(), keys_.joined().size(), hash_bytes(ends));
  fingerprint_ = {hash.low64, hash.high64};
}

Dictionary::Numbering Dictionary::of(Texts&& keys) {
  check_size(keys.size());
  if (!ascends(keys)) return of_unsorted(keys);
  Buffer<std::uint32_t> ids(keys.size());
  std::iota(ids.begin(), ids.end(), 0U);
  return {std::make_shared<Dictionary>(std::move(keys)), std::move(ids)};
}

Dictionary::Numbering Dictionary::of(const Texts& keys) {
  check_size(keys.size());
  if (!ascends(keys)) return of_unsorted(keys);
  Texts copy;
  copy.append(keys);
  return of(std::move(copy));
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

void Dictionary::encode(Encoder& out) const {
  const auto on_their_own = [&] {
    Buffer<char> bytes;
    bytes.reserve(memory_);
    Encoder own(bytes);
    put_texts(own, keys());
    return bytes;
  };
  const bool is_shelved = out.shelf() != nullptr && out.shelf()->put(fingerprint_, memory_, on_their_own);
  out.put(std::tuple(fingerprint_, size_, memory_, is_shelved));
  if (!is_shelved) put_texts(out, keys());
}

DictionaryPtr Dictionary::decode(Decoder& in) {
  const std::shared_ptr<Dictionary> all(new Dictionary);
  bool is_shelved = false;
  std::tie(all->fingerprint_, all->size_, all->memory_, is_shelved) =
      in.get<std::tuple<Fingerprint, std::size_t, std::size_t, bool>>();
  all->is_loaded_ = !is_shelved;
  if (is_shelved) {
    all->shelved_ = in.shelf()->get(all->fingerprint_);
  } else {
    all->keys_ = get_texts(in);
  }
  return all;
}

// It holds no lock while it allocates, since that may spill a block with this very dictionary.
void Dictionary::load() const {
  const Buffer<char> bytes = shelved_->read();
  Decoder in({bytes.data(), bytes.size()});
  Texts loaded = get_texts(in);
  const std::scoped_lock lock(mutex_);
  if (is_loaded_) return;
  keys_ = std::move(loaded);
  is_loaded_.store(true, std::memory_order_release);
}

std::uint32_t Dictionary::find(std::string_view key) const {
  const std::size_t id = lower_bound(keys(), key);
  return id < size() && keys()[id] == key ? static_cast<std::uint32_t>(id) : no_id;
}

Buffer<std::uint32_t> Dictionary::places_in(const Dictionary& other, bool inclusive) const {
  Buffer<std::uint32_t> places(size());
  const int limit = inclusive ? 1 : 0;
  const Texts& ours = keys();
  const Texts& theirs = other.keys();
  parallel_ranges(size(), [&](std::size_t begin, std::size_t end) {
    if (equals(other)) return std::iota(&places[begin], places.data() + end, static_cast<std::uint32_t>(begin + limit));
    for (std::size_t id = begin, at = lower_bound(theirs, ours[begin]); id < end; ++id) {
      while (at < other.size() && compare(theirs[at], ours[id]) < limit) ++at;
      places[id] = static_cast<std::uint32_t>(at);
    }
  });
  return places;
}

Dictionary::Alignment Dictionary::align(const Dictionary& other) const {
  {
    const std::scoped_lock lock(mutex_);
    const auto known = std::ranges::find(remembered_, other.fingerprint_, &Alignment::other);
    if (known != remembered_.end()) return *known;
  }
  Buffer<std::uint32_t> ids(size());
  std::atomic<std::size_t> missing = 0;
  const Texts& ours = keys();
  const Texts& theirs = other.keys();
  const bool much_larger = theirs.size() / 32 > size();  // then a search for each key beats a merge
  parallel_ranges(size(), [&](std::size_t begin, std::size_t end) {
    std::size_t at = 0;
    std::size_t lacking = 0;
    for (std::size_t id = begin; id < end; ++id) {
      if (id == begin || much_larger) at = lower_bound(theirs, ours[id]);
      if (id % run_length == 0 && id + run_length <= end && at + run_length <= theirs.size() &&
          share_run(ours, id, theirs, at)) {
        std::iota(&ids[id], &ids[id] + run_length, static_cast<std::uint32_t>(at));
        at += run_length;
        id += run_length - 1;
        continue;
      }
      int order = 1;
      while (at < theirs.size() && (order = compare(theirs[at], ours[id])) < 0) ++at;
      ids[id] = order == 0 ? static_cast<std::uint32_t>(at++) : no_id;
      lacking += order == 0 ? 0 : 1;
    }
    missing += lacking;
  });
  Alignment alignment{other.fingerprint_, std::move(ids), missing};
  remember(alignment);
  return alignment;
}

void Dictionary::remember(const Alignment& alignment) const {
  const std::scoped_lock lock(mutex_);
  std::erase_if(remembered_, [&](const Alignment& known) { return known.other == alignment.other; });
  if (remembered_.size() == alignments_remembered) remembered_.erase(remembered_.begin());
  remembered_.push_back(alignment);
}

Array<std::uint32_t> Dictionary::ids_in(const Dictionary& other) const { return align(other).ids; }

DictionaryPtr subset(const DictionaryPtr& all, std::span<const std::uint32_t> ids) {
  if (ids.size() == all->size()) return all;
  Texts keys;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = last) {
    while (last < ids.size() && ids[last] - ids[first] == last - first) ++last;
    keys.append(all->keys(), ids[first], ids[last - 1] + std::size_t{1});
  }
  return std::make_shared<Dictionary>(std::move(keys));
}

DictionaryPtr unite(const DictionaryPtr& a, const DictionaryPtr& b) {
  if (a->equals(*b)) return a;
  const DictionaryPtr& small = a->size() < b->size() ? a : b;
  const DictionaryPtr& large = a->size() < b->size() ? b : a;
  Dictionary::Alignment alignment = small->align(*large);
  if (alignment.missing == 0) return large;
  if (DictionaryPtr known = alignment.united.lock()) return known;

  Texts keys;
  const std::size_t count = large->size() + alignment.missing;
  keys.reserve(count, count * divide_up(large->keys().joined().size(), large->size()));
  std::size_t copied = 0;
  for (std::size_t id = 0, next = 0; id < small->size(); ++id) {
    if (alignment.ids[id] != no_id) {
      next = alignment.ids[id] + std::size_t{1};
      continue;
    }
    while (next < large->size() && compare(large->keys()[next], small->keys()[id]) < 0) ++next;
    keys.append(large->keys(), std::exchange(copied, next), next);
    keys.push_back(small->keys()[id]);
  }
  keys.append(large->keys(), copied, large->size());
  DictionaryPtr united = std::make_shared<Dictionary>(std::move(keys));
  alignment.united = united;
  small->remember(alignment);
  return united;
}

}  // namespace trivet::detail
