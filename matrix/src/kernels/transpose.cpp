// Where the places to write to stay in the cache, each entry goes straight to its own: with few columns, few entries,
// or rows that have much the same columns as their neighbours. Other tiles are sorted as triples, in two moves.

#include <bitset>
#include <numeric>

#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t few_entries = std::size_t{1} << 19;

/// Its entries stay in their order.
Tile transpose_vector(const Tile& tile) {
  Buffer<std::uint64_t> offsets(tile.cols->size() + 1);
  parallel_ranges(tile.entries() + 1, [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin, col = begin == 0 ? 0 : tile.ids[begin - 1] + std::size_t{1}; at < end; ++at) {
      for (const std::size_t last = at < tile.entries() ? tile.ids[at] : tile.cols->size(); col <= last; ++col)
        offsets[col] = at;
    }
  });
  return {tile.cols, tile.rows, 0, std::move(offsets), row_ids(tile), tile.spread, tile.values};
}

Tile transpose_full(const Tile& tile) {
  const std::size_t height = tile.rows->size();
  const Array<std::uint64_t> offsets = even_offsets(tile.cols->size(), height);
  Buffer<std::uint32_t> ids(tile.entries());
  parallel_rows(offsets, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) std::iota(&ids[row * height], &ids[row * height] + height, 0U);
  });
  return {tile.cols,
          tile.rows,
          0,
          offsets,
          std::move(ids),
          Spread::by_entry,
          tile.values.type->transpose(tile.values, tile.cols->size())};
}

bool writes_stay_cached(const Tile& tile) {
  constexpr std::size_t places = 8;
  constexpr std::size_t window = 4096;
  constexpr std::size_t marks = 16 * window;
  if (tile.entries() <= few_entries) return true;
  std::size_t distinct = 0;
  for (std::size_t place = 0; place < places; ++place) {
    std::bitset<marks> seen;
    for (const std::uint32_t id : std::span(&tile.ids[place * (tile.entries() / places)], window))
      seen[id / 4 % marks] = true;
    distinct += seen.count();
  }
  return distinct <= places * window / 3;
}

/// Each thread takes some rows, and has a place to write to in every column. `Travels` says whether values move.
template <bool Travels, bool Prefetches = false>
Tile transpose_directly(const Tile& tile) {
  if (!Prefetches && tile.entries() > few_entries) return transpose_directly<Travels, true>(tile);
  const std::size_t width = tile.cols->size();
  // Threads that write short runs of the same columns would share cache lines.
  const std::size_t least = std::max(tile.entries() <= few_entries ? 64 * width : width, light_grain);
  const std::size_t wanted = std::clamp<std::size_t>(tile.entries() / least, 1, worker_count());
  const Buffer<std::uint32_t> cuts = cut_rows(tile.offsets, (tile.entries() + tile.row_count()) / wanted + 1);
  std::vector<Buffer<std::uint32_t>> places(cuts.size() - 1);
  parallel_for(places.size(), [&](std::size_t i) {
    std::uint32_t* const counts = (places[i] = Buffer<std::uint32_t>(width, 0)).data();
    const std::uint32_t* const ids = tile.ids.data();
    for (std::size_t at = tile.offsets[cuts[i]], last = tile.offsets[cuts[i + 1]]; at < last; ++at) ++counts[ids[at]];
  });
  const Array<std::uint64_t> offsets = offsets_from(cut_evenly(width), [&](std::size_t col) {
    std::uint32_t before = 0;
    for (Buffer<std::uint32_t>& own : places) before += std::exchange(own[col], before);
    return before;
  });
  const std::size_t total = tile.entries();

  Buffer<std::uint32_t> ids(total);
  Buffer<std::uint64_t> words(Travels ? total : 0);
  parallel_for(places.size(), [&, cols = tile.ids.data(), values = tile.values.as<Word>()](std::size_t i) {
    std::uint32_t* const next = places[i].data();
    std::transform(next, next + width, offsets.data(), next, std::plus<std::uint32_t>());
    std::uint32_t* const out_ids = ids.data();
    std::uint64_t* const out_words = words.data();
    for (std::uint32_t row = cuts[i], end = cuts[i + 1]; row < end; ++row) {
      for (std::size_t at = tile.offsets[row], last = tile.offsets[row + 1]; at < last; ++at) {
        const std::uint32_t place = next[cols[at]]++;
        out_ids[place] = row;
        if constexpr (Travels) out_words[place] = values[at].bits;
        if constexpr (Prefetches) __builtin_prefetch(out_ids + place + 16, 1);
        if constexpr (Prefetches && Travels) __builtin_prefetch(out_words + place + 8, 1);
      }
    }
  });
  const Values values = Travels ? from_cargo(tile.values, std::move(words)) : tile.values;
  return {tile.cols, tile.rows, 0, offsets, std::move(ids), tile.spread, values};
}

Tile transpose_by_sorting(const Tile& tile, bool travels) {
  std::vector<Triples> parts;
  parts.push_back({tile.ids, row_ids(tile), travels ? tile.values : Values{tile.values.type, tile.values.data, 1}});
  return sort_triples(std::move(parts), tile.cols, tile.rows, true);
}

}  // namespace

Tile transpose(const Tile& tile) {
  if (tile.is_dense()) {
    const bool is_vector = tile.rows->size() <= 1 || tile.cols->size() <= 1;
    return dense_tile(tile.cols, tile.rows,
                      is_vector ? tile.values : tile.values.type->transpose(tile.values, tile.cols->size()));
  }
  if (tile.rows->size() == 1 || tile.cols->size() == 1) return transpose_vector(with_own_values(tile));
  if (tile.is_full() && tile.entries() > 0) return transpose_full(tile);
  // Only values that go with entries travel. The others stay as they are.
  const bool travels = tile.spread == Spread::by_entry;
  const bool is_direct = (!travels || tile.values.type->is_word) && tile.entries() < no_id && writes_stay_cached(tile);
  if (travels) return is_direct ? transpose_directly<true>(tile) : transpose_by_sorting(tile, true);
  const Spread spread = tile.spread == Spread::by_row   ? Spread::by_col
                        : tile.spread == Spread::by_col ? Spread::by_row
                                                        : tile.spread;
  return (is_direct ? transpose_directly<false>(tile) : transpose_by_sorting(tile, false))
      .with_values(tile.values, spread);
}

}  // namespace trivet::detail
