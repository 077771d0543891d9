#include "trivet/kernels/selection.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/taking.hpp"
#include "trivet/base/cpu.hpp"
#include "trivet/kernels/structure.hpp"

namespace trivet::detail {
namespace {

/// Copies runs of entries to a new tile, from `first` up to `limit`. Values that are no words leave their positions.
class RunCopier {
 public:
  RunCopier(const Tile& tile, std::uint32_t* ids, std::uint64_t* cargo, std::size_t first, std::size_t limit)
      : from_ids_(tile.ids.data()),
        words_(tile.values.type->is_word ? tile.values.as<Word>() : nullptr),
        ids_(ids),
        cargo_(cargo),
        at_(first),
        limit_(limit) {}

  void add(std::size_t first, std::size_t count) {
    if (count == 0) return;
    if (first != first_ + count_) {
      flush();
      first_ = first;
    }
    count_ += count;
  }

  void flush() {
    constexpr std::size_t few = 8;  // so many are copied with no call and no branch, into the slack
    count_ > 0 && count_ <= few&& at_ + few <= limit_ ? copy(few) : copy(count_);
    at_ += std::exchange(count_, 0);
  }

 private:
  [[gnu::always_inline]] void copy(std::size_t count) {
    if (count == 0) return;
    std::memcpy(ids_ + at_, from_ids_ + first_, count * sizeof *ids_);
    if (cargo_ == nullptr) return;
    words_ == nullptr ? std::iota(cargo_ + at_, cargo_ + at_ + count, first_)
                      : void(std::memcpy(cargo_ + at_, words_ + first_, count * sizeof *cargo_));
  }

  const std::uint32_t* from_ids_;
  const Word* words_;
  std::uint32_t* ids_;
  std::uint64_t* cargo_;
  std::size_t at_, limit_;
  std::size_t first_ = 0, count_ = 0;
};

Tile with_taken(const Tile& tile, const Array<std::uint64_t>& offsets, Buffer<std::uint32_t> ids,
                Buffer<std::uint64_t> cargo) {
  Values values = tile.spread == Spread::by_entry ? from_cargo(tile.values, std::move(cargo)) : tile.values;
  return {tile.rows, tile.cols, tile.first_row, offsets, std::move(ids), tile.spread, std::move(values)};
}

/// As `take`, where `choose(row, count, copier)` adds the runs that make up the `count` entries of a row.
template <class Choose>
Tile take_runs(const Tile& tile, const Array<std::uint64_t>& offsets, const Choose& choose) {
  const std::size_t kept = offsets[offsets.size() - 1];
  if (kept == tile.entries()) return tile;
  const bool has_cargo = tile.spread == Spread::by_entry;
  Buffer<std::uint32_t> ids(kept);
  Buffer<std::uint64_t> cargo(has_cargo ? kept : 0);
  parallel_rows(offsets, [&](std::size_t begin, std::size_t end) {
    RunCopier copier(tile, ids.data(), has_cargo ? cargo.data() : nullptr, offsets[begin], offsets[end]);
    for (std::size_t row = begin; row < end; ++row) choose(row, offsets[row + 1] - offsets[row], copier);
    copier.flush();
  });
  return with_taken(tile, offsets, std::move(ids), std::move(cargo));
}

/// The first entries of each row.
Tile take_fronts(const Tile& tile, const Array<std::uint64_t>& offsets) {
  return take_runs(tile, offsets, [&](std::size_t row, std::size_t count, RunCopier& copier) {
    copier.add(tile.offsets[row], count);
  });
}

/// Calls `use(row, place, is_there)` for each row, with how many of its ids are below `border_of(row)`, and whether the
/// next is that border. Only the length of a row steers a branch.
template <class BorderOf, class Use>
void search_rows(const Tile& tile, const BorderOf& border_of, const Use& use) {
  parallel_rows(tile.offsets, [&](std::size_t begin, std::size_t end) {
    vectorized([=, offsets = tile.offsets.data(), ids = tile.ids.data()] {
      if (offsets[begin] == offsets[end]) {
        for (std::size_t row = begin; row < end; ++row) use(row, 0, false);
        return;
      }
      constexpr std::uint32_t few = 8;
      for (std::size_t row = begin; row < end; ++row) {
        const std::uint32_t* const own = ids + offsets[row];
        prefetch_stream(own);
        const std::uint32_t border = border_of(row);
        const auto length = static_cast<std::uint32_t>(offsets[row + 1] - offsets[row]);
        std::uint32_t first = 0;
        std::uint32_t count = length;
        for (; count > few; count -= count / 2) first += own[first + count / 2 - 1] < border ? count / 2 : 0;
        std::uint32_t below = 0;
#pragma GCC unroll 1  // unrolled, it would not vectorize
        for (std::uint32_t i = 0; i < few; ++i) below += (i < count ? 1U : 0U) & ((own + first)[i] < border ? 1U : 0U);
        use(row, first + below, first + below < length && own[first + below] == border);
      }
    });
  });
}

/// The same, where each row's border is the column with its own key.
template <class Use>
void search_diagonal(const Tile& tile, const Use& use) {
  const Array<std::uint32_t> own_cols = tile.rows->equals(*tile.cols)
                                            ? Array<std::uint32_t>()
                                            : tile.rows->ids_in(*tile.cols, tile.first_row, tile.row_count());
  search_rows(
      tile,
      [first = tile.first_row, cols = own_cols.data()](std::size_t row) {
        return cols == nullptr ? static_cast<std::uint32_t>(first + row) : cols[row];
      },
      use);
}

}  // namespace

Tile take(const Tile& tile, const Array<std::uint64_t>& offsets,
          FunctionRef<void(std::size_t, std::size_t, std::uint64_t*)> choose) {
  const std::size_t kept = offsets[tile.row_count()];
  if (kept == tile.entries()) return tile;
  const bool words = tile.spread == Spread::by_entry && tile.values.type->is_word;
  Buffer<std::uint32_t> ids(kept);
  Buffer<std::uint64_t> positions(kept);  // words take the place of their positions while those are in the cache
  parallel_rows(tile.offsets, [&, out = positions.data()](std::size_t begin, std::size_t end) {
    choose(begin, end, out + offsets[begin]);
    for (std::size_t i = offsets[begin], last = offsets[end]; i < last; ++i) {
      ids[i] = tile.ids[out[i]];
      if (words) out[i] = tile.values.as<Word>()[out[i]].bits;
    }
  });
  return with_taken(tile, offsets, std::move(ids), std::move(positions));
}

Tile without_entries(const Tile& tile) {
  return {tile.rows,
          tile.cols,
          tile.first_row,
          Buffer<std::uint64_t>(tile.offsets.size(), 0),
          Buffer<std::uint32_t>(0),
          Spread::by_entry,
          tile.values.type->concatenate({})};
}

Tile keep_entries(const Tile& tile, const Buffer<bool>& keep) {
  const bool* const flags = keep.data();
  const Array<std::uint64_t> offsets = offsets_from(tile.offsets, [&](std::size_t row) {
    return static_cast<std::uint64_t>(std::count(flags + tile.offsets[row], flags + tile.offsets[row + 1], true));
  });
  constexpr std::size_t long_run = 16;
  if ((tile.entries() - offsets[tile.row_count()]) * long_run <= tile.entries()) {
    return take_runs(tile, offsets, [&](std::size_t row, std::size_t count, RunCopier& copier) {
      std::size_t at = tile.offsets[row];
      for (std::size_t dropped = length_of(tile, row) - count; dropped > 0; --dropped) {
        const auto run = static_cast<std::size_t>(static_cast<const bool*>(::rawmemchr(flags + at, 0)) - (flags + at));
        copier.add(at, run);
        at += run + 1;
      }
      copier.add(at, tile.offsets[row + 1] - at);
    });
  }
  return take(tile, offsets, [&](std::size_t begin, std::size_t end, std::uint64_t* out) {
    const std::uint64_t* const last = out + (offsets[end] - offsets[begin]);
    for (std::size_t at = tile.offsets[begin]; out < last; out += flags[at++] ? 1 : 0) *out = at;
  });
}

Tile keep_by_key(const Tile& tile, Axis axis, const Buffer<bool>& keep) {
  if (axis == col_axis)
    return keep_entries(tile, tabulate<bool>(tile.entries(), [&](std::size_t at) { return keep[tile.ids[at]]; }));
  return take_fronts(tile, offsets_from(tile.offsets, [&](std::size_t row) {
                       return keep[tile.first_row + row] ? length_of(tile, row) : 0;
                     }));
}

Tile select_keys(const Tile& given, Axis axis, const DictionaryPtr& keys, std::span<const std::uint32_t> ids) {
  if (keys == given.keys(axis)) return given;
  if (axis == col_axis) {
    const Array<std::uint32_t> to = given.cols->ids_in(*keys);
    Tile kept = with_own_values(keep_entries(
        given, tabulate<bool>(given.entries(), [&](std::size_t at) { return to[given.ids[at]] != no_id; })));
    return {kept.rows, keys, kept.first_row, kept.offsets, translate(kept.ids, to.data()), kept.spread, kept.values};
  }
  const auto first = std::ranges::lower_bound(ids, given.first_row);
  const std::span own(first, std::ranges::lower_bound(ids, given.first_row + given.row_count()));
  const auto row_of = [&](std::size_t i) { return own[i] - given.first_row; };
  const Array<std::uint64_t> offsets =
      offsets_from(cut_evenly(own.size()), [&](std::size_t i) { return length_of(given, row_of(i)); });
  Tile source = given;
  if (source.spread == Spread::by_row) {
    source.values = source.values.type->gather(source.values, tabulate<std::uint64_t>(own.size(), row_of));
  }
  Tile kept = take_runs(source, offsets, [&](std::size_t i, std::size_t count, RunCopier& copier) {
    copier.add(given.offsets[row_of(i)], count);
  });
  return {keys,        kept.cols,  static_cast<std::uint32_t>(first - ids.begin()), offsets, kept.ids,
          kept.spread, kept.values};
}

Tile without_diagonal(const Tile& tile) {
  Buffer<std::uint32_t> found(tile.row_count());
  search_diagonal(tile, [out = found.data()](std::size_t row, std::uint32_t place, bool is_there) {
    out[row] = is_there ? place : no_id;
  });
  const Array<std::uint64_t> offsets = offsets_from(
      cut_evenly(found.size()), [&](std::size_t row) { return length_of(tile, row) - (found[row] == no_id ? 0 : 1); });
  return take_runs(tile, offsets, [&](std::size_t row, std::size_t count, RunCopier& copier) {
    const std::size_t before = std::min<std::size_t>(found[row], count);
    copier.add(tile.offsets[row], before);
    copier.add(tile.offsets[row] + before + 1, count - before);
  });
}

Values diagonal_values(const Tile& tile, const Values& zero) {
  const bool are_words = zero.type->is_word;
  Buffer<std::uint64_t> cargo(tile.row_count());
  search_diagonal(tile, [&tile, are_words, out = cargo.data(), words = tile.values.as<Word>(),
                         absent = are_words ? zero.as<Word>()->bits : tile.values.count](
                            std::size_t row, std::uint32_t place, bool is_there) {
    if (!is_there) return void(out[row] = absent);
    const std::size_t index = tile.value_index(row, tile.offsets[row] + place);
    out[row] = are_words ? words[index].bits : index;
  });
  return from_cargo(are_words ? zero : zero.type->concatenate(std::array{tile.values, zero}), std::move(cargo));
}

Tile first_entries(const Tile& tile, std::size_t count) {
  return take_fronts(tile, tabulate<std::uint64_t>(tile.offsets.size(), [&](std::size_t row) {
                       return std::min<std::uint64_t>(tile.offsets[row], count);
                     }));
}

Tile keep_triangle(const Tile& tile, const Buffer<std::uint32_t>& borders, bool lower) {
  Buffer<std::uint32_t> cuts(tile.row_count());
  search_rows(
      tile, [own = borders.data() + tile.first_row](std::size_t row) { return own[row]; },
      [out = cuts.data()](std::size_t row, std::uint32_t place, bool) { out[row] = place; });
  const Array<std::uint64_t> offsets =
      offsets_from(tile.offsets, [&](std::size_t row) { return lower ? cuts[row] : length_of(tile, row) - cuts[row]; });
  return take_runs(tile, offsets, [&](std::size_t row, std::size_t count, RunCopier& copier) {
    copier.add(tile.offsets[row] + (lower ? 0 : cuts[row]), count);
  });
}

Tile keep_ascending(const Tile& tile, const double* of_row, const double* of_col,
                    const Buffer<std::uint32_t>& borders) {
  Buffer<bool> kept(tile.entries());
  parallel_rows(tile.offsets, [&, ids = tile.ids.data(), out = kept.data()](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const double own = of_row[tile.first_row + row];
      const std::uint32_t border = borders[tile.first_row + row];
      std::size_t at = tile.offsets[row];
      const std::size_t last = tile.offsets[row + 1];
      for (; at < last && ids[at] < border; ++at) out[at] = own < of_col[ids[at]];
      for (; at < last; ++at) out[at] = own <= of_col[ids[at]];
    }
  });
  return keep_entries(tile, kept);
}

}  // namespace trivet::detail
