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
    cells_.reserve(2 * bits.size());
    for (const std::uint64_t word : bits) {
      for (const auto half : {static_cast<std::uint32_t>(word), static_cast<std::uint32_t>(word >> 32)}) {
        cells_.push_back({half, size_});
        size_ += static_cast<std::uint32_t>(std::popcount(half));
      }
    }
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

/// The key of a number from 0 to 2^31 is that of 0, with the number in its last four bytes.
Texts integer_keys(const Buffer<std::uint64_t>& set, const Ranks& ranks, std::string_view zero) {
  const std::size_t width = zero.size();
  std::array<char, 8> head{};
  std::ranges::copy(zero.substr(0, width - 4), head.begin());
  std::uint32_t tail = 0;
  std::memcpy(&tail, &zero[width - 4], sizeof tail);
  Buffer<char> bytes(ranks.size() * width);
  Buffer<std::uint64_t> ends(ranks.size());
  const auto fill = [&](std::size_t begin, std::size_t end) {
    std::size_t id = ranks.function()(static_cast<std::uint32_t>(64 * begin));
    for_each_member(set, begin, end, [&, out = bytes.data(), stops = ends.data()](std::uint32_t number) {
      const std::uint32_t last = tail | big_endian(number);
      std::memcpy(out + id * width, head.data(), head.size());
      std::memcpy(out + ++id * width - sizeof last, &last, sizeof last);
      stops[id - 1] = id * width;
    });
  };
  parallel_ranges(set.size(), fill, words_per_task);
  return {std::move(bytes), std::move(ends)};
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

DictionaryPtr KeyNumbering::finish(const KeyType& type, std::optional<KeyOf> key_of, std::span<const Run> runs) {
  Buffer<std::uint64_t> integers;
  for (const Worker& worker : workers_) {
    widen(integers, worker.integers.size());
    std::ranges::transform(worker.integers, integers, integers.begin(), std::bit_or<>());
  }
  const Ranks ranks(integers);
  Texts zero;
  const bool are_plain = !key_of && (type.kind == KeyType::Kind::integer || type.kind == KeyType::Kind::mixed) &&
                         type.parse_number(0, zero) && zero[0].size() >= sizeof(std::int64_t);
  std::vector<Texts> parts(are_plain ? 1 : divide_up(integers.size(), words_per_task));
  const auto add_keys = [&](std::size_t begin, std::size_t end) {
    Texts keys;
    for_each_member(integers, begin, end, [&](std::uint32_t number) {
      if (!(key_of ? (*key_of)(number, keys) : type.parse_number(number, keys))) throw BadKey{};
    });
    parts[begin / words_per_task] = std::move(keys);
  };
  are_plain ? void(parts[0] = integer_keys(integers, ranks, zero[0]))
            : parallel_ranges(integers.size(), add_keys, words_per_task);

  std::vector<std::vector<Texts>> hashed(workers_.size());
  parallel_for(workers_.size(), [&](std::size_t worker) {
    if (workers_[worker].table)
      hashed[worker] = parsed(type, std::exchange(workers_[worker].table, nullptr)->take_keys());
  });
  std::vector<std::size_t> table_starts = {ranks.size()};
  for (std::vector<Texts>& own : hashed) {
    table_starts.push_back(table_starts.back());
    for (const Texts& keys : own) table_starts.back() += keys.size();
    std::ranges::move(own, std::back_inserter(parts));
  }

  const bool ranks_are_ids = are_plain && table_starts.back() == ranks.size();
  const Dictionary::Numbering numbering =
      ranks_are_ids ? Dictionary::Numbering{std::make_shared<Dictionary>(std::move(parts[0])), Buffer<std::uint32_t>(0)}
                    : Dictionary::of(Texts::concatenate(parts));
  parallel_for(runs.size(), [&](std::size_t i) {
    const std::uint32_t* const by_rank = numbering.ids.data();
    vectorized([=, ids = runs[i].ids, rank = ranks.function(), table = table_starts[runs[i].worker]] {
      for (std::uint32_t& id : ids)
        id = ranks_are_ids ? rank(id) : id < from_table ? by_rank[rank(id)] : by_rank[table + id - from_table];
    });
  });
  return numbering.dictionary;
}

}  // namespace trivet::detail
