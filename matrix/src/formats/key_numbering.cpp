#include "formats/key_numbering.hpp"

#include <array>
#include <atomic>

#include "io/delimited.hpp"
#include "trivet/base/parallel.hpp"

namespace trivet::detail {
namespace {

constexpr std::uint32_t from_table = 1U << 31;

/// The value of up to eight digits in their plain spelling; `no_id` for any other text, which has slack behind it.
std::uint32_t small_integer(std::string_view text) {
  if (text.size() - 1 >= 8) return no_id;
  std::uint64_t word = 0;
  std::memcpy(&word, text.data(), sizeof word);
  word ^= 0x3030303030303030;
  const bool leading_zero = (word & 0xff) == 0 && text.size() > 1;
  word <<= 64 - 8 * text.size();
  const bool digits = ((word | (word + 0x7676767676767676)) & 0x8080808080808080) == 0;
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;  // pairs of digits, then fours, then all eight
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  return digits && !leading_zero ? static_cast<std::uint32_t>(word * 10000 + (word >> 32)) : no_id;
}

}  // namespace

KeyNumbering::KeyNumbering(std::size_t direct_limit)
    : direct_limit_(static_cast<std::uint32_t>(std::min<std::size_t>(direct_limit, from_table))),
      workers_(worker_count()) {}

void KeyNumbering::add(std::span<const std::string_view> spellings, std::uint32_t* ids) {
  Worker& worker = workers_[worker_index()];
  std::uint32_t largest = 0;
  for (std::size_t i = 0; i < spellings.size(); ++i) largest = std::max(largest, ids[i] = small_integer(spellings[i]));
  if (largest < direct_limit_) {
    worker.direct_end = std::max(worker.direct_end, largest + 1);
    return;
  }

  std::array<std::string_view, RecordBatch::capacity> others;
  std::array<std::uint32_t, RecordBatch::capacity> places;
  std::array<std::uint32_t, RecordBatch::capacity> found;
  std::size_t count = 0;
  std::uint32_t direct_end = worker.direct_end;
  for (std::uint32_t i = 0; i < spellings.size(); ++i) {
    const bool direct = ids[i] < direct_limit_;
    direct_end = std::max(direct_end, direct ? ids[i] + 1 : 0);
    others[count] = spellings[i];
    places[count] = i;
    count += direct ? 0 : 1;
  }
  worker.direct_end = direct_end;
  if (!worker.table) worker.table = std::make_unique<KeyTable>();
  worker.table->add({others.data(), count}, found.data());
  for (std::size_t i = 0; i < count; ++i) ids[places[i]] = found[i] | from_table;
}

Buffer<std::uint32_t> KeyNumbering::integers_in(std::span<const Run> runs, std::uint32_t end) const {
  Buffer<std::uint32_t> integers;
  if (end == 0) return integers;
  Buffer<bool> seen(end + 1, false);
  parallel_for(runs.size(), [&, flags = seen.data()](std::size_t i) {
    for (const std::uint32_t id : runs[i].ids) {
      const std::atomic_ref flag(flags[std::min(id, end)]);
      if (!flag.load(std::memory_order_relaxed)) flag.store(true, std::memory_order_relaxed);
    }
  });
  integers.resize(static_cast<std::size_t>(std::count(seen.begin(), seen.begin() + end, true)));
  for (std::uint32_t number = 0, count = 0; count < integers.size(); count += seen[number++] ? 1 : 0)
    integers[count] = number;
  return integers;
}

DictionaryPtr KeyNumbering::finish(const KeyType& type, std::span<const Run> runs) {
  const std::uint32_t direct_end = std::ranges::max_element(workers_, {}, &Worker::direct_end)->direct_end;
  const Buffer<std::uint32_t> integers = integers_in(runs, direct_end);
  Texts keys;
  for (const std::uint32_t number : integers) {
    if (!type.parse_number(number, keys)) throw BadKey{};
  }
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

  const Dictionary::Numbering numbering = Dictionary::of(keys);
  Buffer<std::uint32_t> direct(direct_end);
  for (std::size_t i = 0; i < integers.size(); ++i) direct[integers[i]] = numbering.ids[i];
  parallel_for(runs.size(), [&](std::size_t i) {
    const std::array<const std::uint32_t*, 2> maps = {direct.data(),
                                                      numbering.ids.data() + table_starts[runs[i].worker]};
    for (std::uint32_t& id : runs[i].ids) id = maps[id >> 31][id & ~from_table];
  });
  return numbering.dictionary;
}

}  // namespace trivet::detail
