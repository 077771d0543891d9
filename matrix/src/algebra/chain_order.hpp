#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// The cheapest way to put parentheses into a chain of products, by dynamic programming over its subchains. A subchain
// that occurs twice is solved once, and a product that the plan has twice is paid for once.

namespace trivet::detail {

/// Measured or estimated.
struct Shape {
  double rows, cols, entries;
};

struct ChainFactor {
  std::size_t identity;  ///< equal for equal factors
  Shape shape;
  /// The chance that one of its entries and one of the next factor's have the same inner key.
  double meeting;
};

struct ChainOrder {
  static constexpr std::size_t none = ~std::size_t{0};
  /// A product of two earlier parts or, if `right` is `none`, the factor at position `left`.
  struct Part {
    std::size_t left, right;
    Shape shape;
    double multiplications;  ///< of this product alone
  };
  std::vector<Part> parts;  ///< each once, the whole chain last

  [[nodiscard]] double multiplications() const;
  /// As a formula, with a name for each factor.
  [[nodiscard]] std::string text(std::span<const std::string> names) const;
};

/// What becomes of the whole product.
enum class ChainUse : std::uint8_t {
  stored,
  cut_down,  ///< as it is made, so it takes no memory
  diagonal,  ///< only that is computed, which costs one pass over the two sides of the last product
};

/// Of equally cheap orders, the one closest to left to right. It avoids, at almost any price, a part that takes much
/// more memory than the factors and the result do.
[[nodiscard]] ChainOrder best_order(std::span<const ChainFactor> factors, ChainUse use = ChainUse::stored);

}  // namespace trivet::detail
