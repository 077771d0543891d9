#include "algebra/chain_order.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace trivet::detail {
namespace {

using Part = ChainOrder::Part;

/// Its terms are taken to fall on the cells at random.
Part estimate(std::size_t left, const Shape& a, std::size_t right, const Shape& b, double meeting) {
  const double cells = a.rows * b.cols;
  const double inner = std::min(a.cols, b.rows);
  const double terms = std::min(a.entries * b.entries * meeting, cells * inner);
  const double entries = terms == 0 ? 0 : cells * -std::expm1(inner * std::log1p(-terms / (cells * inner)));
  return {left, right, {a.rows, b.cols, entries}, terms};
}

class Search {
 public:
  /// A part may have `room` entries at no charge.
  Search(std::span<const ChainFactor> factors, ChainUse use, double room)
      : factors_(factors), use_(use), room_(room), ids_(factors.size()) {
    for (std::size_t length = 1; length <= factors.size(); ++length) {
      for (std::size_t first = 0; first + length <= factors.size(); ++first) {
        const std::pair key(length == 1 ? ChainOrder::none : ids_[first].back(), factors[first + length - 1].identity);
        const auto [known, is_new] = subchains_.emplace(key, best_.size());
        if (is_new) solve(first, length);
        ids_[first].push_back(known->second);
      }
    }
  }

  [[nodiscard]] ChainOrder order() const {
    const std::vector<std::size_t>& used = best_.back().parts;
    const auto renumbered = [&](std::size_t id) {
      return static_cast<std::size_t>(std::ranges::lower_bound(used, id) - used.begin());
    };
    ChainOrder order;
    for (const std::size_t id : used) {
      Part part = best_[id].part;
      if (part.right != ChainOrder::none)
        part = {renumbered(part.left), renumbered(part.right), part.shape, part.multiplications};
      order.parts.push_back(part);
    }
    return order;
  }

 private:
  struct Solution {
    Part part;
    std::vector<std::size_t> parts;  ///< all that it needs, itself included, ascending
  };

  void solve(std::size_t first, std::size_t length) {
    constexpr double clearly_less = 1 - 1e-9;
    constexpr double price_of_excess = 1000;  // multiplications for each entry
    Solution best{{first, ChainOrder::none, factors_[first].shape, 0}, {}};
    double least = HUGE_VAL;
    for (std::size_t split = length - 1; split > 0; --split) {
      const std::size_t left = ids_[first][split - 1];
      const std::size_t right = ids_[first + split][length - split - 1];
      Solution some{
          estimate(left, best_[left].part.shape, right, best_[right].part.shape, factors_[first + split - 1].meeting),
          {}};
      std::ranges::set_union(best_[left].parts, best_[right].parts, std::back_inserter(some.parts));
      if (length == factors_.size() && use_ == ChainUse::diagonal) some.part.multiplications = 0;
      double cost = some.part.multiplications;
      for (const std::size_t id : some.parts)
        cost += best_[id].part.multiplications + price_of_excess * std::max(0.0, best_[id].part.shape.entries - room_);
      if (cost < least * clearly_less) {
        least = cost;
        best = std::move(some);
      }
    }
    best.parts.push_back(best_.size());
    best_.push_back(std::move(best));
  }

  std::span<const ChainFactor> factors_;
  ChainUse use_;
  double room_;
  std::vector<std::vector<std::size_t>> ids_;  ///< of each subchain, by its first factor and its length less one
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> subchains_;  ///< by all but the last factor, and that one
  std::vector<Solution> best_;
};

}  // namespace

ChainOrder best_order(std::span<const ChainFactor> factors, ChainUse use) {
  double room = 4e6;  // some tens of megabytes are never a burden
  for (const ChainFactor& factor : factors) room += 2 * factor.shape.entries;
  if (use == ChainUse::stored) room += Search(factors, use, HUGE_VAL).order().parts.back().shape.entries;
  return Search(factors, use, room).order();
}

double ChainOrder::multiplications() const {
  double total = 0;
  for (const Part& part : parts) total += part.multiplications;
  return total;
}

std::string ChainOrder::text(std::span<const std::string> names) const {
  std::vector<std::string> texts;
  texts.reserve(parts.size());
  for (const Part& part : parts)
    texts.push_back(part.right == none ? names[part.left] : "(" + texts[part.left] + " * " + texts[part.right] + ")");
  return texts.back();
}

}  // namespace trivet::detail
