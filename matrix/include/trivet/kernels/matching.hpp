#pragma once

#include <span>
#include <vector>

#include "trivet/kernels/tile.hpp"

// Finding the cells that two tiles share, compiled once for all value types. The tiles have equal dictionaries and are
// not dense.

namespace trivet::detail {

/// Positions count from the first entry of the first row that was matched.
struct Matches {
  Buffer<std::uint64_t> offsets;
  Buffer<std::uint32_t> left, right;
};

/// For the rows that `a` covers from `begin` to `end`, which are a run of `cut_rows`. `b` is whole.
[[nodiscard]] Matches match_rows(const Tile& a, const Tile& b, std::size_t begin, std::size_t end);

/// The entries of `tile` whose cell the whole tile `mask` has or, unless `keep`, lacks.
[[nodiscard]] Tile mask_cells(const Tile& tile, const Tile& mask, bool keep);

/// Whether two whole tiles are known to have the same cells. It stops at the first difference.
[[nodiscard]] bool have_same_cells(const Tile& a, const Tile& b);

/// At least one strip, from `make(begin, end)` on all threads, for runs of the rows of two whole tiles.
[[nodiscard]] std::vector<Tile> strips_of_both(const Tile& a, const Tile& b,
                                               FunctionRef<Tile(std::size_t, std::size_t)> make);

/// Whether a dense tile with these keys is not much larger than the two.
[[nodiscard]] inline bool fills_enough(const Tile& a, const Tile& b, const Dictionary& rows, const Dictionary& cols) {
  return rows.size() == 1 || cols.size() == 1 || rows.size() * cols.size() <= 2 * (a.size() + b.size());
}

/// The values of a tile that has one for all or one for each entry, by position from the start of a row.
template <class V>
class EntryValues {
 public:
  EntryValues(const Tile& tile, std::size_t row)
      : mask_(tile.spread == Spread::one ? 0 : ~std::size_t{0}),
        first_(tile.values.as<V>() + (tile.offsets[row] & mask_)) {}
  const V& operator[](std::size_t position) const { return *address(position); }
  /// Also behind the last value, and where there is none.
  [[nodiscard]] const V* address(std::size_t position) const { return first_ + (position & mask_); }

 private:
  std::size_t mask_;
  const V* first_;
};

/// One thread's view of a row of a mask, against which many other rows are matched.
class MaskRow {
 public:
  explicit MaskRow(std::size_t width) : marks_(width, 0), slots_(width) {}

  void set(std::span<const std::uint32_t> cols);
  /// The positions in `cols` of those that the mask's row has; valid until the next call.
  [[nodiscard]] std::span<const std::uint32_t> match(std::span<const std::uint32_t> cols);
  /// The position of a column in the mask's row.
  [[nodiscard]] std::uint32_t slot(std::uint32_t col) const { return slots_[col]; }

 private:
  std::span<const std::uint32_t> cols_;
  Buffer<std::uint8_t> marks_;
  Buffer<std::uint32_t> slots_;
  Buffer<std::uint32_t> hits_;
};

}  // namespace trivet::detail
