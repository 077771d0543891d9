#pragma once

#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "trivet/pipe/sources.hpp"

// Pipes that list choices, in lexicographic order of the positions chosen. They stream, and hold one choice at a time.

namespace trivet {

namespace detail {

/// Emits each way to add `left` more of the items to `chosen`.
template <class T>
void choose(const std::vector<T>& items, bool ordered, std::size_t left, std::vector<std::size_t>& chosen,
            Emit<std::vector<T>>& emit) {
  if (left == 0) {
    std::vector<T> choice;
    choice.reserve(chosen.size());
    for (const std::size_t i : chosen) choice.push_back(items[i]);
    emit(std::move(choice));
    return;
  }
  for (std::size_t next = ordered ? 0 : chosen.back() + 1; next + (ordered ? 1 : left) <= items.size(); ++next) {
    if (ordered && std::ranges::contains(chosen, next)) continue;
    chosen.push_back(next);
    choose(items, ordered, left - 1, chosen, emit);
    chosen.pop_back();
  }
}

template <class T>
Pipe<std::vector<T>> choices(std::vector<T> items, std::size_t k, bool ordered, Where where) {
  if (k == 0) return from_values(std::vector<std::vector<T>>(1), where);
  std::vector<std::size_t> firsts(k > items.size() ? 0 : items.size());
  std::ranges::iota(firsts, 0);
  return from_values(std::move(firsts), where)
      .flat_map(
          [=, items = std::move(items)](std::size_t first, Emit<std::vector<T>>& emit) {
            std::vector<std::size_t> chosen = {first};
            choose(items, ordered, k - 1, chosen, emit);
          },
          where);
}

/// Emits each way to complete `counts` with a sum from `least` to `most`.
inline void mix(const std::vector<double>& weights, double least, double most, std::vector<std::int64_t>& counts,
                Emit<std::vector<std::int64_t>>& emit) {
  const double weight = weights[counts.size()];
  const bool is_last = counts.size() + 1 == weights.size();
  const auto first = static_cast<std::int64_t>(is_last ? std::max(0.0, std::ceil(least / weight)) : 0);
  for (counts.push_back(first); static_cast<double>(counts.back()) * weight <= most; ++counts.back()) {
    const double used = static_cast<double>(counts.back()) * weight;
    is_last ? emit(counts) : mix(weights, least - used, most - used, counts, emit);
  }
  counts.pop_back();
}

}  // namespace detail

/// Each way to choose `k` of the items, which keep their order.
template <class T>
[[nodiscard]] Pipe<std::vector<T>> combinations(std::vector<T> items, std::size_t k,
                                                detail::Where where = detail::Where::current()) {
  return detail::choices(std::move(items), k, false, where);
}

/// Each way to choose `k` of the items in some order.
template <class T>
[[nodiscard]] Pipe<std::vector<T>> permutations(std::vector<T> items, std::size_t k,
                                                detail::Where where = detail::Where::current()) {
  return detail::choices(std::move(items), k, true, where);
}

/// Each list of whole counts from 0, one for each weight, whose weighted sum is within `tolerance` of `total`, or
/// misses that by rounding alone. Throws `UsageError` unless the weights are positive and the counts stay below 2^53.
[[nodiscard]] inline Pipe<std::vector<std::int64_t>> weighted_sums(std::vector<double> weights, double total,
                                                                   double tolerance = 0,
                                                                   detail::Where where = detail::Where::current()) {
  const double slack = tolerance + 4 * std::numeric_limits<double>::epsilon() * static_cast<double>(weights.size()) *
                                       (std::abs(total) + tolerance);
  const auto is_fit = [&](double weight) {
    return weight > 0 && std::isfinite(weight) && (total + slack) / weight < 0x1p53;
  };
  if (weights.empty() || !(tolerance >= 0) || !std::ranges::all_of(weights, is_fit))
    throw UsageError(
        "weighted_sums needs positive weights, a tolerance from 0, and a total of fewer than 2^53 of any weight");
  return from_values(std::vector<Unit>(1), where)
      .flat_map(
          [=, weights = std::move(weights)](Unit, Emit<std::vector<std::int64_t>>& emit) {
            std::vector<std::int64_t> counts;
            detail::mix(weights, total - slack, total + slack, counts, emit);
          },
          where);
}

}  // namespace trivet
