#pragma once

// The sparse product, row by row (Gustavson), in one pass: there is no counting pass and no final copy. Rows are cut
// into tasks by their number of multiplications, and each task writes its strip straight into its thread's slab.
//
// Each row takes the method that suits its number of multiplications:
//   few, or few for the width   list the terms, sort them by column, and add neighbours;
//   otherwise                   add into an array as wide as the matrix, marking each octet of columns that gets
//                               a term; then compress the marked octets, in order, into the output.
// Both add a cell's terms in the order of the inner key, so the bits do not depend on the choice.

#include <array>
#include <numeric>
#include <ranges>
#include <vector>

#include "trivet/base/progress.hpp"
#include "trivet/kernels/elementwise.hpp"
#include "trivet/kernels/kernels.hpp"
#include "trivet/kernels/row_order.hpp"

namespace trivet::detail {

/// The part of a product that does not depend on the values.
struct ProductPlan {
  static constexpr std::size_t strip_work = std::size_t{1} << 17;
  static constexpr std::size_t look_ahead = 16;  ///< entries of the left factor whose rows are being prefetched

  struct Span {
    std::uint64_t begin, end;
  };
  Array<Span> partners;          ///< for each column of the left factor, the entries of that row of the right one
  Array<std::uint32_t> inner;    ///< and that row's id; empty if the dictionaries are equal
  Array<std::uint64_t> work;     ///< multiplications before each row
  Buffer<std::uint32_t> strips;  ///< the row where each strip begins, then the end; at least one strip

  ProductPlan(const Tile& a, const Tile& b);

  [[nodiscard]] std::uint64_t multiplications() const { return work[work.size() - 1]; }
  [[nodiscard]] std::uint64_t multiplications_of(std::size_t strip) const {
    return work[strips[strip + 1]] - work[strips[strip]];
  }

  /// Fetches what the left factor's entries after `at` will need. `values` are the right factor's, by entry, or null.
  template <class V>
  [[gnu::always_inline]] void prefetch(const Tile& a, const Tile& b, std::size_t at, const V* values) const {
    if (at + 2 * look_ahead >= a.entries()) return;
    __builtin_prefetch(&partners[a.ids[at + 2 * look_ahead]]);
    const std::uint64_t soon = partners[a.ids[at + look_ahead]].begin;
    __builtin_prefetch(b.ids.data() + soon);
    detail::prefetch(b.ids.data() + soon, 7 * sizeof(std::uint32_t));
    if (values == nullptr) return;
    __builtin_prefetch(values + soon);
    detail::prefetch(values + soon, 7 * sizeof(V));
  }
};

/// One thread's share of a product.
template <Monoid S>
class ProductWorker {
  using V = typename S::Value;

 public:
  ProductWorker(const Tile& a, const Tile& b, const ProductPlan& plan, Best best, std::size_t slab_entries)
      : a_(a), b_(b), plan_(plan), best_(best), slab_entries_(slab_entries), width_(b.cols->size()) {}

  Tile multiply_strip(std::size_t first, std::size_t last) {
    std::size_t most = 0;
    for (std::size_t row = first; row < last; ++row) most += std::min(work_of(row), width_);
    make_room(most);
    std::uint32_t* const ids = slab_->ids.data() + used_;
    V* const values = slab_->values.data() + used_;
    Buffer<std::uint64_t> offsets(last - first + 1);
    offsets[0] = 0;
    zeros_ = false;
    const auto fill = [&](auto per_entry) {
      vectorized<V>([&] {
        for (std::size_t row = first, count = 0; row < last; ++row) {
          offsets[row - first + 1] = count += multiply_row<per_entry>(row, ids + count, values + count);
        }
      });
    };
    b_.spread == Spread::by_entry ? fill(std::true_type{}) : fill(std::false_type{});

    const std::size_t count = offsets.back();
    used_ += count;
    const Tile strip{a_.rows,
                     b_.cols,
                     static_cast<std::uint32_t>(first),
                     std::move(offsets),
                     {{slab_, ids}, count},
                     Spread::by_entry,
                     erase(Array<V>({slab_, values}, count))};
    return zeros_ ? without_zeros<S>(strip) : strip;
  }

 private:
  static constexpr int position_bits = 7;  // of a term in a short sort
  /// Up to here, the array of sums stays in the L2 cache.
  static constexpr std::size_t cached_width = std::size_t{1} << 16;
  /// Past this, a row must earn an array of sums.
  static constexpr std::size_t widest_for_few = std::size_t{1} << 22;
  /// `take_sums` writes a whole octet behind a row's last entry.
  static constexpr std::size_t spare_entries = 8;

  struct Slab {
    Buffer<std::uint32_t> ids;
    Buffer<V> values;
  };

  [[nodiscard]] std::size_t work_of(std::size_t row) const { return plan_.work[row + 1] - plan_.work[row]; }

  void make_room(std::size_t entries) {
    if (slab_.use_count() == 1) {            // no strip was kept, and this memory is still in the cache
      std::shared_ptr<Slab>(slab_).reset();  // dropping a reference orders this thread behind the last reader
      used_ = 0;
    }
    if (slab_ && used_ + entries + spare_entries <= slab_->ids.size()) return;
    const std::size_t size =
        std::max(entries, std::min(slab_ ? 4 * slab_->ids.size() : 0, slab_entries_)) + spare_entries;
    slab_ = std::make_shared<Slab>(Slab{Buffer<std::uint32_t>(size), Buffer<V>(size)});
    used_ = 0;
  }

  template <bool PerEntry>
  std::size_t multiply_row(std::size_t row, std::uint32_t* ids, V* values) {
    const std::size_t work = work_of(row);
    if (work == 0) return 0;
    const std::size_t few = width_ <= cached_width ? longest_short_sort / 4 : longest_short_sort;
    if (work <= few && width_ <= std::size_t{1} << (32 - position_bits)) {
      list_terms<PerEntry, position_bits>(row, short_keys_.data(), short_terms_.data());
      sort_short(short_keys_.data(), work);
      return add_neighbours<position_bits>(std::span(short_keys_.data(), work), short_terms_.data(), ids, values);
    }
    if (width_ > widest_for_few && work < width_ / 16) {
      long_keys_.resize(2 * work + 8);
      long_terms_.resize(work + 8);
      list_terms<PerEntry, 32>(row, long_keys_.data(), long_terms_.data());
      const auto sorted = sort_long({long_keys_.data(), work}, {long_keys_.data() + work, work});
      return add_neighbours<32>(sorted, long_terms_.data(), ids, values);
    }
    return add_in_array<PerEntry>(row, work, ids, values);
  }

  /// Calls `use(ids, count, term)` for each row of the right factor that `row` meets; `term(i)` is its i-th product.
  template <bool PerEntry, class Use>
  void for_each_partner(std::size_t row, const Use& use) const {
    const std::uint32_t* const inner = a_.ids.data();
    const ProductPlan::Span* const partners = plan_.partners.data();
    const std::uint32_t* const ids = b_.ids.data();
    const V* const right = b_.values.template as<V>();
    const V* const lefts = a_.values.template as<V>();
    const bool own_values = a_.spread == Spread::by_entry;
    for (std::size_t at = a_.offsets[row], end = a_.offsets[row + 1]; at < end; ++at) {
      plan_.prefetch<V>(a_, b_, at, PerEntry ? right : nullptr);
      const auto [begin, stop] = partners[inner[at]];
      if (begin == stop) continue;
      const V& left = lefts[own_values ? at : a_.value_index(row, at)];
      if constexpr (PerEntry) {
        use(ids + begin, stop - begin,
            [left, from = right + begin](std::size_t i) -> V { return S::times(left, from[i]); });
      } else {
        const std::size_t index = b_.spread == Spread::one ? 0
                                  : plan_.inner.empty()    ? inner[at]
                                                           : plan_.inner[inner[at]];
        use(ids + begin, stop - begin,
            [term = V(S::times(left, right[index]))](std::size_t) -> const V& { return term; });
      }
    }
  }

  /// Writes each term, and a key with its column above its position.
  template <bool PerEntry, int Bits, class K>
  void list_terms(std::size_t row, K* __restrict keys, V* __restrict terms) const {
    std::size_t count = 0;
    for_each_partner<PerEntry>(row, [&](const std::uint32_t* __restrict cols, std::size_t size, const auto& term) {
      // Floating-point terms go eight at a time, into the slack: the surplus does no harm, and the loop seldom repeats.
      constexpr std::size_t group = std::floating_point<V> && sizeof(V) <= 8 ? 8 : 1;
      for (std::size_t first = 0; first < size; first += group) {
        std::array<K, group> some_keys;
        std::array<V, group> some_terms;
        const auto position = static_cast<K>(count + first);
        for (std::uint32_t i = 0; i < group; ++i) some_keys[i] = (K{cols[first + i]} << Bits) + (position + i);
        for (std::size_t i = 0; i < group; ++i) some_terms[i] = term(first + i);
        std::ranges::copy(some_keys, keys + count + first);
        std::ranges::move(some_terms, terms + count + first);
      }
      count += size;
    });
  }

  template <int Bits, class K>
  std::size_t add_neighbours(std::span<K> keys, V* terms, std::uint32_t* ids, V* values) {
    std::size_t count = 0;
    std::uint32_t previous = no_id;
    bool zeros = false;
    for (const K key : keys) {
      const auto col = static_cast<std::uint32_t>(key >> Bits);
      V& term = terms[key & ((K{1} << Bits) - 1)];
      if (col == previous) term = S::plus(std::move(values[--count]), term);
      zeros |= is_zero<S>(term);
      ids[count] = previous = col;
      values[count++] = std::move(term);
    }
    zeros_ |= zeros;
    return count;
  }

  template <bool PerEntry>
  std::size_t add_in_array(std::size_t row, std::size_t work, std::uint32_t* ids, V* values) {
    if (sums_.empty()) {
      octets_.resize(divide_up(width_, 8));
      sums_ = Buffer<V>(8 * octets_.size(), S::zero());
      marks_ = Marks(octets_.size());
    }
    V* const sums = sums_.data();
    Mark* const marks = marks_.items.data();
    Mark* const groups = marks_.groups.data();
    std::uint32_t low = no_id;
    std::uint32_t high = 0;
    const auto add = [&]<int Levels> {
      for_each_partner<PerEntry>(row, [&](const std::uint32_t* cols, std::size_t size, const auto& term) {
        low = std::min(low, cols[0]);
        high = std::max(high, cols[size - 1]);
        const auto mark = [&](std::size_t col) {
          if constexpr (Levels > 0) marks[col / 8] = Mark::set;
          if constexpr (Levels > 1) groups[col / 8 >> Marks::group_bits] = Mark::set;
        };
        // Rows of meshes and banded matrices consist of neighbouring columns. Three of those need only two marks.
        std::size_t i = 0;
        for (; std::is_arithmetic_v<V> && i + 3 <= size && cols[i + 2] == cols[i] + 2; i += 3) {
          const std::size_t col = cols[i];
          V* const run = sums + col;
          const std::array<V, 3> added = {S::plus(run[0], term(i)), S::plus(run[1], term(i + 1)),
                                          S::plus(run[2], term(i + 2))};
          for (std::size_t k = 0; k < 3; ++k) run[k] = added[k];
          mark(col);
          mark(col + 2);
        }
#pragma GCC unroll 4
        for (; i < size; ++i) {
          const std::size_t col = cols[i];
          sums[col] = S::plus(std::move(sums[col]), term(i));
          mark(col);
        }
      });
    };

    std::size_t count = 0;
    if (2 * work >= width_) {  // nearly every octet gets a term, so none is marked
      add.template operator()<0>();
      if constexpr (std::same_as<S, PlusTimes<double>>) {
        if (best_.count > 0) return take_best({sums + low, sums + high + 1}, low, best_, ids, values);
      }
      count = high / 8 - low / 8 + 1;
      std::iota(octets_.data(), octets_.data() + count, low / 8);
    } else {
      const bool mark_groups =
          work < reach_ / 128;  // neighbouring rows tend to reach as far; a wrong guess costs only time
      mark_groups ? add.template operator()<2>() : add.template operator()<1>();
      reach_ = std::max<std::size_t>(high - low, reach_ - reach_ / 8);
      count = marks_.take(low / 8, high / 8, mark_groups, octets_.data());
    }
    return take_sums<V>(sums, {octets_.data(), count}, S::zero(), ids, values);
  }

  const Tile& a_;
  const Tile& b_;
  const ProductPlan& plan_;
  Best best_;
  std::size_t slab_entries_;
  std::size_t width_;
  std::size_t reach_ = width_;  ///< from the first column of a recent row to its last
  bool zeros_ = false;          ///< whether the strip may hold one

  std::shared_ptr<Slab> slab_;
  std::size_t used_ = 0;
  std::array<std::uint32_t, longest_short_sort + 8> short_keys_{};
  std::array<V, longest_short_sort + 8> short_terms_{};
  Buffer<std::uint64_t> long_keys_;
  Buffer<V> long_terms_;
  Buffer<V> sums_;
  Marks marks_;  ///< of the octets of `sums_` that have a term
  Buffer<std::uint32_t> octets_;
};

/// The product of two whole tiles that are not dense. More threads make more strips at a time, but the runs in which
/// they leave depend on the data alone, since readers fold each run by itself.
template <Monoid S>
void multiply_sparse(const Tile& a, const Tile& right, const ProductOutput& output) {
  constexpr std::size_t entry_bytes = sizeof(std::uint32_t) + sizeof(typename S::Value);
  constexpr std::size_t strips_per_lane = 4;
  constexpr std::size_t least_counted = ProductPlan::strip_work / 4;
  const Tile b = with_row_values(right);
  const ProductPlan plan(a, b);
  const Meter meter(Progress::multiplications, plan.multiplications());
  const std::size_t strips = plan.strips.size() - 1;
  const std::size_t run_entries = output.run_bytes / entry_bytes;
  std::vector<std::unique_ptr<ProductWorker<S>>> workers(
      lanes_for((b.cols->size() + strips_per_lane * ProductPlan::strip_work) * entry_bytes));
  const std::size_t slab_entries = std::max(run_entries / workers.size(), ProductPlan::strip_work);
  const std::size_t at_once =
      std::max(run_entries / ProductPlan::strip_work, workers.size() * (workers.size() > 2 ? strips_per_lane : 1));
  std::vector<Tile> run;
  std::size_t entries = 0;
  for (std::size_t first = 0; first < strips; first += at_once) {
    std::vector<Tile> made(std::min(at_once, strips - first));
    parallel_lanes(made.size(), workers.size(), [&](std::size_t lane, std::size_t i) {
      auto& worker = workers[lane];
      if (!worker) worker = std::make_unique<ProductWorker<S>>(a, b, plan, output.best, slab_entries);
      made[i] = output.finish(worker->multiply_strip(plan.strips[first + i], plan.strips[first + i + 1]));
      meter.advance(plan.multiplications_of(first + i));
    });
    for (Tile& strip : made) {
      entries += std::max(strip.entries(), least_counted);
      run.push_back(std::move(strip));
      if (entries + ProductPlan::strip_work <= run_entries) continue;
      output.emit(std::exchange(run, {}));
      entries = 0;
    }
  }
  if (!run.empty()) output.emit(std::move(run));
}

}  // namespace trivet::detail
