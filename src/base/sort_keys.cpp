// Keys are sorted seven bytes at a time, by radix, after the prefix that they all share. Runs that tie on those bytes
// are sorted again further in, so long keys such as URLs cost only what it takes to tell them apart.

#include "base/sort_keys.hpp"

#include <atomic>
#include <vector>

#include "base/radix_sort.hpp"
#include "trivet/base/codec.hpp"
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
  std::uint64_t word = 0;
  std::memcpy(&word, rest.data(), sizeof word);
  const std::size_t used = std::min(rest.size(), bytes_per_round);
  return big_endian(word & ((std::uint64_t{1} << (8 * used)) - 1)) | std::min(rest.size(), bytes_per_round + 1);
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
    std::vector<Run> ties;
    if (keys_.size() > 1) refine({0, keys_.size(), 0, &keys_}, ties);
    parallel_ranges(
        ties.size(),
        [&](std::size_t begin, std::size_t end) {
          for (std::vector<Run> open(ties.data() + begin, ties.data() + end); !open.empty();) {
            const Run run = open.back();
            open.pop_back();
            refine(run, open);
          }
        },
        1 + ties.size() / (keys_.size() / 4096 + 1));
    return positions_of(items_);
  }

 private:
  /// Sorts a run by its next distinguishing bytes, and adds what still ties to `ties`.
  void refine(Run run, std::vector<Run>& ties) {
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

    for (std::size_t begin = 0, end = 0; begin < items.size(); begin = end) {
      while (end < items.size() && items[end].digits == items[begin].digits) ++end;
      if (end - begin == 1) continue;
      if ((items[begin].digits & 0xff) > bytes_per_round) {
        ties.push_back({run.begin + begin, run.begin + end, depth + bytes_per_round, &keys});
      } else if (ranks_ != nullptr && &keys != ranks_) {
        ties.push_back({run.begin + begin, run.begin + end, 0, ranks_});
      }
    }
  }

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
