#include "trivet/kernels/vector_layout.hpp"

#include <bit>
#include <numeric>

#include "base/radix_sort.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

constexpr std::size_t lanes = VectorLayout::lanes;
constexpr std::size_t least_entries_per_block = 512;
constexpr std::size_t windows_per_thread = 8;
constexpr std::size_t narrowest_window = std::size_t{1} << 11;
constexpr std::size_t widest_window = std::size_t{1} << 15;

/// The terms of a tile: how many precede each row, and for each entry which of its row's terms it uses.
struct Terms {
  Array<std::uint64_t> starts;
  Buffer<std::uint16_t> of_entry;  ///< empty where each row has one
};

Terms one_term_per_row(const Tile& tile) {
  return {
      offsets_from(tile.offsets, [&](std::size_t row) { return tile.offsets[row + 1] > tile.offsets[row] ? 1 : 0; }),
      {}};
}

/// Finds equal values within each row, through a small cache. One that it misses only makes an extra term.
std::optional<Terms> one_term_per_value(const Tile& tile) {
  if (!tile.values.type->is_word) return std::nullopt;
  struct Seen {
    std::uint64_t bits = 0;
    std::uint32_t row = no_id;
    std::uint32_t term = 0;
  };
  constexpr int cache_bits = 9;
  Buffer<std::uint16_t> of_entry(tile.entries());
  std::atomic<bool> all_fit = true;
  const auto count_terms = [&, words = tile.values.as<Word>(), out = of_entry.data()](
                               std::size_t begin, std::size_t end, std::uint64_t* counts) {
    std::array<Seen, std::size_t{1} << cache_bits> cache;
    for (auto row = static_cast<std::uint32_t>(begin); row < end; ++row) {
      std::uint32_t count = 0;
      for (std::size_t at = tile.offsets[row], last = tile.offsets[row + 1]; at < last; ++at) {
        const std::uint64_t bits = words[at].bits;
        Seen& seen = cache[bits * 0x9e3779b97f4a7c15 >> (64 - cache_bits)];
        if (seen.row != row || seen.bits != bits) seen = {bits, row, count++};
        out[at] = static_cast<std::uint16_t>(seen.term);
      }
      counts[row - begin] = count;
      if (count > VectorLayout::padding) all_fit = false;
    }
  };
  Array<std::uint64_t> starts = offsets_from_runs(cut_rows(tile.offsets, light_grain), count_terms);
  if (!all_fit || starts[tile.row_count()] > tile.row_count() + tile.entries() / 8) return std::nullopt;
  return Terms{std::move(starts), std::move(of_entry)};
}

/// `entries` have a term above a column, in row order. `positions` are theirs in `values`, if they carry any.
VectorLayout::Block build_block(std::span<const std::uint32_t> entries, const std::uint64_t* positions,
                                const Values& values, std::size_t window) {
  Buffer<std::uint32_t> places(window, 0);
  for (const std::uint32_t entry : entries) ++places[entry & 0xffff];
  Buffer<std::uint32_t> used(window);
  std::size_t count = 0;
  for (std::uint32_t col = 0; col < window; ++col) {
    used[count] = ~places[col] << 16 | col;
    count += places[col] > 0 ? 1 : 0;
  }
  Buffer<std::uint32_t> spare(count);
  const auto longest_first =
      radix_sort<std::uint32_t>({used.data(), count}, spare, [](std::uint32_t key) { return key >> 16; });

  const std::size_t groups = divide_up(count, lanes);
  VectorLayout::Block block{Buffer<std::uint16_t>(groups), Buffer<std::uint16_t>(groups * lanes), {}, {}};
  std::uint32_t size = 0;
  for (std::size_t group = 0; group < groups; ++group) {
    block.lengths[group] = static_cast<std::uint16_t>(~longest_first[group * lanes] >> 16);
    for (std::uint32_t lane = lanes; lane-- > 0;) {
      const std::size_t i = group * lanes + lane;
      const auto col = static_cast<std::uint16_t>(longest_first[i < count ? i : group * lanes]);
      block.cols[i] = col;
      places[col] = size + lane;
    }
    size += block.lengths[group] * lanes;
  }
  block.terms = Buffer<std::uint16_t>(size, VectorLayout::padding);
  Buffer<std::uint64_t> carried(positions == nullptr ? 0 : size, 0);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::uint32_t place = places[entries[i] & 0xffff];
    places[entries[i] & 0xffff] = place + lanes;
    block.terms[place] = static_cast<std::uint16_t>(entries[i] >> 16);
    if (positions != nullptr) carried[place] = positions[i];
  }
  if (positions != nullptr) block.values = values.type->gather(values, carried);
  return block;
}

/// The place of each row's first term in its band. Rows whose terms are used far more than usual come first.
Buffer<std::uint32_t> place_terms(const Tile& tile, const Terms& terms, std::size_t first, std::size_t last) {
  const std::size_t usual = (tile.offsets[last] - tile.offsets[first]) / (terms.starts[last] - terms.starts[first] + 1);
  const auto count_of = [&](std::size_t row) {
    return static_cast<std::uint32_t>(terms.starts[row + 1] - terms.starts[row]);
  };
  Buffer<std::uint32_t> places(last - first);
  std::array<std::uint32_t, 34> next{};
  for (std::size_t row = first; row < last; ++row) {
    const int uses = std::countl_zero(count_of(row)) - std::countl_zero(tile.offsets[row + 1] - tile.offsets[row]) + 32;
    const int heat = std::clamp(uses - std::bit_width(usual) + 1, 0, 32);
    places[row - first] = static_cast<std::uint32_t>(32 - heat);
    next[places[row - first] + 1] += count_of(row);
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::size_t row = first; row < last; ++row) {
    std::uint32_t& place = next[places[row - first]];
    places[row - first] = std::exchange(place, place + count_of(row));
  }
  return places;
}

/// The rows of a band in runs for the threads, and where each run's entries go among those of each window.
struct BandRuns {
  std::vector<std::size_t> cuts;
  std::vector<Buffer<std::uint64_t>> places;
  std::vector<std::uint64_t> window_starts = {0};

  BandRuns(const Tile& tile, std::size_t first, std::size_t last, const VectorLayout& layout) : cuts{first} {
    while (cuts.back() < last) {
      const std::uint64_t* const from = &tile.offsets[cuts.back()];
      cuts.push_back(cuts.back() + (std::lower_bound(from, &tile.offsets[last], *from + 4 * light_grain) - from));
    }
    places.resize(cuts.size() - 1);
    parallel_for(places.size(), [&, ids = tile.ids.data(), bits = std::countr_zero(layout.window)](std::size_t run) {
      places[run] = Buffer<std::uint64_t>(lanes * layout.windows, 0);
      std::uint64_t* const counts = places[run].data();  // neighbours share a window, and would wait for one counter
      for (std::size_t at = tile.offsets[cuts[run]], end = tile.offsets[cuts[run + 1]]; at < end; ++at)
        ++counts[(ids[at] >> bits) * lanes + at % lanes];
      for (std::size_t window = 0; window < layout.windows; ++window)
        counts[window] = std::reduce(counts + window * lanes, counts + (window + 1) * lanes);
    });
    for (std::uint64_t window = 0, total = 0; window < layout.windows; ++window) {
      for (Buffer<std::uint64_t>& own : places) total += std::exchange(own[window], total);
      window_starts.push_back(total);
    }
  }
};

void build_band(const Tile& tile, const Terms& terms, std::size_t first, std::size_t last, std::size_t band,
                VectorLayout& layout) {
  const int window_bits = std::countr_zero(layout.window);
  const auto within = static_cast<std::uint32_t>(layout.window - 1);
  const std::uint32_t* const ids = tile.ids.data();
  BandRuns runs(tile, first, last, layout);
  const std::vector<std::uint64_t>& starts = runs.window_starts;

  const bool carry = layout.entries_carry_values;
  const std::uint16_t* const own_term = terms.of_entry.empty() ? nullptr : terms.of_entry.data();
  Buffer<std::uint32_t> entries(starts.back());
  Buffer<std::uint64_t> positions(carry ? entries.size() : 0);
  Buffer<std::uint32_t> rows(terms.starts[last] - terms.starts[first]);
  Buffer<std::uint64_t> term_values(rows.size());
  const Buffer<std::uint32_t> first_terms = place_terms(tile, terms, first, last);
  parallel_for(runs.places.size(), [&, window_bits, within, ids, carry, own_term](std::size_t run) {
    std::uint64_t* const next = runs.places[run].data();
    for (std::size_t row = runs.cuts[run]; row < runs.cuts[run + 1]; ++row) {
      const std::size_t first_term = first_terms[row - first];
      for (std::size_t term = first_term; term < first_term + terms.starts[row + 1] - terms.starts[row]; ++term) {
        rows[term] = static_cast<std::uint32_t>(row);
        term_values[term] = tile.value_index(row, tile.offsets[row]);
      }
      for (std::size_t at = tile.offsets[row], end = tile.offsets[row + 1]; at < end; ++at) {
        std::size_t term = first_term;
        if (own_term != nullptr) term_values[term += own_term[at]] = at;
        const std::uint64_t place = next[ids[at] >> window_bits]++;
        entries[place] = static_cast<std::uint32_t>(term << 16 | (ids[at] & within));
        if (carry) positions[place] = at;
      }
    }
  });
  layout.bands[band] = {std::move(rows), carry ? Values{} : tile.values.type->gather(tile.values, term_values)};
  parallel_for(layout.windows, [&](std::size_t window) {
    const std::span some(entries.data() + starts[window], starts[window + 1] - starts[window]);
    if (some.empty()) return;
    layout.blocks[window * layout.bands.size() + band] =
        build_block(some, carry ? positions.data() + starts[window] : nullptr, tile.values, layout.window);
  });
}

}  // namespace

std::optional<VectorLayout> VectorLayout::of(const Tile& given) {
  const Tile tile = with_row_values(given);
  std::optional<Terms> terms = tile.spread == Spread::by_entry ? one_term_per_value(tile) : one_term_per_row(tile);
  VectorLayout layout;
  layout.entries_carry_values = !terms;
  if (!terms) terms = one_term_per_row(tile);

  std::vector<std::size_t> band_rows = {0};
  while (band_rows.back() < tile.row_count()) {
    const auto* end = std::ranges::upper_bound(terms->starts, terms->starts[band_rows.back()] + padding);
    band_rows.push_back(static_cast<std::size_t>(end - terms->starts.begin()) - 1);
  }
  const std::size_t bands = band_rows.size() - 1;
  const std::size_t width = tile.cols->size();
  const auto is_too_sparse = [&] {
    layout.windows = divide_up(width, layout.window);
    return tile.entries() <= bands * layout.windows * least_entries_per_block;
  };
  layout.window = std::bit_floor(width / (windows_per_thread * std::max<std::size_t>(worker_count(), 2)));
  for (layout.window = std::clamp(layout.window, narrowest_window, widest_window); is_too_sparse();
       layout.window *= 2) {
    if (layout.window == widest_window) return std::nullopt;
  }

  layout.bands.resize(bands);
  layout.blocks.resize(bands * layout.windows);
  parallel_for(bands,
               [&](std::size_t band) { build_band(tile, *terms, band_rows[band], band_rows[band + 1], band, layout); });
  return layout;
}

const VectorLayout* TileCache::layout(const Tile& tile, Axis meets) {
  if (!lasts) return nullptr;
  const std::scoped_lock lock(mutex_);
  std::optional<VectorLayout>& layout = layouts_[meets];
  if (!tried_[meets]) layout = VectorLayout::of(meets == row_axis ? tile : transpose(tile));
  tried_[meets] = true;
  return layout ? &*layout : nullptr;
}

const Tile* TileCache::transposed(const Tile& tile) {
  if (!lasts || worker_count() == 1 || tile.entries() < 4 * light_grain) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (!transposed_) transposed_ = transpose(tile);
  return &*transposed_;
}

}  // namespace trivet::detail
