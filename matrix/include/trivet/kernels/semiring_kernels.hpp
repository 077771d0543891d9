#pragma once

#include "trivet/kernels/combine.hpp"
#include "trivet/kernels/kernels.hpp"
#include "trivet/kernels/product.hpp"
#include "trivet/kernels/vector_product.hpp"

namespace trivet::detail {

template <Semiring S>
class SemiringKernels final : public Kernels {
  using V = typename S::Value;

 public:
  [[nodiscard]] const char* semiring() const override {
    if constexpr (requires { S::name; }) return S::name;
    return "custom";
  }
  [[nodiscard]] Values zero() const override { return single<V>(S::zero()); }
  [[nodiscard]] Values ones(std::size_t count) const override { return erase(Buffer<V>(count, S::one())); }
  [[nodiscard]] Repeats stronger() const override {
    if constexpr (std::is_arithmetic_v<V>) return S::one() < S::zero() ? Repeats::min : Repeats::max;
    return Repeats::first;
  }

  [[nodiscard]] Tile compressed(const Tile& tile) const override { return detail::compressed<S>(tile); }
  [[nodiscard]] Tile dense(const Tile& tile) const override { return detail::dense<S>(tile); }
  [[nodiscard]] Tile without_zeros(const Tile& tile) const override { return detail::without_zeros<S>(tile); }
  [[nodiscard]] Tile combine_repeats(const Tile& sorted, Repeats rule) const override {
    return detail::combine_repeats<S>(sorted, rule);
  }
  [[nodiscard]] Tile merge(const Tile& a, const Tile& b, Repeats rule) const override {
    return detail::merge<S>(a, b, rule);
  }
  [[nodiscard]] Tile scale(const Tile& tile, const Values& factor, bool from_left) const override {
    return detail::scale<S>(tile, *factor.as<V>(), from_left);
  }
  [[nodiscard]] Values total(const Tile& tile) const override { return single<V>(detail::total<S>(tile)); }

  void multiply(const Tile& a, const Tile& b, std::size_t run_bytes, StripSink emit) const override {
    constexpr std::size_t sparsest_dense = 16;  // a row vector with fewer entries than this share is a sparse factor
    const bool full_row = a.rows->size() == 1 && (a.is_dense() || a.entries() * sparsest_dense > b.rows->size());
    if (b.cols->size() == 1) {
      emit({tile_times_column<S>(compressed(a), dense(b))});
    } else if (full_row) {
      emit({row_times_tile<S>(dense(a), compressed(b))});
    } else {
      multiply_sparse<S>(compressed(a), compressed(b), run_bytes, emit);
    }
  }
};

template <Semiring S>
const Kernels& kernels_of() {
  static const SemiringKernels<S> kernels;
  return kernels;
}

// Compiled into the library. Any other semiring instantiates the same code in the program that uses it.
extern template const Kernels& kernels_of<PlusTimes<double>>();
extern template const Kernels& kernels_of<PlusTimes<std::int64_t>>();
extern template const Kernels& kernels_of<MinPlus<double>>();
extern template const Kernels& kernels_of<MaxPlus<double>>();
extern template const Kernels& kernels_of<MaxTimes<double>>();
extern template const Kernels& kernels_of<MaxMin<double>>();
extern template const Kernels& kernels_of<OrAnd<double>>();

}  // namespace trivet::detail
