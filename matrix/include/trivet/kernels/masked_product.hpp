#pragma once

// A product at the cells of a mask only. The memory is that of the mask, and rows that the mask lacks cost nothing.
//
// In general each row of the right factor is matched against the mask's row before anything is multiplied. Where a
// surplus term does no harm, as in floating point, it is quicker to add all terms into an array as wide as the matrix,
// with no test, and to clear and read only the mask's cells. Both add in the order of the inner key.

#include <cmath>
#include <memory>
#include <optional>

#include "trivet/kernels/matching.hpp"
#include "trivet/kernels/product.hpp"

namespace trivet::detail {

/// Where each column has its place in an array of sums. If the work is worth it, the commonest come first, so that they
/// share cache lines.
struct SumPlaces {
  Array<std::uint32_t> of_col;  ///< empty where each is its own
  Array<std::uint32_t> of_entry;

  SumPlaces(const Tile& right, std::uint64_t multiplications);
  [[nodiscard]] std::uint32_t operator[](std::uint32_t col) const { return of_col.empty() ? col : of_col[col]; }
};

/// One thread's share of a masked product.
template <Semiring S>
class MaskedWorker {
  using V = typename S::Value;

 public:
  MaskedWorker(const Tile& a, const Tile& b, const ProductPlan& plan, const SumPlaces& places)
      : a_(a), b_(b), plan_(plan), places_(places) {}

  void multiply_row(std::size_t row, std::span<const std::uint32_t> cols, V* out) {
    if constexpr (std::floating_point<V>) {
      constexpr std::size_t lopsided = 32;  // past this, matching skips most of the terms
      const std::size_t partners = a_.offsets[row + 1] - a_.offsets[row];
      if (plan_.work[row + 1] - plan_.work[row] <= lopsided * partners * cols.size()) {
        if (!count_row(row, cols, out)) add_row(row, cols, out);
        return;
      }
    }
    if (!wanted_) wanted_.emplace(b_.cols->size());
    wanted_->set(cols);
    std::fill_n(out, cols.size(), S::zero());
    const EntryValues<V> rights(b_, 0);
    for_each_partner(row, b_.ids.data(), [&](const V& left, std::size_t begin, std::size_t end) {
      for (const std::uint32_t hit : wanted_->match({b_.ids.data() + begin, end - begin})) {
        V& sum = out[wanted_->slot(b_.ids[begin + hit])];
        sum = S::plus(std::move(sum), S::times(left, rights[begin + hit]));
      }
    });
  }

 private:
  /// `ids` are those that `use` reads.
  template <class Use>
  void for_each_partner(std::size_t row, const std::uint32_t* ids, const Use& use) const {
    constexpr std::size_t ahead = 4;
    for (std::size_t at = a_.offsets[row], last = a_.offsets[row + 1]; at < last; ++at) {
      if (at + 4 * ahead < a_.entries()) {
        __builtin_prefetch(&plan_.partners[a_.ids[at + 4 * ahead]]);
        const std::uint32_t* const soon = ids + plan_.partners[a_.ids[at + ahead]].begin;
        for (std::size_t line = 0; line < 4; ++line) prefetch(soon, 64 * line);
      }
      const auto [begin, end] = plan_.partners[a_.ids[at]];
      use(a_.values.template as<V>()[a_.value_index(row, at)], begin, end);
    }
  }

  template <class Sum, class Add>
  void scatter(std::size_t row, std::span<const std::uint32_t> cols, V* out, Buffer<Sum>& all, Sum zero,
               const Add& add) {
    if (all.empty()) all = Buffer<Sum>(b_.cols->size(), zero);
    Sum* const sums = all.data();
    const std::uint32_t* const places = places_.of_entry.data();
    for (const std::uint32_t col : cols) sums[places_[col]] = zero;
    for_each_partner(row, places, [&](V left, std::size_t begin, std::size_t end) {
#pragma GCC unroll 8
      for (std::size_t at = begin; at < end; ++at) sums[places[at]] = add(sums[places[at]], left, at);
    });
    for (const std::uint32_t col : cols) *out++ = static_cast<V>(sums[places_[col]]);
  }

  void add_row(std::size_t row, std::span<const std::uint32_t> cols, V* out) {
    scatter<V>(row, cols, out, sums_, S::zero(), [rights = EntryValues<V>(b_, 0)](V sum, V left, std::size_t at) {
      return S::plus(sum, S::times(left, rights[at]));
    });
  }

  /// Where all terms are one small whole number, as for two patterns, it is enough to count them. False if not.
  bool count_row(std::size_t row, std::span<const std::uint32_t> cols, V* out) {
    if (!std::same_as<S, PlusTimes<double>> || a_.spread != Spread::one || b_.spread != Spread::one) return false;
    const V term = *a_.values.template as<V>() * *b_.values.template as<V>();
    if (!(std::abs(term) < 0x1p20 && term == std::trunc(term))) return false;
    scatter<std::uint32_t>(row, cols, out, counts_, 0, [](std::uint32_t count, V, std::size_t) { return count + 1; });
    for (V& sum : std::span(out, cols.size())) sum *= term;
    return true;
  }

  const Tile& a_;
  const Tile& b_;
  const ProductPlan& plan_;
  const SumPlaces& places_;
  std::optional<MaskRow> wanted_;
  Buffer<V> sums_;
  Buffer<std::uint32_t> counts_;
};

template <Semiring S>
Tile multiply_masked(const Tile& a, const Tile& right, const Tile& mask) {
  using V = typename S::Value;
  const Tile b = with_own_values(right);
  const ProductPlan plan(a, b);
  const SumPlaces places(b, std::floating_point<V> ? plan.multiplications() : 0);
  const Meter meter(Progress::multiplications, plan.multiplications());
  Buffer<V> sums(mask.entries());
  std::vector<std::unique_ptr<MaskedWorker<S>>> workers(lanes_for(2 * sizeof(V) * b.cols->size()));
  parallel_lanes(plan.strips.size() - 1, workers.size(), [&](std::size_t lane, std::size_t strip) {
    auto& worker = workers[lane];
    if (!worker) worker = std::make_unique<MaskedWorker<S>>(a, b, plan, places);
    for (std::size_t row = plan.strips[strip]; row < plan.strips[strip + 1]; ++row) {
      const std::size_t first = mask.offsets[row];
      const std::size_t cells = mask.offsets[row + 1] - first;
      if (cells > 0) worker->multiply_row(row, {mask.ids.data() + first, cells}, sums.data() + first);
    }
    meter.advance(plan.multiplications_of(strip));
  });
  return without_zeros<S>(mask.with_values(erase(std::move(sums)), Spread::by_entry));
}

}  // namespace trivet::detail
