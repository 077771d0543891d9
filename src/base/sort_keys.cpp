// Keys are sorted seven bytes at a time, by radix, after the prefix that they all share. Runs that tie on those bytes
// are sorted again further in, so long keys such as URLs cost only what it takes to tell them apart.

#include "base/sort_keys.hpp"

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

void sort_items(std::span<Item> items, std::span<Item> spare) {
  const auto sorted = radix_sort(items, spare, [](const Item& item) { return item.digits; });
  if (sorted.data() != items.data()) std::copy_n(sorted.data(), sorted.size(), items.data());
}

Buffer<std::uint32_t> positions_of(const Buffer<Item>& items) {
  Buffer<std::uint32_t> positions(items.size());
  std::ranges::transform(items, positions.begin(), [](const Item& item) { return item.position; });
  return positions;
}

class Sorter {
 public:
  Sorter(const Texts& keys, const Texts* ranks) : keys_(keys), ranks_(ranks), items_(keys.size()), spare_(keys.size()) {
    for (std::uint32_t i = 0; i < keys.size(); ++i) items_[i].position = i;
  }

  Buffer<std::uint32_t> sort() {
    constexpr std::size_t runs_per_task = 64;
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
        runs_per_task);
    return positions_of(items_);
  }

 private:
  /// Sorts a run by its next distinguishing bytes, and adds what still ties to `ties`.
  void refine(Run run, std::vector<Run>& ties) {
    const std::span items(items_.data() + run.begin, run.end - run.begin);
    const Texts& keys = *run.keys;
    std::string_view shared = keys[items[0].position].substr(run.depth);
    for (const Item& item : items) {
      if (shared.empty()) break;
      const std::string_view rest = keys[item.position].substr(run.depth);
      const bool agrees = shared.size() <= sizeof(std::uint64_t) && rest.size() >= shared.size() &&
                          prefix_of(shared) == prefix_of(rest.substr(0, shared.size()));
      if (!agrees) shared = {shared.begin(), std::ranges::mismatch(shared, rest).in1};
    }
    const std::size_t depth = run.depth + shared.size();
    for (Item& item : items) item.digits = digits_of(keys[item.position].substr(depth));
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
  Buffer<Item> items(numbers.size());
  Buffer<Item> spare(numbers.size());
  for (std::uint32_t i = 0; i < numbers.size(); ++i) items[i] = {numbers[i], i};
  sort_items(items, spare);
  return positions_of(items);
}

}  // namespace trivet::detail
