

#include "trivet/kernels/bands.hpp"

#include "base/hash.hpp"
#include "base/radix_sort.hpp"

namespace trivet::detail {
namespace {

Buffer<std::uint32_t> bands_of(const Dictionary& keys, BandRange range) {
  return tabulate<std::uint32_t>(keys.size(), [range, &texts = keys.keys()](std::size_t id) {
    return part_of(texts[id], range.total) - range.first;
  });
}

/// Every piece of a vector keeps the one key of its short side.
bool is_short_side(const Dictionary& keys, BandRange range) { return keys.size() == 1 && range.total == 1; }

/// A piece while it still has the ids of the whole tile.
struct Piece {
  Buffer<std::uint32_t> rows;
  Buffer<std::uint64_t> offsets;
  Buffer<std::uint32_t> ids;
  Buffer<std::uint64_t> positions;  ///< of the values
  Buffer<std::uint32_t> lone_cols;

  void add_row(std::uint32_t row) {
    rows.push_back(row);
    offsets.push_back(ids.size());
  }

  /// `own_id` is scratch with a place for each column of `tile`, all `no_id` before and after.
  Tile finish(const Tile& tile, Buffer<std::uint32_t>& own_id) {
    Buffer<std::uint32_t> used = std::move(lone_cols);
    for (const std::uint32_t id : ids) {
      if (std::exchange(own_id[id], 0) == no_id) used.push_back(id);
    }
    Buffer<std::uint32_t> spare(used.size());
    const std::span cols = radix_sort<std::uint32_t>(used, spare, std::identity{});
    for (std::uint32_t i = 0; i < cols.size(); ++i) own_id[cols[i]] = i;
    for (std::uint32_t& id : ids) id = own_id[id];
    for (const std::uint32_t col : cols) own_id[col] = no_id;
    offsets.push_back(ids.size());
    const bool shared = tile.spread == Spread::one;
    return {subset(tile.rows, rows),
            subset(tile.cols, cols),
            0,
            std::move(offsets),
            std::move(ids),
            shared ? Spread::one : Spread::by_entry,
            shared ? tile.values : tile.values.type->gather(tile.values, std::exchange(positions, {}))};
  }
};

}  // namespace

std::vector<Buffer<std::uint32_t>> ids_by_band(const Dictionary& keys, std::uint32_t bands) {
  std::vector<Buffer<std::uint32_t>> ids(bands);
  for (Buffer<std::uint32_t>& own : ids) own.reserve(keys.size() / bands * 9 / 8);
  for (std::uint32_t id = 0; const std::uint32_t band : bands_of(keys, {0, bands, bands})) ids[band].push_back(id++);
  return ids;
}

std::vector<Triples> deal_entries(const Tile& tile, const std::array<Buffer<BandPlace>, 2>& places,
                                  std::array<std::uint32_t, 2> bands) {
  const bool has_one_value = tile.spread == Spread::one;
  std::vector<std::size_t> counts(std::size_t{bands[0]} * bands[1]);
  const Buffer<std::uint32_t> rows = row_ids(tile);  // these rows are short, so flat loops are much quicker
  const auto for_each_entry = [&](const auto& use) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const BandPlace own = places[row_axis][rows[at]];
      const BandPlace col = places[col_axis][tile.ids[at]];
      use(own.band * bands[1] + col.band, own.id, col.id, rows[at] - tile.first_row, at);
    }
  };
  for_each_entry([&](std::size_t cell, auto...) { ++counts[cell]; });

  struct Hand {
    Buffer<std::uint32_t> rows, cols;
    Buffer<std::uint64_t> positions;
  };
  std::vector<Hand> hands;
  hands.reserve(counts.size());
  for (std::size_t& count : counts) {
    hands.push_back(
        {Buffer<std::uint32_t>(count), Buffer<std::uint32_t>(count), Buffer<std::uint64_t>(has_one_value ? 0 : count)});
    count = 0;
  }
  for_each_entry([&](std::size_t cell, std::uint32_t row_id, std::uint32_t col_id, std::size_t row, std::size_t at) {
    const std::size_t next = counts[cell]++;
    hands[cell].rows[next] = row_id;
    hands[cell].cols[next] = col_id;
    if (!has_one_value) hands[cell].positions[next] = tile.value_index(row, at);
  });
  std::vector<Triples> dealt;
  dealt.reserve(hands.size());
  for (Hand& hand : hands) {
    dealt.push_back(
        {std::move(hand.rows), std::move(hand.cols),
         has_one_value ? tile.values : tile.values.type->gather(tile.values, std::exchange(hand.positions, {}))});
  }
  return dealt;
}

// Each piece takes only the keys that its entries use, so the pieces are no larger than the tile however fine the grid
// is. A key without entries goes to the first piece of its band.
std::vector<Tile> cut_into_bands(const Tile& tile, BandRange rows, BandRange cols) {
  const Buffer<std::uint32_t> row_band = bands_of(*tile.rows, rows);
  const Buffer<std::uint32_t> col_band = bands_of(*tile.cols, cols);
  Buffer<bool> has_entry(tile.cols->size(), false);
  for (const std::uint32_t id : tile.ids) has_entry[id] = true;

  std::vector<Tile> tiles(std::size_t{rows.count} * cols.count);
  parallel_for(rows.count, [&](std::size_t band) {
    std::vector<Piece> pieces(cols.count);
    for (std::uint32_t row = 0; row < tile.row_count(); ++row) {
      if (row_band[row] != band) continue;
      if (is_short_side(*tile.rows, rows)) {
        for (Piece& piece : pieces) piece.add_row(row);
      } else if (tile.offsets[row] == tile.offsets[row + 1]) {
        pieces[0].add_row(row);
      }
      for (std::size_t at = tile.offsets[row]; at < tile.offsets[row + 1]; ++at) {
        Piece& piece = pieces[col_band[tile.ids[at]]];
        if (piece.rows.empty() || piece.rows.back() != row) piece.add_row(row);
        piece.ids.push_back(tile.ids[at]);
        if (tile.spread != Spread::one) piece.positions.push_back(tile.value_index(row, at));
      }
    }
    for (std::uint32_t col = 0; band == 0 && col < has_entry.size(); ++col) {
      if (!has_entry[col]) pieces[col_band[col]].lone_cols.push_back(col);
    }
    Buffer<std::uint32_t> own_id(tile.cols->size(), no_id);
    if (is_short_side(*tile.cols, cols) && pieces[0].ids.empty()) pieces[0].lone_cols = {1, 0};
    for (std::size_t j = 0; j < cols.count; ++j) tiles[band * cols.count + j] = pieces[j].finish(tile, own_id);
  });
  return tiles;
}

}  // namespace trivet::detail
