#include "formats/key_numbering.hpp"

#include <array>
#include <bit>
#include <numeric>

#include "io/delimited.hpp"
#include "io/small_integers.hpp"
#include "trivet/base/cpu.hpp"
#include "trivet/kernels/tabulate.hpp"

namespace trivet::detail {
namespace {

constexpr std::uint32_t from_table = 1U << 31;
/// Up to here, sorting a key once for each thread costs less than looking it up a second time.
constexpr std::size_t few_threads = 4;
constexpr std::size_t all_own_keys = std::size_t{1} << 20;
constexpr std::size_t least_own_keys = 16'000;  // which fill a table of 512 KB

void widen(Buffer<std::uint64_t>& bits, std::size_t words) {
  if (const std::size_t known = bits.size(); words > known) std::fill_n(bits.extend(words - known), words - known, 0);
}

std::uint32_t largest_of(std::span<const std::uint32_t> numbers) {
  return vectorized([numbers] {
    return std::accumulate(numbers.begin(), numbers.end(), 0U, [](auto a, auto b) { return std::max(a, b); });
  });
}

/// The rank of each integer in a set. Unlike an array of ranks, it is small enough for the L2 cache.
class Ranks {
 public:
  explicit Ranks(const Buffer<std::uint64_t>& bits) : cells_(2 * bits.size()) {
    size_ = vectorized([&bits, out = cells_.data()] {
      std::uint32_t before = 0;
      for (std::size_t i = 0; i < 2 * bits.size(); ++i) {
        out[i] = {static_cast<std::uint32_t>(bits[i / 2] >> i % 2 * 32), before};
        before += static_cast<std::uint32_t>(std::popcount(out[i].bits));
      }
      return before;
    });
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] auto function() const {
    return [cells = cells_.data()](std::uint32_t number) {
      const Cell cell = cells[number / 32];
      return cell.before + static_cast<std::uint32_t>(std::popcount(cell.bits & ((1U << number % 32) - 1)));
    };
  }

 private:
  struct Cell {
    std::uint32_t bits, before;
  };
  Buffer<Cell> cells_;
  std::uint32_t size_ = 0;
};

constexpr std::size_t words_per_task = light_grain / 64;

template <class F>
void for_each_member(const Buffer<std::uint64_t>& set, std::size_t begin, std::size_t end, const F& use) {
  for (std::size_t word = begin; word < end; ++word) {
    for (std::uint64_t bits = set[word]; bits != 0; bits &= bits - 1)
      use(static_cast<std::uint32_t>(64 * word) + static_cast<std::uint32_t>(std::countr_zero(bits)));
  }
}

Buffer<std::uint32_t> members_of(const Buffer<std::uint64_t>& set, const Ranks& ranks) {
  Buffer<std::uint32_t> members(ranks.size());
  const auto fill = [&](std::size_t begin, std::size_t end) {
    std::uint32_t* out = members.data() + ranks.function()(static_cast<std::uint32_t>(64 * begin));
    for_each_member(set, begin, end, [&](std::uint32_t number) { *out++ = number; });
  };
  parallel_ranges(set.size(), fill, words_per_task);
  return members;
}

std::vector<Texts> parsed(const KeyType& type, const Texts& spellings) {
  std::vector<Texts> parts(divide_up(spellings.size(), light_grain));
  parallel_ranges(spellings.size(), [&](std::size_t begin, std::size_t end) {
    Texts keys;
    keys.reserve_like(end - begin, spellings);
    for (std::size_t i = begin; i < end; ++i) {
      if (!is_text(spellings[i]) || !type.parse(spellings[i], keys)) throw BadKey{};
    }
    parts[begin / light_grain] = std::move(keys);
  });
  return parts;
}

}  // namespace

KeyNumbering::KeyNumbering(std::size_t direct_limit)
    : direct_limit_(static_cast<std::uint32_t>(std::min<std::size_t>(direct_limit, from_table))),
      workers_(worker_count()),
      most_own_keys_(workers_.size() <= few_threads ? SIZE_MAX
                                                    : std::max(all_own_keys / workers_.size(), least_own_keys)) {}

void KeyNumbering::note(std::span<const std::uint32_t> numbers, std::uint32_t largest) {
  constexpr std::size_t most_bits = std::size_t{1} << 29;  // in the sets of all threads together
  if (largest < most_bits / workers_.size() || largest >= direct_limit_) {
    Buffer<std::uint64_t>& own = workers_[worker_index()].integers;
    widen(own, largest / 64 + 1);
    vectorized([numbers, bits = own.data()] {
      for (const std::uint32_t number : numbers) bits[number / 64] |= std::uint64_t{1} << number % 64;
    });
    return;
  }
  if (const std::scoped_lock lock(mutex_); shared_integers_.empty()) widen(shared_integers_, direct_limit_ / 64 + 1);
  for (const std::uint32_t number : numbers) {
    const std::atomic_ref word(shared_integers_[number / 64]);
    const std::uint64_t bit = std::uint64_t{1} << number % 64;
    if ((word.load(std::memory_order_relaxed) & bit) == 0) word.fetch_or(bit, std::memory_order_relaxed);
  }
}

Buffer<std::uint64_t> KeyNumbering::take_integers() {
  Buffer<std::uint64_t> all = std::move(shared_integers_);
  for (const Worker& worker : workers_) widen(all, worker.integers.size());
  parallel_ranges(
      all.size(),
      [&](std::size_t begin, std::size_t end) {
        for (const Worker& worker : workers_) {
          for (std::size_t i = begin; i < std::min(end, worker.integers.size()); ++i) all[i] |= worker.integers[i];
        }
      },
      light_grain / 8);
  return all;
}

void KeyNumbering::add_numbers(std::span<const std::uint32_t> numbers) { note(numbers, largest_of(numbers)); }

void KeyNumbering::hand_on(Worker& worker) {
  if (const std::scoped_lock lock(mutex_); !shared_keys_) shared_keys_ = std::make_unique<SharedKeys>();
  shared_keys_->add(worker.table->take_keys(), worker.places);
}

void KeyNumbering::look_up(std::span<const std::string_view> spellings, std::uint32_t* ids) {
  Worker& worker = workers_[worker_index()];
  if (!worker.table) worker.table = std::make_unique<KeyTable>();
  if (worker.table->size() >= most_own_keys_) {
    hand_on(worker);
    worker.table->reserve(most_own_keys_);
  }
  worker.table->add(spellings, ids);
  const std::uint32_t first = from_table + static_cast<std::uint32_t>(worker.places.size());
  for (std::uint32_t& id : std::span(ids, spellings.size())) id += first;
}

void KeyNumbering::add(std::span<const std::string_view> spellings, std::uint32_t* ids) {
  parse_small_integers(spellings, ids);
  const std::span numbers(ids, spellings.size());
  if (const std::uint32_t largest = largest_of(numbers); largest < direct_limit_) {
    note(numbers, largest);
    return;
  }
  if (std::ranges::min(numbers) >= direct_limit_) return look_up(spellings, ids);

  std::array<std::string_view, RecordBatch::capacity> others;
  std::array<std::uint32_t, RecordBatch::capacity> places;
  std::array<std::uint32_t, RecordBatch::capacity> scratch;
  std::size_t count = 0;
  for (std::uint32_t i = 0; i < spellings.size(); ++i) {
    others[count] = spellings[i];
    places[count] = i;
    scratch[i - count] = ids[i];
    count += ids[i] < direct_limit_ ? 0 : 1;
  }
  const std::span direct(scratch.data(), spellings.size() - count);
  add_numbers(direct);
  look_up({others.data(), count}, scratch.data());
  for (std::size_t i = 0; i < count; ++i) ids[places[i]] = scratch[i];
}

std::vector<std::size_t> KeyNumbering::take_tables(const KeyType& type, std::size_t first, std::vector<Texts>& parts) {
  parallel_for(shared_keys_ ? workers_.size() : 0, [&](std::size_t i) {
    if (workers_[i].table) hand_on(workers_[i]);
  });
  std::vector<std::vector<Texts>> hashed(shared_keys_ ? SharedKeys::shard_count : workers_.size());
  parallel_for(hashed.size(), [&](std::size_t i) {
    if (shared_keys_ || workers_[i].table)
      hashed[i] = parsed(type, shared_keys_ ? shared_keys_->take_keys(i) : workers_[i].table->take_keys());
  });
  std::vector<std::size_t> starts = {first};
  for (std::vector<Texts>& own : hashed) {
    starts.push_back(starts.back());
    for (const Texts& keys : own) starts.back() += keys.size();
    std::ranges::move(own, std::back_inserter(parts));
  }
  return starts;
}

DictionaryPtr KeyNumbering::finish(const KeyType& type, std::optional<KeyOf> key_of, std::span<const Run> runs) {
  const Buffer<std::uint64_t> integers = take_integers();
  const Ranks ranks(integers);
  const std::string head = key_of ? std::string() : type.integer_head();
  const DictionaryPtr plain = head.empty() ? nullptr : Dictionary::compact(head, members_of(integers, ranks));
  const bool ranks_are_ids = plain && std::ranges::none_of(workers_, [](const Worker& own) { return !!own.table; });
  std::vector<Texts> parts(plain ? 1 : divide_up(integers.size(), words_per_task));
  const auto add_keys = [&](std::size_t begin, std::size_t end) {
    Texts keys;
    for_each_member(integers, begin, end, [&](std::uint32_t number) {
      if (!(key_of ? (*key_of)(number, keys) : type.parse_number(number, keys))) throw BadKey{};
    });
    parts[begin / words_per_task] = std::move(keys);
  };
  if (!plain) parallel_ranges(integers.size(), add_keys, words_per_task);
  if (plain && !ranks_are_ids) parts[0].append(plain->keys());

  const std::vector<std::size_t> starts = take_tables(type, ranks.size(), parts);
  const Dictionary::Numbering numbering = ranks_are_ids ? Dictionary::Numbering{plain, Buffer<std::uint32_t>(0)}
                                                        : Dictionary::of(Texts::concatenate(parts));
  const std::uint32_t* const by_rank = numbering.ids.data();
  parallel_for(shared_keys_ ? workers_.size() : 0, [&](std::size_t i) {
    for (std::uint32_t& place : workers_[i].places)
      place = by_rank[starts[place % SharedKeys::shard_count] + place / SharedKeys::shard_count];
  });
  const std::uint32_t least = ranks_are_ids && ranks.size() > 0 ? plain->tails()[0] : no_id;
  const bool are_consecutive = least != no_id && plain->tails().back() - least + std::size_t{1} == ranks.size();
  parallel_for(are_consecutive && least == 0 ? 0 : runs.size(), [&](std::size_t i) {
    const std::size_t worker = runs[i].worker;
    const std::uint32_t* const of_table = ranks_are_ids  ? nullptr
                                          : shared_keys_ ? workers_[worker].places.data()
                                                         : by_rank + starts[worker];
    vectorized([=, ids = runs[i].ids, rank = ranks.function()] {
      if (are_consecutive) {
        for (std::uint32_t& id : ids) id -= least;
      } else if (ranks_are_ids) {
        for (std::uint32_t& id : ids) id = rank(id);
      } else {
        for (std::uint32_t& id : ids) id = id < from_table ? by_rank[rank(id)] : of_table[id - from_table];
      }
    });
  });
  return numbering.dictionary;
}

}  // namespace trivet::detail
