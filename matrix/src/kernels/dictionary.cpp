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
  std::atomic<bool> all = true;
  parallel_ranges(keys.size(), [&](std::size_t begin, std::size_t end) {
    std::size_t i = std::max<std::size_t>(begin, 1);
    while (i < end && compare(keys[i - 1], keys[i]) < 0) ++i;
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
      if (i == 0 || compare(keys[order[i]], keys[order[i - 1]]) != 0) own.push_padded(keys[order[i]]);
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

Fingerprint fingerprint_of(const Texts& keys) {
  Buffer<XXH128_hash_t> parts(divide_up(keys.size(), light_grain));
  parallel_ranges(keys.size(), [&](std::size_t begin, std::size_t end) {
    const std::string_view ends(reinterpret_cast<const char*>(&keys.ends()[begin]),
                                (end - begin) * sizeof(std::uint64_t));
    const std::uint64_t start = keys.start_of(begin);
    parts[begin / light_grain] =
        XXH3_128bits_withSeed(keys.joined().data() + start, keys.start_of(end) - start, hash_bytes(ends));
  });
  const XXH128_hash_t hash = XXH3_128bits(parts.data(), parts.size() * sizeof(XXH128_hash_t));
  return {hash.low64, hash.high64};
}

}  // namespace

Dictionary::Dictionary(Texts sorted_keys)
    : keys_(std::move(sorted_keys)), size_(keys_.size()), memory_(keys_.memory()), fingerprint_(fingerprint_of(keys_)) {
  check_size(size());
}

Dictionary::Numbering Dictionary::of(Texts&& keys) {
  check_size(keys.size());
  if (!ascends(keys)) return of_unsorted(keys);
  Buffer<std::uint32_t> ids(keys.size());
  parallel_ranges(ids.size(), [&](std::size_t begin, std::size_t end) {
    std::iota(&ids[begin], ids.data() + end, static_cast<std::uint32_t>(begin));
  });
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
    if (equals(other)) return std::iota(&ids[begin], ids.data() + end, static_cast<std::uint32_t>(begin));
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
  const Texts& from = all->keys();
  std::vector<Texts> parts(divide_up(ids.size(), light_grain));
  parallel_ranges(ids.size(), [&](std::size_t begin, std::size_t end) {
    parts[begin / light_grain].gather(from, ids.subspan(begin, end - begin));
  });
  return std::make_shared<Dictionary>(Texts::concatenate(parts));
}

DictionaryPtr unite(const DictionaryPtr& a, const DictionaryPtr& b) {
  if (a->equals(*b)) return a;
  const DictionaryPtr& small = a->size() < b->size() ? a : b;
  const DictionaryPtr& large = a->size() < b->size() ? b : a;
  Dictionary::Alignment alignment = small->align(*large);
  if (alignment.missing == 0) return large;
  if (DictionaryPtr known = alignment.united.lock()) return known;

  // Each run of the small one's keys goes with those of the large one from its first on.
  const Texts& few = small->keys();
  const Texts& many = large->keys();
  const auto border = [&](std::size_t id) {
    return id == 0 ? 0 : id == few.size() ? many.size() : lower_bound(many, few[id]);
  };
  std::vector<std::pair<std::size_t, std::size_t>> starts(divide_up(few.size(), light_grain) +
                                                          1);  // new keys and bytes
  parallel_ranges(few.size(), [&](std::size_t begin, std::size_t end) {
    std::pair<std::size_t, std::size_t> added;
    for (std::size_t id = begin; id < end; ++id) {
      if (alignment.ids[id] == no_id) added = {added.first + 1, added.second + few[id].size()};
    }
    starts[begin / light_grain + 1] = added;
  });
  for (std::size_t i = 1; i < starts.size(); ++i)
    starts[i] = {starts[i].first + starts[i - 1].first, starts[i].second + starts[i - 1].second};
  Buffer<char> bytes(many.joined().size() + starts.back().second);
  Buffer<std::uint64_t> ends(many.size() + starts.back().first);
  parallel_ranges(few.size(), [&](std::size_t begin, std::size_t end) {
    std::size_t copied = border(begin);
    std::uint64_t* out = ends.data() + copied + starts[begin / light_grain].first;
    std::uint64_t at = many.start_of(copied) + starts[begin / light_grain].second;
    const auto copy = [&](const Texts& from, std::size_t first, std::size_t last) {
      const std::uint64_t start = from.start_of(first);
      std::copy_n(from.joined().data() + start, from.start_of(last) - start, bytes.data() + at);
      out = std::transform(from.ends().data() + first, from.ends().data() + last, out,
                           [shift = at - start](std::uint64_t stop) { return shift + stop; });
      at += from.start_of(last) - start;
    };
    for (std::size_t id = begin, next = copied; id < end; ++id) {
      if (alignment.ids[id] != no_id) {
        next = alignment.ids[id] + std::size_t{1};
        continue;
      }
      while (next < many.size() && compare(many[next], few[id]) < 0) ++next;
      copy(many, std::exchange(copied, next), next);
      copy(few, id, id + 1);
    }
    copy(many, copied, border(end));
  });
  DictionaryPtr united = std::make_shared<Dictionary>(Texts(std::move(bytes), std::move(ends)));
  alignment.united = united;
  small->remember(alignment);
  return united;
}

}  // namespace trivet::detail
