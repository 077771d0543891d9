#include "formats/key_numbering.hpp"

#include <array>
#include <bit>
#include <numeric>

#include "io/delimited.hpp"
#include "io/small_integers.hpp"
#include "trivet/base/cpu.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

constexpr std::uint32_t from_table = 1U << 31;

void widen(Buffer<std::uint64_t>& bits, std::size_t words) {
  if (const std::size_t known = bits.size(); words > known) std::fill_n(bits.extend(words - known), words - known, 0);
}

void note(Buffer<std::uint64_t>& set, std::span<const std::uint32_t> numbers, std::uint32_t largest) {
  widen(set, largest / 64 + 1);
  vectorized([numbers, bits = set.data()] {
    for (const std::uint32_t number : numbers) bits[number / 64] |= std::uint64_t{1} << number % 64;
  });
}

std::uint32_t largest_of(std::span<const std::uint32_t> numbers) {
  return vectorized([numbers] {
    return std::accumulate(numbers.begin(), numbers.end(), 0U, [](auto a, auto b) { return std::max(a, b); });
  });
}

/// The rank of each integer in a set. Unlike an array of ranks, it is small enough for the L2 cache.
class Ranks {
 public:
  explicit Ranks(const Buffer<std::uint64_t>& bits) {
    std::uint32_t count = 0;
    for (const std::uint64_t word : bits) {
      for (const auto half : {static_cast<std::uint32_t>(word), static_cast<std::uint32_t>(word >> 32)}) {
        cells_.push_back({half, count});
        count += static_cast<std::uint32_t>(std::popcount(half));
      }
    }
  }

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
};

}  // namespace

KeyNumbering::KeyNumbering(std::size_t direct_limit)
    : direct_limit_(static_cast<std::uint32_t>(std::min<std::size_t>(direct_limit, from_table))),
      workers_(worker_count()) {}

void KeyNumbering::add_numbers(std::span<const std::uint32_t> numbers) {
  note(workers_[worker_index()].integers, numbers, largest_of(numbers));
}

void KeyNumbering::add(std::span<const std::string_view> spellings, std::uint32_t* ids) {
  Worker& worker = workers_[worker_index()];
  parse_small_integers(spellings, ids);
  const std::span numbers(ids, spellings.size());
  if (const std::uint32_t largest = largest_of(numbers); largest < direct_limit_) {
    note(worker.integers, numbers, largest);
    return;
  }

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
  if (!worker.table) worker.table = std::make_unique<KeyTable>();
  worker.table->add({others.data(), count}, scratch.data());
  for (std::size_t i = 0; i < count; ++i) ids[places[i]] = scratch[i] | from_table;
}

DictionaryPtr KeyNumbering::finish(const KeyType& type, FunctionRef<bool(std::uint32_t, Texts&)> key_of,
                                   std::span<const Run> runs) {
  Buffer<std::uint64_t> integers;
  for (const Worker& worker : workers_) {
    widen(integers, worker.integers.size());
    std::ranges::transform(worker.integers, integers, integers.begin(), std::bit_or<>());
  }
  Texts keys;
  std::size_t count = 0;
  for (const std::uint64_t bits : integers) count += static_cast<std::size_t>(std::popcount(bits));
  keys.reserve(count, count * (1 + sizeof(std::int64_t)));
  for (std::uint32_t word = 0; word < integers.size(); ++word) {
    for (std::uint64_t bits = integers[word]; bits != 0; bits &= bits - 1) {
      if (!key_of(64 * word + static_cast<std::uint32_t>(std::countr_zero(bits)), keys)) throw BadKey{};
    }
  }
  const std::size_t direct_keys = keys.size();

  std::vector<Texts> hashed(workers_.size());
  parallel_for(workers_.size(), [&](std::size_t worker) {
    if (!workers_[worker].table) return;
    const Texts spellings = std::exchange(workers_[worker].table, nullptr)->take_keys();
    for (std::size_t i = 0; i < spellings.size(); ++i) {
      if (!is_text(spellings[i]) || !type.parse(spellings[i], hashed[worker])) throw BadKey{};
    }
  });
  std::vector<std::size_t> table_starts;
  for (Texts& some : hashed) {
    table_starts.push_back(keys.size());
    keys.append(std::exchange(some, {}));
  }

  const Dictionary::Numbering numbering = Dictionary::of(std::move(keys));
  const bool ranks_are_ids = numbering.ids.size() == direct_keys && std::ranges::is_sorted(numbering.ids);
  const Ranks ranks(integers);
  parallel_for(runs.size(), [&](std::size_t i) {
    const std::uint32_t* const by_rank = numbering.ids.data();
    vectorized([=, ids = runs[i].ids, rank = ranks.function(), by_table = by_rank + table_starts[runs[i].worker]] {
      for (std::uint32_t& id : ids)
        id = ranks_are_ids ? rank(id) : id < from_table ? by_rank[rank(id)] : by_table[id - from_table];
    });
  });
  return numbering.dictionary;
}

}  // namespace trivet::detail
