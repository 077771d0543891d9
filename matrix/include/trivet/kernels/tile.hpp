#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "trivet/base/cpu.hpp"
#include "trivet/kernels/dictionary.hpp"
#include "trivet/kernels/values.hpp"

namespace trivet::detail {

/// How a tile's values map to its entries.
enum class Spread : std::uint8_t {
  one,       ///< all entries have the same value
  by_row,    ///< one value for each row: what normalizing a pattern gives
  by_col,    ///< one for each column
  by_entry,  ///< one for each entry
  dense,  ///< one for every cell, row by row, where a zero means "absent"; such a tile is whole, and has no offsets or
          ///< ids
};

enum Axis : std::uint8_t { row_axis = 0, col_axis = 1 };

[[nodiscard]] constexpr Axis across(Axis axis) { return axis == row_axis ? col_axis : row_axis; }

struct TileCache;

/// Entries of a matrix in compressed rows, with their keys in two dictionaries. Columns ascend within a row.
///
/// A tile is a *strip* if it covers only some rows of its dictionary, and *whole* if it covers them all.
struct Tile {
  DictionaryPtr rows;
  DictionaryPtr cols;
  std::uint32_t first_row = 0;
  Array<std::uint64_t> offsets = {};  ///< where each covered row starts in `ids`, then the end
  Array<std::uint32_t> ids = {};
  Spread spread = Spread::by_entry;
  Values values = {};
  std::shared_ptr<TileCache> cache = {};  ///< only in a persisted matrix

  [[nodiscard]] bool is_dense() const { return spread == Spread::dense; }
  [[nodiscard]] std::size_t row_count() const { return offsets.size() - 1; }
  [[nodiscard]] std::size_t entries() const { return ids.size(); }
  /// Its entries or, if it is dense, its cells.
  [[nodiscard]] std::size_t size() const { return is_dense() ? values.count : entries(); }
  /// Whether every cell has an entry with a value of its own, so that the values lie as those of a dense tile do.
  [[nodiscard]] bool is_full() const { return spread == Spread::by_entry && entries() == rows->size() * cols->size(); }
  [[nodiscard]] bool is_whole() const { return is_dense() || row_count() == rows->size(); }
  [[nodiscard]] const DictionaryPtr& keys(Axis axis) const { return axis == row_axis ? rows : cols; }

  /// Where in `values` the entry at `position`, in covered row `row`, has its value.
  [[nodiscard]] std::size_t value_index(std::size_t row, std::size_t position) const {
    return spread == Spread::by_entry ? position
           : spread == Spread::by_row ? row
           : spread == Spread::by_col ? ids[position]
                                      : 0;
  }

  /// The same entries with other values.
  [[nodiscard]] Tile with_values(Values other, Spread how) const {
    return {rows, cols, first_row, offsets, ids, how, std::move(other)};
  }
};

[[nodiscard]] inline Tile dense_tile(DictionaryPtr rows, DictionaryPtr cols, Values values) {
  return {.rows = std::move(rows), .cols = std::move(cols), .spread = Spread::dense, .values = std::move(values)};
}

/// Thrown by a kernel that finds a cell listed twice under `Repeats::error`. The keys are encoded.
struct RepeatedCell {
  std::string row, col;
};

/// Calls `body(begin, end)` on all threads, for runs of rows with about `grain` entries each.
void parallel_rows(const Array<std::uint64_t>& offsets, FunctionRef<void(std::size_t, std::size_t)> body,
                   std::size_t grain = light_grain);

/// Where those runs begin, and then the number of rows.
[[nodiscard]] Buffer<std::uint32_t> cut_rows(const Array<std::uint64_t>& offsets, std::size_t grain);

/// The same for rows that cost alike.
[[nodiscard]] Buffer<std::uint32_t> cut_evenly(std::size_t rows);

[[nodiscard]] Array<std::uint64_t> even_offsets(std::size_t rows, std::size_t length);

/// The offsets of rows whose lengths `lengths(begin, end, out)` writes. The threads share them at `cuts`.
[[nodiscard]] Array<std::uint64_t> offsets_from_runs(
    std::span<const std::uint32_t> cuts, FunctionRef<void(std::size_t, std::size_t, std::uint64_t*)> lengths);

/// The same from `length(row)`.
template <class F>
Array<std::uint64_t> offsets_from(const Buffer<std::uint32_t>& cuts, const F& length) {
  return offsets_from_runs(cuts, [&](std::size_t begin, std::size_t end, std::uint64_t* out) {
    for (std::size_t row = begin; row < end; ++row) out[row - begin] = length(row);
  });
}
/// The same for rows that cost what `work`, their offsets in another tile, says.
template <class F>
Array<std::uint64_t> offsets_from(const Array<std::uint64_t>& work, const F& length) {
  return offsets_from(cut_rows(work, light_grain), length);
}

/// Fetches what lies a little behind `next`, since the processor's own prefetch falls behind at each row end that it
/// mispredicts.
[[gnu::always_inline]] inline void prefetch_stream(const void* next) { prefetch(next, 1024); }

/// Writes `of_row(row)`, a plain value, once for each entry of some rows. It writes eight at a time, so that a short
/// row takes no branch, but nothing behind the last row.
template <class T, class OfRow>
[[gnu::always_inline]] inline void fill_rows(const std::uint64_t* offsets, std::size_t begin, std::size_t end, T* out,
                                             const OfRow& of_row) {
  constexpr std::size_t step = 8;
  const std::size_t first = offsets[begin];
  const std::size_t limit = offsets[end] - first;
  for (std::size_t row = begin; row < end; ++row) {
    const T value = of_row(row);
    std::size_t at = offsets[row] - first;
    const std::size_t last = offsets[row + 1] - first;
    if (last + step > limit) {
      std::fill(out + at, out + last, value);
      continue;
    }
    do {
      for (std::size_t i = 0; i < step; ++i) out[at + i] = value;
      at += step;
    } while (at < last);
  }
}

}  // namespace trivet::detail
