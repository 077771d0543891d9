// Triples become compressed rows in two moves. They are scattered into some hundreds of buckets of neighbouring rows,
// few enough that the write positions stay in the cache. Then each bucket is radix-sorted while it fits the cache, on a
// key that packs the low bits of the row with the column. Both moves are stable, and both end in the tile's own arrays.

#include <bit>

#include "base/radix_sort.hpp"
#include "trivet/base/cpu.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t entries_per_bucket = std::size_t{1} << 14;
constexpr std::size_t most_buckets = 1024;
constexpr std::size_t most_writers = 128;  // each has a write position in every bucket

/// What travels with an entry: nothing if all values are equal, the value if it is one word, or else its position.
enum class Cargo : std::uint8_t { none, value, position };

template <class K, bool Loaded>
struct Item {
  K key;
};
template <class K>
struct [[gnu::packed]] Item<K, true> {
  K key;
  std::uint64_t cargo;
};

/// Some entries of one part.
struct Slice {
  const std::uint32_t* rows;
  const std::uint32_t* cols;
  std::size_t size;
  const Word* words;  ///< null where positions travel
  std::uint64_t first_position;
  std::size_t step;  ///< 0 where the part has one value for all
};

/// Each writer writes all over an array. Threads that meet the same new page at once would each clear one for it.
template <class T>
void touch_pages(Buffer<T>& array) {
  constexpr std::size_t huge_page = (std::size_t{2} << 20) / sizeof(T);
  parallel_for(array.size() / huge_page, [&](std::size_t page) { array[page * huge_page] = 0; });
}

class Sorter {
 public:
  Sorter(std::vector<Triples> parts, DictionaryPtr rows, DictionaryPtr cols, bool cols_ascend)
      : parts_(std::move(parts)), tile_{std::move(rows), std::move(cols)}, cols_ascend_(cols_ascend) {
    for (const Triples& part : parts_) entries_ += part.rows.size();
    const std::size_t wanted = std::clamp(entries_ / entries_per_bucket, std::size_t{1}, most_buckets);
    row_bits_ = bits_for(divide_up(tile_.rows->size(), wanted));
    col_bits_ = bits_for(tile_.cols->size());
    if (tile_.rows->size() <= most_buckets << (32 - col_bits_)) row_bits_ = std::min(row_bits_, 32 - col_bits_);
    buckets_ = divide_up(tile_.rows->size(), std::size_t{1} << row_bits_);
    choose_cargo();
    share_out();
  }

  Tile sort() {
    const bool narrow = row_bits_ + col_bits_ <= 32;
    if (cargo_ == Cargo::none) {
      narrow ? run<std::uint32_t, false>() : run<std::uint64_t, false>();
    } else {
      narrow ? run<std::uint32_t, true>() : run<std::uint64_t, true>();
    }
    return std::move(tile_);
  }

 private:
  static int bits_for(std::size_t count) { return std::bit_width(std::max<std::size_t>(count, 1) - 1); }

  void choose_cargo() {
    const ValueType& type = *parts_[0].values.type;
    std::vector<Values> values;
    for (const Triples& part : parts_) {
      if (!part.rows.empty()) values.push_back(part.values);
    }
    const auto like_first = [&](const Values& some) { return some.count == 1 && is_same_value(some, values[0]); };
    const bool all_equal = !values.empty() && std::ranges::all_of(values, like_first);
    cargo_ = all_equal ? Cargo::none : type.is_word ? Cargo::value : Cargo::position;
    tile_.spread = all_equal ? Spread::one : Spread::by_entry;
    tile_.values = all_equal ? values[0] : type.is_word ? Values{&type} : type.concatenate(values);
  }

  /// Cuts the entries into runs of equal size, one for each writer.
  void share_out() {
    const std::size_t each = std::max(divide_up(entries_, most_writers), 2 * light_grain);
    writers_.resize(divide_up(entries_, each));
    std::size_t done = 0;
    std::uint64_t position = 0;
    for (const Triples& part : parts_) {
      const std::size_t step = part.values.count == 1 ? 0 : 1;
      for (std::size_t at = 0, size = 0; at < part.rows.size(); at += size, done += size) {
        size = std::min(part.rows.size() - at, each - done % each);
        const Word* words = cargo_ == Cargo::value ? part.values.as<Word>() + at * step : nullptr;
        writers_[done / each].push_back({&part.rows[at], &part.cols[at], size, words, position + at * step, step});
      }
      position += part.rows.empty() ? 0 : part.values.count;
    }
  }

  /// Where each writer starts in each bucket. Sets `bucket_starts_`.
  Buffer<std::uint64_t> plan_writes() {
    Buffer<std::uint64_t> places(writers_.size() * buckets_, 0);
    parallel_for(writers_.size(), [&](std::size_t writer) {
      std::uint64_t* const counts = &places[writer * buckets_];
      const int shift = row_bits_;
      for (const Slice& slice : writers_[writer]) {
        for (const std::uint32_t row : std::span(slice.rows, slice.size)) ++counts[row >> shift];
      }
    });
    std::uint64_t total = 0;
    for (std::size_t bucket = 0; bucket < buckets_; ++bucket) {
      bucket_starts_.push_back(total);
      for (std::size_t writer = 0; writer < writers_.size(); ++writer)
        total += std::exchange(places[writer * buckets_ + bucket], total);
    }
    bucket_starts_.push_back(total);
    return places;
  }

  /// The scattered entries. A key's lower half lies where the column id will.
  struct Arrays {
    Buffer<std::uint32_t> lower, upper;
    Buffer<std::uint64_t> cargo;
  };

  template <class K, bool Loaded>
  Arrays scatter() {
    constexpr bool is_wide = sizeof(K) > sizeof(std::uint32_t);
    Buffer<std::uint64_t> places = plan_writes();
    Arrays arrays = {Buffer<std::uint32_t>(entries_), Buffer<std::uint32_t>(is_wide ? entries_ : 0),
                     Buffer<std::uint64_t>(Loaded ? entries_ : 0)};
    touch_pages(arrays.lower);
    touch_pages(arrays.upper);
    touch_pages(arrays.cargo);
    parallel_for(writers_.size(), [&](std::size_t writer) {
      std::uint64_t* const next = &places[writer * buckets_];
      const int shift = row_bits_;
      const std::uint32_t low_rows = (1U << shift) - 1;
      const K row_unit = static_cast<K>(std::uint64_t{1} << col_bits_);
      std::uint32_t* const lower = arrays.lower.data();
      std::uint32_t* const upper = arrays.upper.data();
      std::uint64_t* const cargo = arrays.cargo.data();
      const auto put = []<class T>(T* place, std::uint64_t value) {
        *place = static_cast<T>(value);
        __builtin_prefetch(reinterpret_cast<char*>(place) + 64, 1);
      };
      for (const Slice slice : writers_[writer]) {
        for (std::size_t i = 0; i < slice.size; ++i) {
          const std::uint32_t row = slice.rows[i];
          const std::uint64_t at = next[row >> shift]++;
          const std::uint64_t key = (row & low_rows) * row_unit + slice.cols[i];
          put(lower + at, key);
          if constexpr (is_wide) put(upper + at, key >> 32);
          if constexpr (Loaded) {
            put(cargo + at,
                slice.words != nullptr ? slice.words[i * slice.step].bits : slice.first_position + i * slice.step);
          }
        }
      }
    });
    parts_.clear();
    return arrays;
  }

  template <class K, bool Loaded>
  void run() {
    using Entry = Item<K, Loaded>;
    Arrays arrays = scatter<K, Loaded>();
    Buffer<std::uint32_t>& ids = arrays.lower;
    Buffer<std::uint64_t>& cargo = arrays.cargo;
    Buffer<std::uint64_t> offsets(tile_.rows->size() + 1);
    std::vector<Buffer<Entry>> rooms(worker_count());
    parallel_for(buckets_, [&](std::size_t bucket) {
      const std::uint64_t start = bucket_starts_[bucket];
      const std::size_t size = bucket_starts_[bucket + 1] - start;
      Buffer<Entry>& room = rooms[worker_index()];
      room.clear();
      room.resize(2 * size);
      const std::span<Entry> unsorted(room.data(), size);
      const std::span<Entry> spare(room.data() + size, size);
      for (std::size_t i = 0; i < size; ++i) {
        unsorted[i].key = ids[start + i];
        if constexpr (sizeof(K) > sizeof(std::uint32_t)) unsorted[i].key |= K{arrays.upper[start + i]} << 32;
        if constexpr (Loaded) unsorted[i].cargo = cargo[start + i];
      }
      const int col_bits = col_bits_;
      const int ignored = cols_ascend_ ? col_bits : 0;
      const auto sorted = vectorized([&] {
        return radix_sort<Entry>(unsorted, spare, [ignored](const Entry& item) { return item.key >> ignored; });
      });

      // Each entry writes the end of its row; rows that none wrote then take the end of the row before.
      const std::size_t first_row = bucket << row_bits_;
      const std::span ends(&offsets[first_row + 1],
                           std::min(std::size_t{1} << row_bits_, tile_.rows->size() - first_row));
      std::ranges::fill(ends, start);
      for (std::size_t i = 0; i < sorted.size(); ++i) ends[sorted[i].key >> col_bits] = start + i + 1;
      for (std::size_t row = 1; row < ends.size(); ++row) ends[row] = std::max(ends[row], ends[row - 1]);
      const std::uint32_t col_mask = (1U << col_bits) - 1;
      std::ranges::transform(sorted, ids.data() + start,
                             [&](const Entry& item) { return static_cast<std::uint32_t>(item.key) & col_mask; });
      if constexpr (Loaded)
        std::ranges::transform(sorted, cargo.data() + start, [](const Entry& item) { return item.cargo; });
    });
    offsets[0] = 0;
    tile_.offsets = std::move(offsets);
    tile_.ids = std::move(ids);
    if (Loaded) tile_.values = from_cargo(tile_.values, std::move(cargo));
  }

  std::vector<Triples> parts_;
  Tile tile_;
  bool cols_ascend_;
  std::size_t entries_ = 0;
  int row_bits_ = 0;  ///< of a row id, those that vary within a bucket
  int col_bits_ = 0;
  std::size_t buckets_ = 0;
  Cargo cargo_ = Cargo::none;
  std::vector<std::vector<Slice>> writers_;
  std::vector<std::uint64_t> bucket_starts_;
};

}  // namespace

Tile sort_triples(std::vector<Triples> parts, DictionaryPtr rows, DictionaryPtr cols, bool cols_ascend) {
  if (rows->size() != 1 || cols->size() < light_grain)
    return Sorter(std::move(parts), std::move(rows), std::move(cols), cols_ascend).sort();
  for (Triples& part : parts) std::swap(part.rows, part.cols);  // one row would be one bucket, on one thread
  return transpose(Sorter(std::move(parts), std::move(cols), std::move(rows), true).sort());
}

Tile sort_together(std::span<const Tile> tiles) {
  std::array<Dictionary::Numbering, 2> united;
  std::array<std::vector<std::size_t>, 2> starts;  // of each tile's keys in the numbering
  for (const Axis axis : {row_axis, col_axis}) {
    const std::string_view head = tiles[0].keys(axis)->head();
    const bool are_compact =
        !head.empty() && std::ranges::all_of(tiles, [&](const Tile& tile) { return tile.keys(axis)->head() == head; });
    std::vector<const Dictionary*> distinct;
    for (std::size_t count = 0; const Tile& tile : tiles) {
      const bool repeated = !distinct.empty() && tile.keys(axis)->equals(*distinct.back());
      starts[axis].push_back(repeated ? starts[axis].back() : std::exchange(count, count + tile.keys(axis)->size()));
      if (!repeated) distinct.push_back(tile.keys(axis).get());
    }
    if (are_compact) {
      const auto tails = [&](std::size_t i) { return std::span(distinct[i]->tails()); };
      united[axis] = Dictionary::of(head, joined<std::uint32_t>(distinct.size(), tails));
      continue;
    }
    Texts keys;
    for (const Dictionary* some : distinct) keys.append(some->keys());
    united[axis] = Dictionary::of(std::move(keys));
  }
  std::vector<Triples> parts(tiles.size());
  parallel_for(tiles.size(), [&](std::size_t i) {
    const auto numbers = [&](Axis axis) { return united[axis].ids.data() + starts[axis][i]; };
    parts[i] = {translate(row_ids(tiles[i]), numbers(row_axis)), translate(tiles[i].ids, numbers(col_axis)),
                with_own_values(tiles[i]).values};
  });
  return sort_triples(std::move(parts), united[row_axis].dictionary, united[col_axis].dictionary);
}

Tile rename(const Tile& tile, const Dictionary::Numbering& rows, const Dictionary::Numbering& cols) {
  const bool rows_stay = rows.dictionary->size() == rows.ids.size() && std::ranges::is_sorted(rows.ids);
  if (rows_stay && std::ranges::is_sorted(cols.ids)) {
    Tile renamed = with_own_values(tile);
    if (cols.dictionary->size() < cols.ids.size()) renamed.ids = translate(tile.ids, cols.ids.data());
    return {rows.dictionary, cols.dictionary, 0, renamed.offsets, renamed.ids, renamed.spread, renamed.values};
  }
  std::vector<Triples> parts;
  parts.push_back(
      {translate(row_ids(tile), rows.ids.data()), translate(tile.ids, cols.ids.data()), with_own_values(tile).values});
  return sort_triples(std::move(parts), rows.dictionary, cols.dictionary);
}

}  // namespace trivet::detail
