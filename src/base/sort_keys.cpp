// Keys are sorted seven bytes at a time, by radix, after the prefix that they all share. Runs that tie on those bytes
// are sorted again further in, so long keys such as URLs cost only what it takes to tell them apart.

#include "base/sort_keys.hpp"

#include <atomic>
#include <vector>

#include "base/radix_sort.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

#pragma pack(push, 4)
struct Item {
  std::uint64_t digits;
  std::uint32_t position;
};
#pragma pack(pop)

struct Run {
  std::size_t begin, end;
  std::size_t depth;  // the keys of the run agree on this many bytes
  const Texts* keys;
};

constexpr std::size_t bytes_per_round = 7;

/// Seven bytes of `rest`, then its length up to 8, so that a prefix sorts first and 8 means "there is more".
std::uint64_t digits_of(std::string_view rest) {
  return (prefix_of(rest) & ~std::uint64_t{0xff}) | std::min(rest.size(), bytes_per_round + 1);
}

void sort_on_one_thread(std::span<Item> items, std::span<Item> spare, Item* out) {
  const auto sorted = radix_sort(items, spare, [](const Item& item) { return item.digits; });
  if (sorted.data() != out) std::ranges::copy(sorted, out);
}

/// Cuts the range of digits into buckets that a sample fills about equally.
class Buckets {
 public:
  static constexpr std::size_t count = 256;

  explicit Buckets(std::span<const Item> items) {
    constexpr std::size_t each = 8;
    std::array<std::uint64_t, count * each> sample{};
    for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = items[i * (items.size() / sample.size())].digits;
    std::ranges::sort(sample);
    for (std::size_t i = 0; i < count; ++i) starts_[i] = sample[i * each];
    for (std::size_t i = count - 1; i > 0; --i) {  // a frequent value gets a bucket of its own, which needs no sorting
      const bool ends_run = starts_[i] == starts_[i - 1] && (i + 1 == count || starts_[i] < starts_[i + 1]);
      if (ends_run && starts_[i] < UINT64_MAX) ++starts_[i];
    }
  }

  [[nodiscard]] std::uint8_t of(std::uint64_t digits) const {
    std::size_t bucket = 0;
    for (std::size_t step = count / 2; step > 0; step /= 2) bucket += digits >= starts_[bucket + step] ? step : 0;
    return static_cast<std::uint8_t>(bucket);
  }

 private:
  std::array<std::uint64_t, count> starts_{};
};

/// Many are first dealt into buckets, which the threads share and the cache holds.
void sort_items(std::span<Item> items, std::span<Item> spare) {
  constexpr std::size_t many = std::size_t{1} << 18;
  if (items.size() < many) return sort_on_one_thread(items, spare, items.data());
  if (std::ranges::is_sorted(items, {}, [](const Item& item) { return item.digits; })) return;
  const Buckets buckets(items);
  Buffer<std::uint8_t> chosen(items.size());
  std::vector<std::array<std::size_t, Buckets::count>> places(divide_up(items.size(), light_grain));
  parallel_ranges(items.size(), [&](std::size_t begin, std::size_t end) {
    std::transform(&items[begin], items.data() + end, &chosen[begin],
                   [&](Item item) { return buckets.of(item.digits); });
    for (const std::uint8_t bucket : std::span(&chosen[begin], end - begin)) ++places[begin / light_grain][bucket];
  });
  std::array<std::size_t, Buckets::count + 1> starts{};
  for (std::size_t bucket = 0, total = 0; bucket < Buckets::count; starts[++bucket] = total) {
    for (auto& own : places) total += std::exchange(own[bucket], total);
  }
  parallel_ranges(items.size(), [&](std::size_t begin, std::size_t end) {
    auto next = places[begin / light_grain];
    for (std::size_t i = begin; i < end; ++i) spare[next[chosen[i]]++] = items[i];
  });
  parallel_for(Buckets::count, [&](std::size_t bucket) {
    const std::size_t size = starts[bucket + 1] - starts[bucket];
    const std::span own = items.subspan(starts[bucket], size);
    sort_on_one_thread(spare.subspan(starts[bucket], size), own, own.data());
  });
}

Buffer<std::uint32_t> positions_of(const Buffer<Item>& items) {
  Buffer<std::uint32_t> positions(items.size());
  parallel_ranges(items.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) positions[i] = items[i].position;
  });
  return positions;
}

/// Each with its position, and the digits of `numbers` if there are any.
Buffer<Item> numbered_items(std::size_t count, const std::uint64_t* numbers) {
  Buffer<Item> items(count);
  parallel_ranges(count, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i)
      items[i] = {numbers == nullptr ? 0 : numbers[i], static_cast<std::uint32_t>(i)};
  });
  return items;
}

/// How many bytes the keys of `items` have in common from `depth` on.
std::size_t shared_length(const Texts& keys, std::span<const Item> items, std::size_t depth, std::string_view shared) {
  for (const Item& item : items) {
    if (shared.empty()) break;
    const std::string_view rest = keys[item.position].substr(depth);
    const bool agrees =
        shared.size() <= sizeof(std::uint64_t)
            ? rest.size() >= shared.size() && prefix_of(shared) == prefix_of(rest.substr(0, shared.size()))
            : rest.starts_with(shared);
    if (!agrees) shared = {shared.begin(), std::ranges::mismatch(shared, rest).in1};
  }
  return shared.size();
}

class Sorter {
 public:
  Sorter(const Texts& keys, const Texts* ranks)
      : keys_(keys), ranks_(ranks), items_(numbered_items(keys.size(), nullptr)), spare_(keys.size()) {}

  Buffer<std::uint32_t> sort() {
    if (keys_.size() > 1) sort_run({0, keys_.size(), 0, &keys_});
    return positions_of(items_);
  }

 private:
  /// Each thread finds the ties that start in its range, and sorts them to the end.
  void sort_run(const Run& all) {
    const Run sorted = refine(all);
    const std::size_t size = sorted.end - sorted.begin;
    std::vector<std::vector<Run>> found(divide_up(size, tie_grain));
    parallel_ranges(
        size,
        [&](std::size_t begin, std::size_t end) {
          find_ties(sorted, sorted.begin + begin, sorted.begin + end, found[begin / tie_grain]);
        },
        tie_grain);
    parallel_for(found.size(), [&](std::size_t i) { sort_ties(found[i]); });
  }

  void sort_ties(std::vector<Run>& open) {
    constexpr std::size_t ahead = 8;
    constexpr std::size_t few = 8;
    while (!open.empty()) {
      if (open.size() > 2 * ahead) {  // most runs are one key that came twice, and their cache misses should overlap
        const Run& later = open[open.size() - 2 * ahead];
        const Run& soon = open[open.size() - ahead];
        for (const std::size_t i : {0, 1}) {
          __builtin_prefetch(&later.keys->ends()[items_[later.begin + i].position]);
          __builtin_prefetch((*soon.keys)[items_[soon.begin + i].position].data());
        }
      }
      const Run run = open.back();
      open.pop_back();
      if (run.end - run.begin <= few) {
        sort_by_comparing(run);
      } else if (run.end - run.begin > std::max(light_grain, keys_.size() / 16) && run.depth < deepest_shared) {
        sort_run(run);
      } else {
        find_ties(refine(run), run.begin, run.end, open);
      }
    }
  }

  void sort_by_comparing(const Run& run) {
    const auto is_before = [&](const Item& a, const Item& b) {
      const int order =
          compare_keys((*run.keys)[a.position].substr(run.depth), (*run.keys)[b.position].substr(run.depth));
      if (order != 0 || ranks_ == nullptr || run.keys == ranks_) return order < 0;
      return compare_keys((*ranks_)[a.position], (*ranks_)[b.position]) < 0;
    };
    for (std::size_t i = run.begin + 1; i < run.end; ++i) {
      for (std::size_t j = i; j > run.begin && is_before(items_[j], items_[j - 1]); --j)
        std::swap(items_[j], items_[j - 1]);
    }
  }

  /// Adds the runs of equal digits that start from `first` up to `last` in a refined run.
  void find_ties(const Run& run, std::size_t first, std::size_t last, std::vector<Run>& ties) const {
    const Item* const items = items_.data();
    while (first > run.begin && first < last && items[first].digits == items[first - 1].digits) ++first;
    for (std::size_t begin = first, end = first; begin < last; begin = end) {
      while (end < run.end && items[end].digits == items[begin].digits) ++end;
      if (end - begin == 1) continue;
      if ((items[begin].digits & 0xff) > bytes_per_round) {
        ties.push_back({begin, end, run.depth + bytes_per_round, run.keys});
      } else if (ranks_ != nullptr && run.keys != ranks_) {
        ties.push_back({begin, end, 0, ranks_});
      }
    }
  }

  /// Sorts a run by its next distinguishing bytes, and returns it with their depth.
  Run refine(const Run& run) {
    const std::span items(items_.data() + run.begin, run.end - run.begin);
    const Texts& keys = *run.keys;
    const std::string_view model = keys[items[0].position].substr(run.depth);
    std::atomic<std::size_t> shared = model.size();
    parallel_ranges(items.size(), [&](std::size_t begin, std::size_t end) {
      std::size_t known = shared;
      const std::size_t own = shared_length(keys, items.subspan(begin, end - begin), run.depth, model.substr(0, known));
      while (own < known && !shared.compare_exchange_weak(known, own)) {
      }
    });
    const std::size_t depth = run.depth + shared;
    parallel_ranges(items.size(), [&](std::size_t begin, std::size_t end) {
      for (Item& item : items.subspan(begin, end - begin)) item.digits = digits_of(keys[item.position].substr(depth));
    });
    sort_items(items, {spare_.data() + run.begin, items.size()});
    return {run.begin, run.end, depth, run.keys};
  }

  static constexpr std::size_t tie_grain = std::size_t{1} << 13;
  static constexpr std::size_t deepest_shared = 256;  ///< bounds the recursion that spreads large runs over threads

  const Texts& keys_;
  const Texts* ranks_;
  Buffer<Item> items_;
  Buffer<Item> spare_;
};

}  // namespace

Buffer<std::uint32_t> sort_keys(const Texts& keys, const Texts* ranks) { return Sorter(keys, ranks).sort(); }

Buffer<std::uint32_t> sort_numbers(std::span<const std::uint64_t> numbers) {
  Buffer<Item> items = numbered_items(numbers.size(), numbers.data());
  Buffer<Item> spare(numbers.size());
  sort_items(items, spare);
  return positions_of(items);
}

}  // namespace trivet::detail
