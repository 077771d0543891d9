// Merges of two dictionaries. Each is written once, for keys as `Texts` and for the tails of compact ones.

#include <numeric>

#include "base/sort_keys.hpp"
#include "trivet/kernels/dictionary.hpp"
#include "trivet/kernels/tabulate.hpp"

namespace trivet::detail {
namespace {

using Tails = Buffer<std::uint32_t>;

constexpr std::size_t alignments_remembered = 3;
/// The rows and columns of a graph share long runs of keys, which are compared at once.
constexpr std::size_t run_length = 32;

int compare(std::string_view a, std::string_view b) { return compare_keys(a, b); }
int compare(std::uint32_t a, std::uint32_t b) { return static_cast<int>(a > b) - static_cast<int>(a < b); }

bool share_run(const Texts& a, std::size_t i, const Texts& b, std::size_t j) {
  const std::uint64_t x = a.start_of(i);
  const std::uint64_t y = b.start_of(j);
  std::uint64_t differences = 0;
  for (std::size_t k = 0; k < run_length; ++k) differences |= (a.ends()[i + k] - x) ^ (b.ends()[j + k] - y);
  return differences == 0 &&
         std::memcmp(a.joined().data() + x, b.joined().data() + y, a.start_of(i + run_length) - x) == 0;
}
bool share_run(const Tails& a, std::size_t i, const Tails& b, std::size_t j) {
  return std::equal(&a[i], &a[i] + run_length, &b[j]);
}

void append(Texts& to, const Texts& from, std::size_t first, std::size_t last) { to.append(from, first, last); }
void append(Tails& to, const Tails& from, std::size_t first, std::size_t last) {
  to.append(from.data() + first, last - first);
}

void reserve(Texts& keys, std::size_t count, const Texts& model) { keys.reserve_like(count, model); }
void reserve(Tails& keys, std::size_t count, const Tails& /*model*/) { keys.reserve(count); }

DictionaryPtr dictionary_of(std::string_view /*head*/, std::vector<Texts>& parts) {
  return std::make_shared<Dictionary>(Texts::concatenate(parts));
}
DictionaryPtr dictionary_of(std::string_view head, std::vector<Tails>& parts) {
  return Dictionary::compact(head, joined<std::uint32_t>(parts));
}

/// `use(keys of a, keys of b)`, in the quicker form where both have it.
template <class Use>
auto with_keys(const Dictionary& a, const Dictionary& b, const Use& use) {
  const bool by_tails = a.head().empty() ? a.size() == 0 && !b.head().empty() : b.size() == 0 || a.head() == b.head();
  return by_tails ? use(a.tails(), b.tails()) : use(a.keys(), b.keys());
}

/// Writes the id in `theirs` of some of `ours`, and returns how many have none.
template <class Keys>
std::size_t align_range(const Keys& ours, std::size_t begin, std::size_t end, const Keys& theirs, std::uint32_t* ids) {
  const std::size_t count = theirs.size();
  const bool much_larger = count / 32 > ours.size();  // then a search for each key beats a merge
  std::size_t missing = 0;
  for (std::size_t id = begin, at = 0; id < end;) {
    if (id == begin || much_larger) at = count_below(theirs, ours[id]);
    const std::size_t stop = std::min(end, id + (much_larger ? 1 : run_length));
    if (stop == id + run_length && at + run_length <= count && share_run(ours, id, theirs, at)) {
      std::iota(ids + (id - begin), ids + (stop - begin), static_cast<std::uint32_t>(at));
      at += run_length;
      id = stop;
    }
    while (id < stop) {  // no branch depends on the keys
      const int order = at < count ? compare(ours[id], theirs[at]) : -1;
      ids[id - begin] = order == 0 ? static_cast<std::uint32_t>(at) : no_id;
      missing += order < 0 ? 1 : 0;
      id += order <= 0 ? 1 : 0;
      at += order >= 0 ? 1 : 0;
    }
  }
  return missing;
}

/// Each run of the `few` goes with those of the `many` from its first on. `ids` are those of the few among the many.
template <class Keys>
std::vector<Keys> merged(const Keys& few, const Keys& many, const std::uint32_t* ids) {
  const auto border = [&](std::size_t id) {
    return id == 0 ? 0 : id == few.size() ? many.size() : count_below(many, few[id]);
  };
  std::vector<Keys> parts(divide_up(few.size(), light_grain));
  parallel_ranges(few.size(), [&](std::size_t begin, std::size_t end) {
    std::size_t copied = border(begin);
    const std::size_t last = border(end);
    Keys own;
    reserve(own, last - copied + static_cast<std::size_t>(std::count(ids + begin, ids + end, no_id)), many);
    for (std::size_t id = begin, next = copied; id < end; ++id) {
      if (ids[id] != no_id) {
        next = ids[id] + std::size_t{1};
        continue;
      }
      while (next < many.size() && compare(many[next], few[id]) < 0) ++next;
      append(own, many, std::exchange(copied, next), next);
      append(own, few, id, id + 1);
    }
    append(own, many, copied, last);
    parts[begin / light_grain] = std::move(own);
  });
  return parts;
}

}  // namespace

Buffer<std::uint32_t> Dictionary::places_in(const Dictionary& other, bool inclusive) const {
  const int limit = inclusive ? 1 : 0;
  if (equals(other))
    return tabulate<std::uint32_t>(size(), [limit](std::size_t id) { return static_cast<std::uint32_t>(id + limit); });
  Buffer<std::uint32_t> places(size());
  with_keys(*this, other, [&](const auto& ours, const auto& theirs) {
    parallel_ranges(size(), [&](std::size_t begin, std::size_t end) {
      for (std::size_t id = begin, at = count_below(theirs, ours[begin]); id < end; ++id) {
        while (at < theirs.size() && compare(theirs[at], ours[id]) < limit) ++at;
        places[id] = static_cast<std::uint32_t>(at);
      }
    });
  });
  return places;
}

Dictionary::Alignment Dictionary::aligned(const Dictionary& other, std::size_t first, std::size_t count) const {
  Buffer<std::uint32_t> ids(count);
  std::atomic<std::size_t> missing = 0;
  parallel_ranges(count, [&](std::size_t begin, std::size_t end) {
    if (equals(other)) return std::iota(&ids[begin], ids.data() + end, static_cast<std::uint32_t>(first + begin));
    missing += with_keys(*this, other, [&](const auto& ours, const auto& theirs) {
      return align_range(ours, first + begin, first + end, theirs, &ids[begin]);
    });
  });
  return {other.fingerprint_, std::move(ids), missing};
}

Dictionary::Alignment Dictionary::align(const Dictionary& other) const {
  {
    const std::scoped_lock lock(mutex_);
    const auto known = std::ranges::find(remembered_, other.fingerprint_, &Alignment::other);
    if (known != remembered_.end()) return *known;
  }
  if (!equals(other)) with_keys(*this, other, [](const auto&, const auto&) {});  // loaded by all threads, not by one
  Alignment alignment = aligned(other, 0, size());
  remember(alignment);
  return alignment;
}

void Dictionary::remember(const Alignment& alignment) const {
  if (this == unit().get()) return;  // it outlives the engine that the alignment is charged to
  const std::scoped_lock lock(mutex_);
  std::erase_if(remembered_, [&](const Alignment& known) { return known.other == alignment.other; });
  if (remembered_.size() == alignments_remembered) remembered_.erase(remembered_.begin());
  remembered_.push_back(alignment);
}

Array<std::uint32_t> Dictionary::ids_in(const Dictionary& other, std::size_t first, std::size_t count) const {
  return count == size() ? ids_in(other) : aligned(other, first, count).ids;
}

DictionaryPtr subset(const DictionaryPtr& all, std::span<const std::uint32_t> ids) {
  if (ids.size() == all->size()) return all;
  if (!all->head().empty()) {
    const auto tail = [ids, from = all->tails().data()](std::size_t i) { return from[ids[i]]; };
    return Dictionary::compact(all->head(), tabulate<std::uint32_t>(ids.size(), tail));
  }
  const Texts& from = all->keys();
  std::vector<Texts> parts(divide_up(ids.size(), light_grain));
  parallel_ranges(ids.size(), [&](std::size_t begin, std::size_t end) {
    parts[begin / light_grain].gather(from, ids.subspan(begin, end - begin));
  });
  return dictionary_of({}, parts);
}

Buffer<std::uint32_t> renumber(std::size_t count, Buffer<std::uint32_t>& ids) {
  Buffer<std::uint32_t> places = tabulate<std::uint32_t>(count, [](std::size_t) { return no_id; });
  parallel_ranges(ids.size(), [&](std::size_t begin, std::size_t end) {
    for (const std::uint32_t id : std::span(&ids[begin], end - begin)) {
      const std::atomic_ref place(places[id]);
      if (place.load(std::memory_order_relaxed) != 0) place.store(0, std::memory_order_relaxed);
    }
  });
  Buffer<std::uint32_t> used = ids_where(places.size(), [&](std::size_t id) { return places[id] != no_id; });
  if (used.size() == count) return used;
  parallel_ranges(used.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) places[used[i]] = static_cast<std::uint32_t>(i);
  });
  parallel_ranges(ids.size(), [&](std::size_t begin, std::size_t end) {
    for (std::uint32_t& id : std::span(&ids[begin], end - begin)) id = places[id];
  });
  return used;
}

DictionaryPtr only_used(const DictionaryPtr& all, Buffer<std::uint32_t>& ids) {
  return subset(all, renumber(all->size(), ids));
}

DictionaryPtr unite(const DictionaryPtr& a, const DictionaryPtr& b) {
  if (a->equals(*b)) return a;
  const DictionaryPtr& small = a->size() < b->size() ? a : b;
  const DictionaryPtr& large = a->size() < b->size() ? b : a;
  Dictionary::Alignment alignment = small->align(*large);
  if (alignment.missing == 0) return large;
  if (DictionaryPtr known = alignment.united.lock()) return known;
  DictionaryPtr united = with_keys(*small, *large, [&](const auto& few, const auto& many) {
    auto parts = merged(few, many, alignment.ids.data());
    return dictionary_of(large->head(), parts);
  });
  alignment.united = united;
  small->remember(alignment);
  return united;
}

}  // namespace trivet::detail
