#pragma once

#include <stdexcept>

#include "trivet/kernels/combine.hpp"
#include "trivet/kernels/dense_product.hpp"
#include "trivet/kernels/fixpoint.hpp"
#include "trivet/kernels/kernels.hpp"
#include "trivet/kernels/masked_product.hpp"
#include "trivet/kernels/product.hpp"
#include "trivet/kernels/scaling.hpp"
#include "trivet/kernels/sums.hpp"
#include "trivet/kernels/vector_product.hpp"

namespace trivet::detail {

/// A monoid as it is multiplied by a pattern on its left.
template <Monoid S>
struct Propagated : S {
  static typename S::Value times(const typename S::Value&, const typename S::Value& right) { return right; }
};

template <Monoid S>
class MonoidKernels : public Kernels {
  using V = typename S::Value;

 public:
  [[nodiscard]] const char* semiring() const final {
    if constexpr (requires { S::name; }) return S::name;
    return "custom";
  }
  [[nodiscard]] Laws laws() const final { return {is_commutative<S>, regroups<S>, is_selective<S>}; }
  [[nodiscard]] Values zero() const final { return single<V>(S::zero()); }
  [[nodiscard]] Repeats stronger() const final {
    if constexpr (std::is_arithmetic_v<V> && Semiring<S>) return S::one() < S::zero() ? Repeats::min : Repeats::max;
    return Repeats::first;
  }

  [[nodiscard]] Tile compressed(const Tile& tile) const final { return detail::compressed<V>(tile, S::zero()); }
  [[nodiscard]] Tile dense(const Tile& tile, const DictionaryPtr& rows, const DictionaryPtr& cols) const final {
    return detail::dense<V>(tile, rows, cols, S::zero());
  }
  [[nodiscard]] Tile without_zeros(const Tile& tile) const final { return detail::without_zeros<S>(tile); }
  [[nodiscard]] Tile combine_repeats(const Tile& sorted, Repeats rule) const final {
    return detail::combine_repeats<S>(sorted, rule);
  }
  [[nodiscard]] std::vector<Tile> merge(const Tile& a, const Tile& b, Repeats rule, bool keep_zeros) const final {
    return detail::merge<S>(a, b, rule, keep_zeros);
  }
  [[nodiscard]] Values total(const Tile& tile) const final { return single<V>(detail::total<S>(tile)); }
  [[nodiscard]] Values row_sums(const Tile& tile) const final { return detail::row_sums<S>(compressed(tile)); }
  [[nodiscard]] Values col_sums(std::span<const Tile> strips) const final { return detail::col_sums<S>(strips); }

  [[nodiscard]] Tile fixpoint(const Tile& row, const Tile& graph, Edges edges) const final {
    if constexpr (is_selective<S> && Semiring<S>) return detail::fixpoint<S>(row, graph, edges);
    throw std::logic_error("the semiring is not selective");
  }
  [[nodiscard]] Tile changes(const Tile& now, const Tile& before) const final {
    if constexpr (is_selective<S>) return detail::changes<S>(now, before);
    throw std::logic_error("the semiring is not selective");
  }

 protected:
  ~MonoidKernels() = default;
};

template <Monoid S>
class SemiringKernels final : public MonoidKernels<S> {
 public:
  void multiply(const Tile& a, const Tile& b, const ProductOutput& output) const override {
    multiply_sparse<Propagated<S>>(a.with_values(this->zero(), Spread::one), this->compressed(b), output);
  }

  [[nodiscard]] Values ones(std::size_t) const override { refuse(); }
  [[nodiscard]] Tile multiply_masked(const Tile&, const Tile&, const Tile&) const override { refuse(); }
  [[nodiscard]] std::vector<Tile> hadamard(const Tile&, const Tile&, const DictionaryPtr&,
                                           const DictionaryPtr&) const override {
    refuse();
  }
  [[nodiscard]] Tile scale(const Tile&, const Values&, bool) const override { refuse(); }
  [[nodiscard]] Tile scale_along(const Tile&, Axis, const Tile&) const override { refuse(); }

 private:
  [[noreturn]] static void refuse() { throw std::logic_error("a monoid has no multiplication"); }
};

template <Semiring S>
class SemiringKernels<S> final : public MonoidKernels<S> {
  using V = typename S::Value;
  static constexpr bool on_eigen = std::same_as<S, PlusTimes<double>> || std::same_as<S, PlusTimes<float>>;

 public:
  void multiply(const Tile& a, const Tile& b, const ProductOutput& output) const override {
    if constexpr (on_eigen) {
      if (multiply_dense<V>(*this, a, b, output)) return;
    }
    constexpr std::size_t sparsest_dense = 16;  // a row vector with fewer entries than this share is a sparse factor
    const bool full_row = a.rows->size() == 1 && (a.is_dense() || a.entries() * sparsest_dense > b.rows->size());
    if (b.cols->size() == 1) {
      output.emit({output.finish(tile_times_column<S>(this->compressed(a), this->dense(b, b.rows, b.cols)))});
    } else if (full_row) {
      output.emit({output.finish(row_times_tile<S>(this->dense(a, a.rows, a.cols), this->compressed(b)))});
    } else {
      multiply_sparse<S>(this->compressed(a), this->compressed(b), output);
    }
  }

  [[nodiscard]] Values ones(std::size_t count) const override {
    return erase(tabulate<V>(count, [](std::size_t) { return S::one(); }));
  }
  [[nodiscard]] Tile multiply_masked(const Tile& a, const Tile& b, const Tile& mask) const override {
    if constexpr (on_eigen) {
      if (const std::optional<Tile> sampled = sample_dense<V>(*this, a, b, mask)) return *sampled;
    }
    return detail::multiply_masked<S>(this->compressed(a), this->compressed(b), mask);
  }
  [[nodiscard]] std::vector<Tile> hadamard(const Tile& a, const Tile& b, const DictionaryPtr& rows,
                                           const DictionaryPtr& cols) const override {
    return detail::hadamard<S>(a, b, rows, cols);
  }
  [[nodiscard]] Tile scale(const Tile& tile, const Values& factor, bool from_left) const override {
    return detail::scale<S>(tile, *factor.as<V>(), from_left);
  }
  [[nodiscard]] Tile scale_along(const Tile& tile, Axis axis, const Tile& column) const override {
    return detail::scale_along<S>(tile, axis, this->dense(column, column.rows, column.cols));
  }
};

// Without a constraint, which GCC and Clang would spell differently in the symbol's name.
template <class S>
const Kernels& kernels_of() {
  static const SemiringKernels<S> kernels;
  return kernels;
}

// Compiled into the library. Any other semiring instantiates the same code in the program that uses it.
extern template const Kernels& kernels_of<PlusTimes<double>>();
extern template const Kernels& kernels_of<PlusTimes<std::int64_t>>();
extern template const Kernels& kernels_of<PlusTimes<std::pair<double, double>>>();
extern template const Kernels& kernels_of<MinPlus<double>>();
extern template const Kernels& kernels_of<MaxPlus<double>>();
extern template const Kernels& kernels_of<MaxTimes<double>>();
extern template const Kernels& kernels_of<MaxMin<double>>();
extern template const Kernels& kernels_of<OrAnd<double>>();

}  // namespace trivet::detail
